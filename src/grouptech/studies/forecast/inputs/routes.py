"""Each part's route, given or learnt, and the step of it that each run of the log belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from grouptech.core.arrays import Flags, Ints
from grouptech.core.kernels import kernel
from grouptech.core.messages import _, listing, note
from grouptech.shop.event_log import OPERATION
from grouptech.shop.routings.reader import Routings
from grouptech.studies.forecast.inputs.history import History, as_codes
from grouptech.tables import Columns, match_names
from grouptech.tables.values.names import name_key

_SCHEMA = pl.Schema(
    {"part": pl.String, "station": pl.String, "outside": pl.Boolean, "setup": pl.Float64, "time": pl.Float64}
)
_COPY_SUFFIX = r"[\s_#/.\-]*(?:\d{1,2}号?|\(\d+\)|[\s_\-][a-z])$"
_ENOUGH_JOBS = 30


def given_routings(
    routings: Routings | None, jobs: pl.DataFrame, enquired: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The steps of the ordered and the enquired parts, and the jobs with the quantities that only the routings give."""
    if routings is None:
        return _SCHEMA.to_frame(), jobs
    frame = routings.frame.filter(~pl.col("extra"), pl.col("machine").is_not_null() | pl.col("outside"))
    if not jobs["part"].count():
        if frame["part"].n_unique() > 1 and not jobs["order"].is_in(frame["part"].implode()).any():
            note(_("The routings were not used: neither the log nor the orders name each order's part."))
            return _SCHEMA.to_frame(), jobs
        jobs = jobs.with_columns(
            part=pl.col("order") if frame["part"].n_unique() > 1 else pl.lit(frame["part"][0])
        )
    ours = jobs["part"].drop_nulls().unique(maintain_order=True)
    theirs = match_names(ours, frame["part"], source=_("the log"), target=_("the routings"))
    asked = match_names(
        pl.Series(enquired, dtype=pl.String),
        frame["part"],
        source=_("the enquiries"),
        target=_("the routings"),
        report=False,
    )
    asked = asked.filter(~asked.is_in(theirs.implode())).unique(maintain_order=True)
    pairs = pl.DataFrame({"part": pl.concat([theirs, asked]), "ours": pl.concat([ours, asked])}).drop_nulls()
    time, setup = (
        pl.col(name) if name in frame.columns else pl.lit(None, pl.Float64) for name in ("time", "setup")
    )
    if routings.time_per == "lot":
        setup, time = setup.fill_null(0) + time, time * 0
    sheet = routings.table.sheet
    described = sheet.matches(Columns(OPERATION)).get("operation")
    names = sheet.text(described[0]) if described else pl.Series([None] * len(sheet.rows), dtype=pl.String)
    steps = frame.join(pairs, on="part", maintain_order="left").select(
        "outside",
        part="ours",
        station=pl.col("machine").fill_null(_("Outside")),
        setup=setup,
        time=time,
        number=pl.col("step").cast(pl.Float64),
        operation=pl.col("row").replace_strict(
            sheet.rows, name_key(names), default=None, return_dtype=pl.String
        ),
    )
    if "time" in frame.columns and routings.time_per != "lot" and jobs["quantity"].has_nulls():
        lacking = jobs.filter(pl.col("quantity").is_null())["order"].unique(maintain_order=True)
        note(
            _(
                "Run times are taken from similar orders for those without a quantity: {names}.",
                names=listing(lacking),
            )
        )
    return steps, jobs


def match_steps(
    steps: pl.DataFrame, jobs: pl.DataFrame, runs: pl.DataFrame, groups: dict[str, str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The steps that the log reports, and the runs with the row of their step."""
    if steps.is_empty():
        return _SCHEMA.to_frame(), runs.with_columns(step=pl.lit(-1, pl.Int64))
    runs = runs.with_columns(part=jobs["part"].gather(runs["job"]))
    stations = _stations_named(steps, runs.with_columns(pl.col("resource").replace(groups)))
    numbered = _by_number(steps, runs, stations)
    stations = steps["station"].gather(numbered).fill_null(stations)
    seen = pl.col("station").is_in(stations.drop_nulls().unique().implode())
    if not steps.select(seen.any()).item() and not runs["marker"].all():
        note(
            _("The routings were not used: the log names none of their machines, operations or step numbers.")
        )
        return match_steps(steps.clear(), jobs, runs, groups)
    silent = _never_reported(steps.with_columns(seen=seen), jobs, runs.with_columns(station=stations))
    if len(names := steps.filter(silent)["station"].unique(maintain_order=True)):
        note(
            _(
                "Steps that the log never reports were left out of the routings: {names}.",
                names=listing(names),
            )
        )
        return match_steps(steps.filter(~silent), jobs, runs, groups)
    found = _walked(steps, steps["station"], jobs, runs, stations, numbered)
    return steps.select(_SCHEMA.names()), runs.with_columns(step=found)


def _never_reported(steps: pl.DataFrame, jobs: pl.DataFrame, runs: pl.DataFrame) -> pl.Series:
    """The steps that most jobs have had the time to report, and none has. They would keep every order open.

    Outside work in mid-route stays, as a delay.
    """
    seen = pl.col("seen")
    last_seen = steps.filter(seen).unique("part", keep="last")
    through = runs.join(last_seen, on=["part", "station"], how="semi").unique("job")

    def passing(some: pl.DataFrame) -> pl.Expr:
        counts = some["part"].value_counts()
        return pl.col("part").replace_strict(counts["part"], counts["count"], default=0).sum().over("station")

    followed = seen.cum_sum(reverse=True).over("part") > 0
    enough = (
        pl.when("outside")
        .then(~followed & (passing(through) >= 3))
        .otherwise(passing(through) >= _ENOUGH_JOBS)
    )
    return steps.select(~seen & enough & (2 * passing(through) > passing(jobs))).to_series()


def _stations_named(steps: pl.DataFrame, runs: pl.DataFrame) -> pl.Series:
    """The routing's machine that each run names: as its resource, its operation, or a copy such as "Lathe 2"."""
    kinds = runs.select("part", "operation", "resource").unique(maintain_order=True)
    known = steps.select("station", key=name_key(steps["station"])).unique(
        "key", keep="first", maintain_order=True
    )
    resource, operation = name_key(kinds["resource"]), name_key(kinds["operation"])
    described = kinds.select("part", operation=operation).join(
        steps.unique(["part", "operation"], keep="first"),
        on=["part", "operation"],
        how="left",
        maintain_order="left",
    )
    named = [
        keys.replace_strict(known["key"], known["station"], default=None, return_dtype=pl.String)
        for keys in (resource, operation, resource.str.replace(_COPY_SUFFIX, ""))
    ]
    kinds = kinds.with_columns(station=pl.coalesce(*named, described["station"]))
    found = runs.join(kinds, on=kinds.columns[:3], how="left", nulls_equal=True, maintain_order="left")
    return found["station"]


def _by_number(steps: pl.DataFrame, runs: pl.DataFrame, stations: pl.Series) -> pl.Series:
    """Each run's step by its number, if the log numbers them as the routings do."""
    text = pl.coalesce("step", "operation").str.extract(r"(?i)(?:^|op[a-z]*\W?|step\W?|工序)(\d+)(?:$|\s)")
    found = runs.select("part", number=text.cast(pl.Float64)).join(
        steps.with_row_index("index").unique(["part", "number"], keep="first"),
        on=["part", "number"],
        how="left",
        maintain_order="left",
    )
    agreeing = (found["station"] == stations).drop_nulls()
    # Some runs go to another machine, but a different way of numbering makes most of them disagree.
    return found["index"] if agreeing.sum() >= 0.8 * len(agreeing) else found["index"].clear(runs.height)


def with_learnt_routes(history: History) -> History:
    """Give each part without a routing the sequence of operations that most of its finished jobs took."""
    jobs, given = history.jobs.with_columns(pl.col("part").fill_null("")), history.routings
    runs = history.runs.with_columns(
        pl.col("resource").replace(history.groups), part=jobs["part"].gather(history.runs["job"])
    )
    free = ~pl.col("part").is_in(given["part"].implode()) & ~pl.col("marker")
    history = replace(history, jobs=jobs)
    if runs["start"].count() and not runs["resource"].count():
        runs = runs.with_columns(resource="operation")
    if not runs["resource"].count() or not (jobs["part"].n_unique() > 1 or runs["start"].count()):
        return history
    done = runs.filter(free & (jobs["finish"].is_not_null() & pl.Series(history.whole)).gather(runs["job"]))
    if done.is_empty() or _mixes_routes(done):
        return history
    usual = _usual_sequences(done)
    if usual.is_empty():
        return history
    learnt = usual.join(
        _usual_stations(done, runs, given), on=["part", "operation"], how="left", maintain_order="left"
    )
    learnt = learnt.with_columns(
        pl.col("station").fill_null(pl.col("operation")), outside=pl.col("station").is_null()
    )
    operations = runs.select(pl.when(free).then("operation")).to_series()
    found = _walked(learnt, learnt["operation"], jobs, runs, operations, runs["job"].clear(runs.height))
    steps = np.where(found >= 0, found + given.height, runs["step"].to_numpy())
    routings = pl.concat([given, learnt.drop("operation")], how="diagonal")
    return replace(history, routings=routings, runs=history.runs.with_columns(step=steps))


def _mixes_routes(done: pl.DataFrame) -> bool:
    """Without parts, step 20 of a short route and of a long one are different work, not two copies of a machine."""
    if (done["part"] != "").any() or not done["operation"].str.contains(r"^\d+$").all():
        return False
    ends = done.unique("job", keep="last")["operation"].value_counts()["count"].to_numpy()
    return bool(ends.max() < 0.9 * ends.sum())


def _usual_sequences(done: pl.DataFrame) -> pl.DataFrame:
    """`part, operation` in route order, for the parts whose finished jobs agree."""
    commonest = (
        done.filter(pl.struct("job", "operation").rle_id().is_first_distinct())
        .group_by("job", maintain_order=True)
        .agg(pl.col("part").first(), "operation")
        .group_by("part", "operation", maintain_order=True)
        .agg(agreeing=pl.len(), latest=pl.col("job").max())
        .with_columns(jobs=pl.col("agreeing").sum().over("part"))
        .sort("part", "agreeing", "latest")
        .unique("part", keep="last", maintain_order=True)
    )
    agreeing, repeated = pl.col("agreeing"), commonest.filter(pl.col("jobs") > 1)
    # One job tells a route only in a shop whose other parts keep to theirs.
    orderly = repeated.height >= 3 and repeated.select(agreeing.sum() / pl.col("jobs").sum()).item() >= 0.7
    trusted = commonest.filter(agreeing >= 0.4 * pl.col("jobs"), agreeing >= (1 if orderly else 2))
    return trusted.select("part", "operation").explode("operation")


def _usual_stations(done: pl.DataFrame, runs: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """Where each operation of each part is done. Resources that share an operation form one station."""
    key = ["part", "operation"]
    counts = done.drop_nulls("resource").group_by(*key, "resource").len().sort(*key, "len", "resource")
    peers = counts.filter(pl.col("len") >= 3, pl.col("len") >= 0.3 * pl.col("len").max().over(key))
    groups: dict[str, frozenset[str]] = {}
    for names in peers.group_by(key).agg("resource")["resource"].unique():
        joined = frozenset(names).union(*(groups.get(name, ()) for name in names))
        groups |= dict.fromkeys(joined, joined)
    stations = {name: listing(sorted(group), 3) for name, group in groups.items()}
    routed = runs.filter(pl.col("step") >= 0).drop_nulls("resource").unique("resource", keep="last")
    stations |= dict(zip(routed["resource"], given["station"].gather(routed["step"]), strict=True))
    return counts.unique(key, keep="last").select(*key, station=pl.col("resource").replace(stations))


def route_bounds(steps: pl.DataFrame, jobs: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each job, its route's first row in `steps` and the row after its last; both 0 without a route."""
    spans = (
        steps.with_row_index()
        .group_by("part")
        .agg(first=pl.col("index").min(), stop=pl.col("index").max() + 1)
    )
    found = jobs.select("part").join(spans, on="part", how="left", maintain_order="left")
    first, stop = (found[name].fill_null(0).to_numpy().astype(np.int64) for name in ("first", "stop"))
    return first, stop


def _walked(
    steps: pl.DataFrame,
    step_keys: pl.Series,
    jobs: pl.DataFrame,
    runs: pl.DataFrame,
    run_keys: pl.Series,
    numbered: pl.Series,
) -> Ints:
    codes = as_codes(pl.concat([step_keys, run_keys])).to_numpy(writable=True)
    first, stop = route_bounds(steps, jobs)
    found = numbered.cast(pl.Int64).fill_null(-1).to_numpy().copy()
    marker = runs["marker"].to_numpy()
    found[marker], codes[steps.height :][marker] = -1, 0
    job, outside = runs["job"].to_numpy().copy(), steps["outside"].to_numpy().copy()
    _walk(job, codes[steps.height :], codes[: steps.height], outside, first, stop, found)
    return found


@kernel
def _walk(job: Ints, key: Ints, step_key: Ints, outside: Flags, first: Ints, stop: Ints, found: Ints) -> None:
    """Fill in `found`: a run is the next step, or else a repeat of the nearest past one, or else a later one."""
    at = -1
    for run in range(len(job)):
        begin, end = first[job[run]], stop[job[run]]
        if run == 0 or job[run] != job[run - 1]:
            at = begin - 1
        if found[run] < 0:
            ahead = at + 1
            while ahead < end and step_key[ahead] != key[run] and outside[ahead]:
                ahead += 1
            if ahead < end and step_key[ahead] == key[run]:
                found[run] = ahead
            back = at
            while found[run] < 0 and back >= begin:
                if step_key[back] == key[run]:
                    found[run] = back
                back -= 1
            while found[run] < 0 and ahead < end:
                if step_key[ahead] == key[run]:
                    found[run] = ahead
                ahead += 1
        if found[run] >= 0:
            at = found[run]
