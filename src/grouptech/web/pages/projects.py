"""Routes for projects: listing, naming, deleting, and passing them on."""

import shutil
from functools import partial
from http import HTTPStatus
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.web.access import MAX_REQUEST_BYTES
from grouptech.web.pages.desk import AtDesk, Desk, Sent
from grouptech.web.pages.rendering import page
from grouptech.web.pages.results import attachment
from grouptech.web.pages.runs import cut_off
from grouptech.web.pages.wording import UPKEEP
from grouptech.web.projects.passing import copy_project
from grouptech.web.projects.project import Project
from grouptech.web.projects.records import MAX_NAME
from grouptech.web.projects.shelf import ENDING
from grouptech.web.workbench import Bench, Workbench

router = APIRouter(prefix="/projects")


@router.get("")
def overview(request: Request, desk: AtDesk) -> Response:
    runs = [run for run in desk.project.runs() if run.command in COMMANDS and run.command not in UPKEEP]
    return page(
        request,
        "projects.html",
        desk=desk,
        cut_off=cut_off(desk),
        files=[file for file in desk.project.files().values() if file.listed],
        runs=sorted(runs, key=lambda run: (run.made, run.number), reverse=True),
        others=[(Desk(desk.bench, project), *_state(project)) for project in desk.bench.shelf.projects()],
    )


@router.post("/new")
def create(bench: Bench, entries: Sent) -> Response:
    project = bench.shelf.create(_("My plant"))
    _name(bench, project, entries.get("name", "").strip() or project.name)
    return RedirectResponse(Desk(bench, project).link("/"), HTTPStatus.SEE_OTHER)


@router.post("/rename")
def rename(desk: AtDesk, entries: Sent) -> Response:
    if name := entries.get("name", "").strip():
        _name(desk.bench, desk.project, name)
    return _back(desk)


@router.post("/delete")
def delete(desk: AtDesk, entries: Sent) -> Response:
    """The ticked runs and files."""
    for key in entries.getlist("run"):
        desk.project.delete_run(key)
    for key in desk.project.files().keys() & entries.getlist("file"):
        desk.project.delete_file(key)
        shutil.rmtree(desk.bench.scratch / key, ignore_errors=True)
    return _back(desk)


@router.post("/discard")
def discard(desk: AtDesk) -> Response:
    desk.project.path.unlink()
    return RedirectResponse("/projects", HTTPStatus.SEE_OTHER)


@router.get("/file/{key}")
def file(key: str, desk: AtDesk) -> Response:
    content = desk.project.content(key)
    stem, dot, ending = desk.project.files()[key].name.rpartition(".")
    return attachment(content, *((stem, ending) if dot and ending.isalnum() else (stem + ending, "txt")))


@router.get("/export")
def export(desk: AtDesk) -> Response:
    with TemporaryDirectory(dir=desk.bench.scratch) as folder:
        copy_project(desk.project.path, path := Path(folder) / "copy", desk.project.name, UPKEEP)
        if path.stat().st_size > 0.999 * MAX_REQUEST_BYTES:
            message = _(
                "A project of more than {limit:,} MB cannot be passed on. Delete some of its files.",
                limit=MAX_REQUEST_BYTES // 10**6,
            )
            raise InputError(message)
        return attachment(path.read_bytes(), desk.project.name, ENDING[1:])


@router.post("/import")
async def receive(request: Request, bench: Bench) -> Response:
    async with request.form(max_files=1) as sent:
        if not isinstance(file := sent.get("file"), UploadFile):
            raise HTTPException(HTTPStatus.BAD_REQUEST)
        return _back(Desk(bench, await run_in_threadpool(_imported, bench, file.filename or "", file.file)))


def _imported(bench: Workbench, name: str, content: IO[bytes]) -> Project:
    with TemporaryDirectory(dir=bench.scratch) as folder:
        with (source := Path(folder) / "received").open("wb") as file:
            shutil.copyfileobj(content, file)
        project = bench.shelf.add(partial(copy_project, source, file=name, private=UPKEEP))
    _name(bench, project, project.name)
    return project


def _name(bench: Workbench, project: Project, name: str) -> None:
    """A name that another project has gets a number."""
    taken = {_state(other)[0] for other in bench.shelf.projects() if other.key != project.key}
    numbered = (f"{name[: MAX_NAME - 7]} ({number})" for number in count(2))
    project.rename(next(free for free in chain([name[:MAX_NAME]], numbered) if free not in taken))


def _state(project: Project) -> tuple[str, str]:
    """A project's name, and what keeps it from opening."""
    try:
        return project.name, ""
    except InputError as error:
        return project.path.name, str(error)


def _back(desk: Desk) -> Response:
    return RedirectResponse(desk.link("/projects"), HTTPStatus.SEE_OTHER)
