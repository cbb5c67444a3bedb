"""Routes for a run: its progress, cancelling it, its report and its downloads."""

import io
import time
from concurrent.futures import wait
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.inspection import inspect_inputs
from grouptech.core.messages import LANGUAGE, SPELLING, _, using
from grouptech.web.fields import route_of
from grouptech.web.pages.comparison import changed_metrics, changed_options
from grouptech.web.pages.desk import AtDesk, Desk, Sent
from grouptech.web.pages.editors import EDITORS
from grouptech.web.pages.entries import Entries, for_page
from grouptech.web.pages.reading import inputs_of
from grouptech.web.pages.rendering import fragment
from grouptech.web.pages.runs import Underway, outputs_of, report_of, start_run
from grouptech.web.pages.spelling import spelling_for
from grouptech.web.pages.wording import topic_of
from grouptech.web.projects.records import MAX_NAME, Run
from grouptech.web.refusal import Refusal
from grouptech.web.uploads import plain_name

router = APIRouter()

_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "html": "text/html",
    "csv": "text/csv",
    "json": "application/json",
}


def _run(key: str, desk: AtDesk) -> Run:
    if not (run := desk.project.run(key)) or run.command not in COMMANDS:
        raise Refusal(HTTPStatus.GONE, _("This run has been deleted."))
    return run


Kept = Annotated[Run, Depends(_run)]


@router.get("/jobs/{key}")
def watch(key: str, desk: AtDesk) -> dict[str, Any]:
    """The job's state: with its run, its error, or the piece of page that shows its progress."""
    underway: Underway | None = desk.bench.underway.get(key)
    if underway is None:
        if desk.project.run(key):
            return {"state": "done", "run": key}
        return {
            "state": "failed",
            "error": {"message": _("The server was stopped during this run. Run it again.")},
        }
    state = underway.state
    if state == "failed":
        return {
            "state": state,
            "error": for_page(underway.error.to_dict(), list(inputs_of(underway.command))),
        }
    if state == "done":
        return {"state": state, "run": underway.run}
    stage = next((stage for stage in underway.job.monitor.stages[::-1] if stage.label), None)
    seconds = int(time.monotonic() - underway.started)
    return {"state": state, "html": fragment("progress.html", stage=stage, state=state, seconds=seconds)}


@router.post("/jobs/{key}/cancel")
def cancel(key: str, desk: AtDesk) -> dict[str, Any]:
    if (underway := desk.bench.underway.get(key)) and not underway.run:
        underway.job.cancel()
    return {}


@router.get("/runs/{key}")
def result(run: Kept, desk: AtDesk, against: str = "") -> dict[str, Any]:
    """The piece of page that shows a run, beside the one before it or the one that `against` names."""
    series = desk.project.runs(run.command)
    rivals = {f"{desk.project.key}.{other.key}": (desk, other) for other in series if other.key != run.key}
    earlier = [name for name, (_desk, other) in rivals.items() if other.number < run.number]
    for project in desk.bench.shelf.projects():
        with suppress(InputError):
            if project.key != desk.project.key and not (other_desk := Desk(desk.bench, project)).is_example:
                rivals |= {
                    f"{project.key}.{one.key}": (other_desk, one) for one in project.runs(run.command)[-5:]
                }
    remade = next((other for other in series if other.key == dict(run.entries).get("remade")), None)
    earlier += [f"{desk.project.key}.{remade.key}"] if remade else []
    chosen = against if against in rivals else earlier[-1] if earlier else None
    before, editor, outputs = (
        rivals.get(chosen or ""),
        EDITORS.get(run.command),
        desk.project.outputs(run.key),
    )
    with using(SPELLING, spelling_for(run.command)):
        html = fragment(
            "result.html",
            desk=desk,
            run=run,
            series=series,
            remade=remade,
            rivals=rivals,
            before=before,
            options=before and changed_options(before, (desk, run)),
            metrics=changed_metrics(before[1] if before else run, run),
            editor=editor,
            view=editor and editor.view(desk, run),
            has_report="report" in outputs,
            models=[name for name in outputs_of(run.command) if name in outputs],
        )
    return {"html": html}


@router.post("/runs/{key}/name")
def rename(run: Kept, desk: AtDesk, entries: Sent) -> dict[str, Any]:
    desk.project.keep_run(run.model_copy(update={"name": entries.get("name", "").strip()[:MAX_NAME]}))
    return {}


@router.post("/runs/{key}/again")
def again(run: Kept, desk: AtDesk) -> dict[str, Any]:
    """Make the report of a run that came without one."""
    with using(LANGUAGE, run.language), using(SPELLING, spelling_for(run.command)):
        try:
            return {"job": start_run(desk, run.command, Entries(run.entries), run)}
        except InputError as error:
            return {"error": error.to_dict()}


@router.get("/runs/{key}/report")
def report(run: Kept, desk: AtDesk) -> Response:
    # The report brings its own policy for scripts.
    policy = {"Content-Security-Policy": "frame-ancestors 'self'"}
    return HTMLResponse(_output(desk, run, "report"), headers=policy)


@router.get("/runs/{key}/mapping")
def mapping(run: Kept, desk: AtDesk) -> Response:
    """The run's answers about its files, for the next export."""
    with TemporaryDirectory(dir=desk.bench.scratch) as folder:
        path = Path(folder) / "mapping.toml"
        inspect_inputs(run.command, save=path, **desk.arguments(run.command, Entries(run.entries)))
        return attachment(path.read_bytes(), "-".join([*run.command.split(), "mapping"]), "toml")


@router.get("/runs/{key}/download/{kind}")
def download(run: Kept, kind: str, desk: AtDesk) -> Response:
    if kind not in (*run.downloads, *outputs_of(run.command)):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return attachment(_output(desk, run, kind), _stem(desk, run), kind if kind in run.downloads else "model")


@router.post("/runs/{key}/use/{kind}")
def use_model(run: Kept, kind: str, desk: AtDesk) -> Response:
    """The run's model becomes a file of the project, and the page waits for new data."""
    if kind not in outputs_of(run.command):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    key = desk.project.add_file(f"{_stem(desk, run)}.model", io.BytesIO(_output(desk, run, kind)))
    desk.project.keep_form(run.command, [("model", key)])
    return RedirectResponse(desk.link(route_of(run.command)), HTTPStatus.SEE_OTHER)


def workbook_of(desk: Desk, run: Run) -> str:
    """The key of a run's workbook as a file of the project, for another study to read."""
    name = f"{_(topic_of(run.command).tabs[run.command])} {run.name or run.number}.xlsx"
    return desk.project.add_file(name, io.BytesIO(_output(desk, run, "xlsx")), listed=False)


def attachment(content: bytes, stem: str, ending: str) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(f'{plain_name(stem)}.{ending}', safe='')}"
    kind = _TYPES.get(ending, "application/octet-stream")
    return Response(content, media_type=kind, headers={"Content-Disposition": disposition})


def _stem(desk: Desk, run: Run) -> str:
    files, entries = desk.project.files(), Entries(run.entries)
    names = [files[entries[name]].name for name in inputs_of(run.command) if entries.get(name) in files]
    source = [Path(plain_name(name)).stem for name in names[:1]]
    return "-".join([*source, *run.command.split(), run.name or str(run.number)])


def _output(desk: Desk, run: Run, kind: str) -> bytes:
    writing = [one.job.future for one in list(desk.bench.underway.values()) if one.run == run.key]
    while wait(writing, 0).not_done and kind not in desk.project.outputs(run.key):
        wait(writing, 0.05)
    if (content := report_of(desk, run.key, kind)) is not None:
        return content
    if refusal := desk.project.output(run.key, f"{kind} refused"):
        raise InputError(refusal.decode())
    raise Refusal(HTTPStatus.GONE, _("The server was stopped during this run. Run it again."))
