"""Generators of one believable plant, for the demo, the web app, tests and benchmarks."""

from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

Study = Literal["cells", "layout", "simulate", "business-case", "modules", "recipes", "forecast", "reuse"]


class Example(NamedTuple):
    """One command of a demo. `arguments` go to its function; a `Path` among them is an input file."""

    command: str
    arguments: dict[str, Any]
    report: str | None = None
    """The report's file name, without an ending; None for a step that only prepares the next."""


def write_example(study: Study, folder: Path) -> list[Example]:
    """Save the study's example inputs in `folder`, in the current language, and list the commands to run."""
    examples: list[Example] = import_module(f"grouptech.examples.{study.replace('-', '_')}").write_inputs(
        folder
    )
    return examples
