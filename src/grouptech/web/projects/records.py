"""What a project holds. The same classes check the rows of a file that came from elsewhere."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, NaiveDatetime

from grouptech.core.messages import Language

KEY = "[0-9a-z-]{1,32}"
MAX_NAME = 80

Key = Annotated[str, Field(pattern=f"^{KEY}$")]
Name = Annotated[str, Field(max_length=MAX_NAME)]
Pairs = list[tuple[str, str]]


class Figure(BaseModel):
    """One of a result's metrics, as a comparison needs it."""

    key: str
    title: str
    text: str
    number: Annotated[float, Field(gt=-1e300, lt=1e300)] | None
    format: Literal["plain", "percent"]


class Run(BaseModel):
    key: Key
    command: str
    number: Annotated[int, Field(ge=0, le=10**9)] = 0
    """Counts the runs of its command."""
    name: Name = ""
    made: NaiveDatetime
    language: Language
    entries: Pairs
    """The form that started it."""
    title: str
    headline: str
    figures: list[Figure]
    downloads: list[Key]


class Form(BaseModel):
    """A page's entries as they were last left."""

    command: str
    entries: Pairs


class Answers(BaseModel):
    """How a table was read in a run that worked."""

    command: str
    input: str
    header: list[str]
    """The cells of its header row, by which the next export is known."""
    row: Annotated[int, Field(ge=1, le=10**7)]
    roles: list[str]
    answers: Pairs
    """Reading options, without the input's name."""
