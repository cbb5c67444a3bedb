"""Routes for the home page and for each study's form: its files, the example, and starting a run."""

from contextlib import suppress
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from grouptech.core.errors import InputError
from grouptech.core.options import MAIN
from grouptech.web.access import MAX_REQUEST_BYTES, too_large
from grouptech.web.fields import fields_of, offered_fields, route_of
from grouptech.web.pages import samples, wording
from grouptech.web.pages.desk import AtDesk, Command, Desk, Sent, own_desk, usable
from grouptech.web.pages.editors import EDITORS
from grouptech.web.pages.entries import READING_OPTIONS, Entries, for_page
from grouptech.web.pages.reading import Findings, boxes_of, findings_of, inputs_of
from grouptech.web.pages.rendering import fragment, page
from grouptech.web.pages.results import attachment, workbook_of
from grouptech.web.pages.runs import cut_off, outputs_of, start_run
from grouptech.web.pages.taking import with_file
from grouptech.web.workbench import Bench

router = APIRouter()

# The reading step sets the first ones, and the page's language the last.
_NO_CONTROL = (*READING_OPTIONS, "skip_sheet", "lang")
_MOST_CASES = 2000


@router.get("/")
def home(request: Request, desk: AtDesk) -> Response:
    latest = {run.command: run for run in desk.project.runs()}
    return page(request, "home.html", desk=desk, latest=latest, cut_off=cut_off(desk))


@router.get("/docs")
def api_guide(request: Request) -> Response:
    return page(request, "api.html", offered_fields=offered_fields, address=str(request.base_url))


@router.post("/uploads")
async def upload(request: Request, desk: AtDesk, own: bool = False) -> dict[str, str]:
    """With `own`, the file goes to the user's project even from a page of the example."""
    if own and desk.is_example:
        desk = await run_in_threadpool(own_desk, request, desk.bench)
    # Declared as a parameter, a file past the size limit would be called a parsing error.
    async with request.form(max_files=1) as sent:
        if not isinstance(file := sent.get("file"), UploadFile):
            raise HTTPException(HTTPStatus.BAD_REQUEST)
        key = await run_in_threadpool(desk.project.add_file, file.filename or "", file.file)
    return {"key": key, "project": desk.project.key}


@router.post("/reading/{study:path}")
def reading(command: Command, entries: Sent, desk: AtDesk, input: str = "", file: str = "") -> dict[str, Any]:
    """The form's files as the study reads them, once `input` has been given `file`, which may be a run."""
    if input in inputs_of(command):
        if run := desk.project.run(file):
            file = workbook_of(desk, run)
        entries = with_file(desk, command, entries, input, file)
    return {"html": _files(desk, command, entries, findings_of(desk, command, entries))}


@router.post("/keep/{study:path}")
def keep(command: Command, entries: Sent, desk: AtDesk) -> dict[str, bool]:
    """Keep the form as it stands, and tell whether the shown run is still its result."""
    if command not in wording.UPKEEP:
        desk.project.keep_form(command, _own(entries).multi_items())
    run, asked = desk.project.run(entries.get("run")), (*fields_of(command), *outputs_of(command))
    was, now = (
        sorted(pair for pair in usable(command, form).multi_items() if pair[0] in asked)
        for form in (Entries(run.entries if run else []), entries)
    )
    return {"changed": was != now}


@router.post("/start/{study:path}")
def start(command: Command, entries: Sent, desk: AtDesk) -> dict[str, Any]:
    """The job, and the file that an edit on the result has become."""
    form, editor = _own(entries), EDITORS.get(command)
    try:
        if editor:
            form = editor.applied(desk, desk.project.run(entries.get("run")), form, entries)
        return {"job": _start(desk, command, form), "edit": editor and form.get(editor.input, "")}
    except InputError as error:
        return {"error": for_page(error.to_dict(), list(inputs_of(command)))}


@router.post("/example/{study:path}")
def try_example(command: Command, bench: Bench) -> Response:
    if command not in wording.WITH_EXAMPLE:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    desk = samples.example_desk(bench)
    _start(desk, command, samples.example_entries(desk, command))
    return RedirectResponse(desk.link(route_of(command)), HTTPStatus.SEE_OTHER)


@router.get("/template/{study:path}")
def template(command: Command, bench: Bench) -> Response:
    if command not in wording.WITH_TEMPLATE:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return attachment(samples.template_of(bench, command), "-".join([*command.split(), "template"]), "xlsx")


@router.get("/{study:path}")
def form(request: Request, command: Command, desk: AtDesk, run: str = "") -> Response:
    """The form as it was left, or as it was for `run`."""
    entries = Entries(desk.project.forms().get(command, []))
    if (kept := desk.project.run(run)) and kept.command == command:
        entries = Entries(kept.entries).setting(run=run)
    if not desk.project.run(entries.get("run")):
        entries = entries.without("run")
    options = [
        field
        for name, field in offered_fields(command).items()
        if name not in _NO_CONTROL and not field.option.is_input
    ]
    main = [field for field in options if MAIN in field.option.marks or field.option.required]
    advanced = [field for field in options if field.name in wording.ADVANCED and field not in main]
    return page(
        request,
        "study.html",
        desk=desk,
        command=command,
        entries=entries,
        cut_off=cut_off(desk),
        files=inputs_of(command) and _files(desk, command, entries, None),
        main=main,
        further=[field for field in options if field not in main + advanced],
        advanced=advanced,
        outputs=outputs_of(command),
        editor=EDITORS.get(command),
        cases=_cases(desk) if command in ("reuse remove", "reuse export", "reuse document") else [],
        limit={"bytes": MAX_REQUEST_BYTES, "message": too_large()},
    )


def _own(entries: Entries) -> Entries:
    """Without the controls of an editor, which belong to the shown run."""
    return entries.without(*(name for name in entries if name.partition("_")[0] == "edit"))


def _start(desk: Desk, command: str, entries: Entries) -> str:
    job = start_run(desk, command, entries)
    if command not in wording.UPKEEP:
        desk.project.keep_form(command, entries.setting(job=job).multi_items())
    return job


def _files(desk: Desk, command: str, entries: Entries, found: Findings | None) -> str:
    return fragment(
        "files.html",
        command=command,
        entries=entries,
        boxes=list(boxes_of(desk, command, entries, found)),
        notes=found.notes if found else [],
        offered=[file for file in desk.project.files().values() if file.listed],
        results={
            input: [
                run for run in desk.project.runs(maker)[::-1] if "report" in desk.project.outputs(run.key)
            ]
            for (taker, input), maker in wording.MADE_BY.items()
            if taker == command
        },
    )


def _cases(desk: Desk) -> list[str]:
    """The library's assemblies, unless they are too many to pick from."""
    with suppress(InputError):
        library = {"library": samples.example_library(desk)} if desk.is_example else {}
        names: list[str] = desk.bench.answer("reuse list", library).tables["cases"]["assembly"].to_list()
        return names if len(names) <= _MOST_CASES else []
    return []
