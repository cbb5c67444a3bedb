"""Work instructions, as one table of steps."""

import re
from collections.abc import Sequence

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.studies.reuse.inputs.bills import ASSEMBLY, REVISION
from grouptech.studies.reuse.inputs.other_columns import other_columns, with_cells
from grouptech.studies.reuse.inputs.own_workbooks import narrowed
from grouptech.studies.reuse.inputs.prose import prose_grids
from grouptech.tables.grid import Grid
from grouptech.tables.roles import Columns, Role
from grouptech.tables.sheet import Sheet, Table
from grouptech.tables.sources import TableSource, load_grids
from grouptech.tables.values import numbers
from grouptech.tables.values.names import join_spellings
from grouptech.tables.values.units import time_unit_in
from grouptech.tables.vocabulary import STEP

MAX_STEP_CHARACTERS = 32_767
SEPARATOR = "; "
UNKNOWN = "?"
"""In a column of labels: not filled in, whereas a blank means that the step needs nothing."""
LABELS = ("tools", "consumables", "parts", "actions")

_NOTHING = r"(?i)^(?:no (?:tools?|parts?)|not (?:needed|required)|by hand|keine?|无需.*|徒手|手工|/|)$"
_TIME = re.compile(r"[\d.,]+(?:[eE][-+]?\d+)?\s?\D{0,8}|(?:1899-12-3\d.)?\d+(?::\d\d){1,2}")
_PROCESS = ASSEMBLY.but(
    weak=f"process, plan, routing, manual, guide, arbeitsplan, 工艺, 工艺规程, 工艺文件, {ASSEMBLY.weak}"
)
_STEP_ROLES = (
    STEP.optional(kind="text", headers="sequence, seq, schritt, reihenfolge, 顺序, 步骤, 工步"),
    Role(
        "operation_number",
        "op no, op nr, op seq, operation no, operation number, operation seq, vornr, vorgangsnummer, 工序号",
        kind="text",
        required=False,
    ),
    Role(
        "text",
        "instruction, work instruction, step text, operation text, long text, anweisung, arbeitsanweisung, "
        "工序内容, 工步内容, 作业内容, 操作内容, 工艺内容, 装配内容, 工艺指令, 操作说明, 作业说明",
        weak="step description, operation description, description, beschreibung, 内容, 描述, 说明, 文本",
        kind="text",
    ),
    *(
        Role(name, headers, kind="text", required=False)
        for name, headers in [
            ("tools", "tool, tooling, werkzeug, werkzeuge, 工具, 工装, 工艺装备, 工具辅材, 工装工具"),
            ("consumables", "consumable, hilfsstoffe, 辅材, 辅料, 辅助材料, 耗材"),
            ("parts", "part, components, teile, 零件, 零部件, 组件"),
            ("actions", "action, verb, tätigkeit, 动作, 装配动作"),
        ]
    ),
)


def _holds_times(sheet: Sheet, header: str) -> bool:
    cells = sheet.sample(header)
    return 2 * sum(bool(_TIME.fullmatch(cell)) for cell in cells) >= len(cells)


def _plan_grids(source: TableSource, name: str) -> list[Grid]:
    return prose_grids(source, name, STEPS) or load_grids(narrowed(source, name), name)


_STEP_DETAILS = (
    Role(
        "work_centre",
        weak="work ctr, wc, arbeitsplatz, arbpl, 工作中心, workstation, station, 工位, 工作站, "
        "resource, machine, 工段, 班组",
        kind="text",
        required=False,
    ),
    Role(
        "time",
        weak="std time, standard time, run time, operation time, labour time, labor time, cycle time, duration, "
        "time min, time mins, time minutes, time h, time hours, time s, std time min, std min, std minutes, "
        "standard minutes, std hours, minutes, min, mins, hours, seconds, vorgabezeit, zeit, dauer, 标准工时, 定额工时, "
        "工时定额, 单件工时, 工时, 工时分钟, 标准工时分钟, 作业时间, 标准时间, 时间",
        kind="text",
        required=False,
        fits=_holds_times,
    ),
    Role("time_unit", "工时单位, 时间单位", kind="text", required=False),
    REVISION,
)
_SHEETS = "steps, plans, work instructions, 工艺, 装配工艺, 作业指导"
STEPS = Columns(_PROCESS.optional(), *_STEP_ROLES, *_STEP_DETAILS, sheet_names=_SHEETS, grids=_plan_grids)
INSTRUCTIONS = Columns(
    _PROCESS,
    *_STEP_ROLES,
    *_STEP_DETAILS,
    other_shape=lambda sheet: sheet.has(STEPS),
    sheet_names=_SHEETS,
    grids=_plan_grids,
)

STEP_ROW = pl.Schema(
    dict.fromkeys(["step", "text", *LABELS, "work_centre"], pl.String)
    | {"time": pl.Float64}
    | dict.fromkeys(["time_unit", "revision", "extra"], pl.String)
)
"""A step. A label column is null where the table had none, and "" where the step needs nothing."""


def read_steps(table: Table) -> pl.DataFrame:
    """`assembly` and the columns of `STEP_ROW`, in input order."""
    if "text" not in table:
        raise table.error(_("{header} is empty.", header=table.headers["text"]), role="text")
    steps = table.frame
    for row in steps["row"].filter(steps["text"].str.len_chars() > MAX_STEP_CHARACTERS).head(1):
        problem = _("a step is longer than the limit of {limit:,} characters.", limit=MAX_STEP_CHARACTERS)
        raise table.error(problem, row, "text")
    nothing = pl.lit(None, pl.String)
    steps = steps.with_columns(
        *(
            nothing.alias(role)
            for role in ("assembly", "revision", "operation_number", "step", "work_centre")
            if role not in table
        ),
        *((_items(steps[role]) if role in table else nothing).alias(role) for role in LABELS),
        *_times(table),
    )
    counted = pl.int_range(1, pl.len() + 1).over("assembly", "revision").cast(pl.String)
    # Step 2 of operation 10 is "10.2".
    levels = pl.col("operation_number", "step").str.normalize("NFKC").str.strip_suffix(".0")
    given = pl.concat_str(levels.forward_fill().over("assembly"), separator=".", ignore_nulls=True)
    step = given.replace("", None).fill_null(counted)
    return steps.with_columns(step=step).select("assembly", *STEP_ROW)


def _times(table: Table) -> list[pl.Series]:
    """`time`, `time_unit` and `extra`. A time that is no number, such as "TBD", is kept among the other columns."""
    sheet, extra = table.sheet, other_columns(table.sheet, table.headers.values())
    if "time" not in table:
        blanks = pl.DataFrame(schema=STEP_ROW).clear(table.frame.height)
        return [blanks["time"], blanks["time_unit"], extra]
    header, cells = table.headers["time"], table.frame["time"]
    amounts, words = numbers.split_units(cells)
    words = words.fill_null(table.frame["time_unit"]) if "time_unit" in table else words
    units = words.replace_strict(
        {w: time_unit_in(w) for w in words.drop_nulls().unique()}, default=None, return_dtype=pl.String
    )
    times = sheet.numbers(header, amounts, strict=False).set((words.is_not_null() & units.is_null()), None)
    units = units.fill_null(pl.lit(time_unit_in(header), pl.String))
    # 1:30 is in the column's own unit, and 0:01:30 in hours.
    clock = numbers.clock_hours(cells)
    units = units.set(clock.is_not_null() & (cells.str.count_matches(":") > 1).fill_null(False), "h")
    times = times.set((times < 0).fill_null(False), None).fill_null(clock)
    if (unread := times.is_null() & ~numbers.is_missing(cells)).any():
        message = _(
            '{place}: in "{header}", these are no times, and were kept as text: {values}.',
            place=sheet.origin,
            header=header,
            values=listing(cells.filter(unread).unique(maintain_order=True)),
        )
        note(message)
        extra = with_cells(extra, "time as written", cells.set(~unread, None))
    return [
        times.alias("time"),
        units.set(times.is_null(), None).alias("time_unit"),
        extra,
    ]


def steps_from_texts(texts: Sequence[str]) -> pl.DataFrame:
    """Typed steps, in the shape that `read_steps` gives."""
    rows = [{"step": str(number), "text": text[:MAX_STEP_CHARACTERS]} for number, text in enumerate(texts, 1)]
    return pl.DataFrame(rows, {"assembly": pl.String, **STEP_ROW})


def read_instructions(sheet: Sheet, unnamed: str) -> pl.DataFrame:
    """The steps of each plan in working order: by number where all are numbered, or else as listed.

    `unnamed` is the assembly of a table that has no column for it, or "" if it must have one.
    """
    table = sheet.typed(STEPS if unnamed else INSTRUCTIONS)
    sheet.mark_read(*sheet.headers)
    if "assembly" in table or not unnamed:
        table.require_filled("assembly")
    if "text" in table and (blank := table.frame["text"].is_null()).any():
        note(_("Steps without text were left out: {count:,}.", count=blank.sum()))
        sheet.leave_out(table.frame["row"].filter(blank), _("no instruction"))
    plan, revision = ["assembly", "revision"], pl.col("revision")
    steps = read_steps(table).with_columns(pl.col("assembly").fill_null(unnamed))
    steps = _without_copies(steps.with_columns(revision.forward_fill().over("assembly")).drop_nulls("text"))
    number = pl.col("step").str.extract(r"^\D*([0-9]{1,15})$").cast(pl.Int64)
    # Numbers that start again belong to the operations of a longer plan, so their order is the file's.
    numbered = number.is_not_null().all() & (number.n_unique() == pl.len())
    first_row = pl.col("index").min().over(plan)
    return (
        steps.with_row_index()
        .sort(first_row, pl.when(numbered.over(plan)).then(number), "index")
        .drop("index")
    )


def _without_copies(steps: pl.DataFrame) -> pl.DataFrame:
    """A step may be done twice. But a plan may be in the file twice, or a step have a row for each part or tool."""
    plan, row = ["assembly", "revision"], pl.struct(pl.all())
    if not steps.select(*plan, "step", "text").is_duplicated().any():
        return steps
    numbers_differ = (pl.col("step").n_unique() == row.n_unique()) & (row.n_unique() > 1)
    given_twice = (row.is_duplicated().all() & numbers_differ).over(plan)
    kept = steps.filter(~given_twice | row.is_first_distinct())
    runs = kept.with_row_index().with_columns(run=pl.struct(*plan, "step", "text").rle_id())
    listed = (pl.struct(LABELS).n_unique() > 1).over("run")
    items = [
        pl.when(pl.col(name).count() > 0).then(
            pl.col(name)
            .str.split(SEPARATOR)
            .explode()
            .replace("", None)
            .drop_nulls()
            .unique(maintain_order=True)
            .str.join(SEPARATOR)
        )
        for name in LABELS
    ]
    others = pl.exclude(*LABELS, "run").drop_nulls().first()
    joined = runs.group_by(
        pl.when(listed).then(pl.col("index").min().over("run")).otherwise("index").alias("first"),
        maintain_order=True,
    ).agg(*items, others)
    if joined.height < steps.height:
        note(
            _(
                "Rows that repeat a whole plan, or a step for each of its parts or tools, were joined: {count:,}.",
                count=steps.height - joined.height,
            )
        )
    return joined.select(steps.columns)


def source_of(assembly: str | None, step: str) -> str:
    """How a report names a past step."""
    return _("{assembly}, step {step}", assembly=assembly, step=step)


def items_of(cell: str | None) -> list[str]:
    """The names in a label column of `read_steps`."""
    return cell.split(SEPARATOR) if cell else []


def as_cells(labels: pl.Series) -> pl.Series:
    """A column of labels as cells that read back the same: with no ; in it, commas would separate."""
    cells = labels.fill_null(UNKNOWN)
    if cells.str.contains(";").any():
        return cells
    marked = (cells.str.contains("[,，]") & (labels.name != "parts")) | bool((cells == "").all())
    return (cells + ";").zip_with(marked, cells)


def _items(cells: pl.Series) -> pl.Series:
    """Lists in cells, rewritten with one separator and one spelling."""
    unknown = (cells == UNKNOWN).fill_null(False)
    marks = r"[;；、|\n]"
    if cells.name != "parts" and not cells.str.contains(marks).any():
        # A part may be called "Screw, M6"; a comma between digits is a decimal mark.
        cells = cells.str.replace_all(r"(\D),|,(\D)|，", "${1};${2}")
    items = cells.fill_null("").str.replace_all(marks, ";").str.split(";").to_frame("item").with_row_index()
    items = items.explode("item").with_columns(pl.col("item").str.strip_chars())
    named = items["item"].set(numbers.is_missing(items["item"]) | items["item"].str.contains(_NOTHING), None)
    return (
        items.with_columns(item=join_spellings(named))
        .group_by("index", maintain_order=True)
        .agg(pl.col("item").drop_nulls().unique(maintain_order=True).str.join(SEPARATOR))["item"]
        .set(unknown, None)
    )
