"""Running a study for a page, and keeping the run in its project."""

import io
import logging
import secrets
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from grouptech.core.catalogue import COMMANDS
from grouptech.core.errors import InputError
from grouptech.core.options import options_of, wording_of
from grouptech.core.running import Cancelled, check_cancelled
from grouptech.report import Result
from grouptech.report.page import as_page, plotly_script
from grouptech.report.values import shown
from grouptech.web.fields import check_complete
from grouptech.web.jobs import Job
from grouptech.web.pages import wording
from grouptech.web.pages.desk import Desk, usable
from grouptech.web.pages.editors import EDITORS
from grouptech.web.pages.entries import Entries
from grouptech.web.pages.replacing import confirm_replacements
from grouptech.web.pages.samples import example_library
from grouptech.web.pages.taking import remember
from grouptech.web.projects.records import Figure, Run
from grouptech.web.refusal import unexpected

_KEPT_JOBS = 200
# Five megabytes that every report shares. No text of a user's can look like this, since "<" is escaped.
_PLOTLY = "<plotly/>"


@dataclass
class Underway:
    """A run as long as it is only a job. Once its report is in the project, `run` is its key there."""

    command: str
    job: Job[None] = field(init=False)
    run: str | None = None
    started: float = field(default_factory=time.monotonic)

    @property
    def state(self) -> Literal["waiting", "running", "done", "cancelled", "failed"]:
        future = self.job.future
        finished = future.done()
        if self.run:
            return "done"
        if not finished:
            return "running" if future.running() else "waiting"
        return "cancelled" if future.cancelled() or isinstance(future.exception(), Cancelled) else "failed"

    @property
    def error(self) -> InputError:
        error = self.job.future.exception()
        return error if isinstance(error, InputError) else unexpected()


def outputs_of(command: str) -> dict[str, str]:
    """The titles of the options that save a model. A form only ticks them; the server chooses the path."""
    function = COMMANDS[command].function()
    saving = [name for name, option in options_of(function).items() if option.is_output]
    return {name: wording_of(function)[name].title for name in saving}


def start_run(desk: Desk, command: str, entries: Entries, again: Run | None = None) -> str:
    """The job's key. A run that is made `again` keeps its place, if its figures come out the same."""
    entries = usable(command, entries).without("run", "job").setting(remade=again.key if again else "")
    arguments = desk.arguments(command, entries)
    check_complete(command, arguments)
    if command in EDITORS:
        arguments = EDITORS[command].arguments(desk, arguments, entries)
    key, underway, jobs = secrets.token_hex(12), Underway(command), desk.bench.underway
    underway.job = desk.bench.jobs.submit(partial(_work, desk, underway, key, entries, arguments, again))
    jobs[key] = underway
    for old in [old for old, one in list(jobs.items()) if one.job.future.done()][:-_KEPT_JOBS]:
        jobs.pop(old, None)
    return key


def cut_off(desk: Desk) -> list[str]:
    """The commands whose last run was started, but is neither under way nor kept: the server stopped during it."""
    jobs = {command: dict(entries).get("job") for command, entries in desk.project.forms().items()}
    return [
        command
        for command, job in jobs.items()
        if command in COMMANDS and job and job not in desk.bench.underway and not desk.project.run(job)
    ]


def report_of(desk: Desk, key: str, kind: str) -> bytes | None:
    content = desk.project.output(key, kind)
    if content and kind in ("report", "html"):
        return content.replace(_PLOTLY.encode(), plotly_script().encode())
    return content


def _work(
    desk: Desk, underway: Underway, key: str, entries: Entries, arguments: dict[str, Any], again: Run | None
) -> None:
    project, command = desk.project, underway.command
    try:
        with TemporaryDirectory(dir=desk.bench.scratch) as folder:
            models = {name: Path(folder) / name for name in outputs_of(command) if name in entries}
            result = _answer(desk, command, arguments | models, entries)
            run = _record(key, command, entries, result)
            if again and (again.headline, again.figures) == (run.headline, run.figures):
                run = again.model_copy(update={"downloads": run.downloads})
            outputs = {name: path.read_bytes() for name, path in models.items() if path.exists()}
            project.keep_run(run, outputs | _to_show(command, result))
            if command in wording.UPKEEP:
                # These pages show the library as it is now, and have no past to compare with.
                for old in project.runs(command)[:-1]:
                    project.delete_run(old.key)
            remember(desk, command, entries, result.inputs)
            underway.run = run.key
            # The page shows the report while the downloads are written.
            for kind in run.downloads:
                try:
                    result.save(path := Path(folder) / f"report.{kind}")
                    content = path.read_bytes()
                    project.add_output(run.key, kind, _lightened(content) if kind == "html" else content)
                except InputError as error:
                    project.add_output(run.key, f"{kind} refused", str(error).encode())
    except InputError:
        raise
    except Exception:
        logging.getLogger(__name__).exception("A study failed")
        raise


def _answer(desk: Desk, command: str, arguments: dict[str, Any], entries: Entries) -> Result:
    if COMMANDS[command].needs_library and desk.is_example and command not in wording.UPKEEP:
        arguments["library"] = example_library(desk)
    if command == "reuse add":
        confirm_replacements(desk.bench, arguments, entries.get("confirmed"))
    check_cancelled()
    return desk.bench.answer(command, arguments)


def _record(key: str, command: str, entries: Entries, result: Result) -> Run:
    figures = EDITORS[command].figures(result) if command in EDITORS else []
    for name, value in result.metrics.items():
        if text := shown(value, label := result.label(name, "metrics")):
            number = None if isinstance(value, str | bool) else value
            kind: Literal["plain", "percent"] = "percent" if label.format == "percent" else "plain"
            figures.append(Figure(key=name, title=label.title, text=text, number=number, format=kind))
    return Run(
        key=key,
        command=command,
        made=datetime.now().replace(microsecond=0),
        language=result.language,
        entries=entries.multi_items(),
        title=result.title,
        headline=result.headline,
        figures=figures,
        downloads=[ending[1:] for ending in result.formats],
    )


def _to_show(command: str, result: Result) -> dict[str, bytes]:
    """The report, and the tables that the page's editor needs."""
    outputs = {"report": _lightened(as_page(result).encode())}
    if command in EDITORS and not result.by_group:
        for name, table in EDITORS[command].tables(result).items():
            table.write_parquet(packed := io.BytesIO())
            outputs[f"table {name}"] = packed.getvalue()
    return outputs


def _lightened(page: bytes) -> bytes:
    return page.replace(plotly_script().encode(), _PLOTLY.encode())
