"""`POST /api/STUDY`: files and options in, the command's JSON out."""

import asyncio
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from grouptech.core.catalogue import COMMANDS, INSPECTED_AS
from grouptech.core.errors import InputError
from grouptech.core.messages import KEYWORDS, LANGUAGE, Language, _, listing, using
from grouptech.report import Result
from grouptech.report.saving import as_json
from grouptech.web.fields import arguments_from, check_complete, route_of
from grouptech.web.refusal import Refusal
from grouptech.web.uploads import unpack
from grouptech.web.workbench import Bench, Workbench

MAX_FIELDS = 20_000

router = APIRouter()

Sent = list[tuple[str, UploadFile | str]]
_FORMS = ("", "multipart/form-data", "application/x-www-form-urlencoded")


@router.post("/api/{study:path}")
async def run_study(study: str, request: Request, bench: Bench) -> Response:
    command = study.replace("/", " ")
    if command not in (known := [*COMMANDS, "inspect"]):
        routes = listing((f"/api{route_of(name)}" for name in known), 30)
        raise Refusal(HTTPStatus.NOT_FOUND, _("There is no such study. There are: {routes}.", routes=routes))
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() not in _FORMS:
        raise Refusal(
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE, _("Send the files and options as multipart/form-data.")
        )
    async with request.form(max_files=20, max_fields=MAX_FIELDS) as form:
        # An HTML form sends a nameless, empty file where none was chosen.
        filled = [(name, v) for name, v in form.multi_items() if isinstance(v, str) or v.filename or v.size]
        sent: Sent = [*request.query_params.multi_items(), *filled]
        for language in get_args(Language):
            if ("lang", language) in sent:
                LANGUAGE.set(language)
        job = bench.jobs.submit(partial(_answer, bench, command, sent))
        answer, hung_up = asyncio.wrap_future(job.future), asyncio.ensure_future(_hang_up(request))
        try:
            await asyncio.wait(
                set[asyncio.Future[Any]]([answer, hung_up]), return_when=asyncio.FIRST_COMPLETED
            )
            if answer.done():
                return Response(answer.result(), media_type="application/json")
            return Response(status_code=HTTPStatus.REQUEST_TIMEOUT)
        finally:
            # Nobody waits any longer for what is still under way.
            for waiting in (job, answer, hung_up):
                waiting.cancel()


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _answer(bench: Workbench, command: str, sent: Sent) -> str:
    with TemporaryDirectory(dir=bench.scratch, ignore_cleanup_errors=True) as folder:
        locate = partial(_stored, Path(folder))
        if command == "inspect":
            return as_json(_inspection(sent, locate))
        arguments = arguments_from(command, sent, locate)
        check_complete(command, arguments)
        return as_json(bench.answer(command, arguments))


def _inspection(sent: Sent, locate: Callable[[UploadFile | str, str], Path]) -> Result:
    """Besides `study` and `files`, the request takes the fields of that study."""
    from grouptech.core.inspection import inspect_inputs

    study = next((str(value) for name, value in sent if name == "study"), "")
    files = [locate(value, name) for name, value in sent if name == "files"]
    rest = [(name, value) for name, value in sent if name not in ("study", "files")]
    arguments = arguments_from(INSPECTED_AS[study], rest, locate) if study in INSPECTED_AS else {}
    with using(KEYWORDS, {}):
        return inspect_inputs(study, *files, **arguments)


def _stored(folder: Path, value: UploadFile | str, name: str) -> Path:
    if isinstance(value, str):
        raise InputError(
            _('"{input}" must be an uploaded file, not a path or an address.', input=name), input=name
        )
    return unpack(folder, value.filename or name, value.file)
