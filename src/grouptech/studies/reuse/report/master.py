"""The master plan with its evidence, as a workbook that a planner can correct and add back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Bars, Label
from grouptech.studies.reuse.inputs.instructions import source_of
from grouptech.studies.reuse.inputs.master_plans import CORRECTABLE, fingerprinted
from grouptech.studies.reuse.methods.master.corrections import Entry
from grouptech.studies.reuse.methods.master.explanations import attribute_name, attribute_text, condition_text
from grouptech.studies.reuse.methods.master.operations import FEWEST_PLANS, MasterPlan, Operation
from grouptech.studies.reuse.methods.master.values import Setting
from grouptech.studies.reuse.methods.master.variables import Variable
from grouptech.studies.reuse.methods.master.wordings import Use
from grouptech.studies.reuse.methods.text.slots import NAME, canonical, edited
from grouptech.studies.reuse.report import decisions
from grouptech.studies.reuse.report.captions import labels, time_label
from grouptech.studies.reuse.report.columns import table_of
from grouptech.studies.reuse.result import MasterPlans

Row = Sequence[object]


def master_result(masters: Mapping[str, tuple[MasterPlan, Sequence[Entry]]]) -> MasterPlans:
    """`masters` holds each product line's master plan and its corrected rows, by the line's name."""
    if not masters:
        message = _(
            "The library has no master plan yet. That takes {count} or more variants of one product, "
            "each with its bill and its plan.",
            count=FEWEST_PLANS,
        )
        raise InputError(message, input="library")
    numbered = [
        (line, 10 * number, master, entry)
        for line, (master, entries) in masters.items()
        for number, entry in enumerate(entries, start=1)
    ]
    operations = table_of(
        ((line, *_operation_row(step, master, entry)) for line, step, master, entry in numbered),
        f"line {' '.join(CORRECTABLE)} plans evidence id",
        step=pl.Int64(),
        tools=pl.String(),
    )
    values = table_of(
        ((line, step, *row) for line, step, _master, entry in numbered for row in _value_rows(entry)),
        "line step slot when value unit plans id",
        step=pl.Int64(),
    )
    wordings = table_of(
        (
            (line, step, *row, entry.key)
            for line, step, _master, entry in numbered
            for row in _wording_rows(entry)
        ),
        "line step example plans source id",
        step=pl.Int64(),
    )
    learnt = [entry.operation for *_place, entry in numbered if entry.operation]
    counts = {
        "operations": operations.height,
        "optional": sum(not op.present.all() and op.condition.explained for op in learnt),
        "unexplained": sum(not op.condition.explained for op in learnt),
        "plans": sum(len(master.plans) for master, _entries in masters.values()),
    }
    unit = next(
        (row["time_unit"] for op in learnt for _plan, _step, row in op.uses if row["time_unit"]), None
    )
    return MasterPlans(
        "reuse master",
        _("Master plan"),
        _headline(counts, len(masters)),
        charts=[_chart(operations, len(masters))],
        metrics={**counts, "lines": len(masters)},
        tables={"operations": operations, "values": values, "wordings": wordings},
        data={"operations": operations, "values": values},
        labels=labels() | _labels(len(masters)) | {"time": time_label(unit)},
        decision=decisions.on_master(
            counts, operations, min(len(m.plans) for m, _entries in masters.values())
        ),
    )


def _chart(operations: pl.DataFrame, lines: int) -> Bars:
    places = operations["step"].cast(pl.String) + " " + operations["text"].fill_null("")
    return Bars(
        title=_("How many past plans have each operation"),
        names=operations["line"] + ": " + places if lines > 1 else places,
        series={_("Past plans"): operations["plans"]},
    )


def _headline(counts: Mapping[str, int], lines: int) -> str:
    return sentences(
        _(
            "{plans:,} plans share {operations:,} operations, of which the bill switches {optional:,} on or off.",
            **counts,
        ),
        _("They form {count:,} product lines.", count=lines) if lines > 1 else "",
        ngettext(
            "Nothing in the bill explains {count:,} operation: give it a condition.",
            "Nothing in the bill explains {count:,} operations: give them a condition.",
            counts["unexplained"],
        )
        * bool(counts["unexplained"]),
    )


def _operation_row(step: int, master: MasterPlan, entry: Entry) -> Row:
    operation, example = entry.operation, entry.example
    learnt: dict[str, object] = dict.fromkeys(CORRECTABLE) | {"step": step, "when": _("always")}
    if operation and example:
        timing = operation.timing
        learnt |= {
            "text": _template(operation, example),
            "when": _when(master, operation),
            "tools": example.row["tools"] or None,
            "work_centre": example.row["work_centre"],
            "time": timing and float(f"{timing.mean:.3g}"),
        }
    cells = learnt | {column: cell or None for column, cell in entry.changes.items() if column in learnt}
    cells["time"] = cells["time"] and float(str(cells["time"]))
    # A row that was moved or added never matches its fingerprint, so that it stays where it is when added back.
    was = learnt | ({"step": None} if entry.changes.keys() & {"after", "before"} else {})
    evidence = sentences(
        _evidence(master, operation) if operation else "", _("Corrected by a planner.") * bool(entry.changes)
    )
    identity = fingerprinted(entry.key, list((was if operation else dict.fromkeys(was)).values()))
    return *cells.values(), len(operation.uses) if operation else 0, evidence, identity


def _when(master: MasterPlan, operation: Operation) -> str:
    if not operation.condition.explained:
        return _("sometimes")
    return condition_text(master.facts, operation.condition)


def _evidence(master: MasterPlan, operation: Operation) -> str:
    met = operation.condition.votes(master.truths)[:, 0]
    odd = [plan.name for plan, wrong in zip(master.plans, met != operation.present, strict=True) if wrong]
    condition = operation.condition
    rivals = [
        n for n in range(1, min(4, len(condition.weights))) if condition.weights[n] > condition.weights[0] / 3
    ]
    also = [
        condition_text(master.facts, condition, n) for n in rivals if condition.explained and not met.all()
    ]
    driver = operation.timing.driver if operation.timing else None
    return sentences(
        _("In {count:,} of {total:,} plans.", count=len(operation.uses), total=len(master.plans)),
        _("Exceptions: {names}.", names=listing(odd, 3)) if odd and operation.condition.explained else "",
        _("These fit as well: {conditions}.", conditions=listing(also)) if also else "",
        ""
        if driver is None
        else _("The time follows {attribute}.", attribute=attribute_name(master.facts, driver)),
    )


def _varying(operation: Operation, example: Use) -> dict[int, Variable]:
    """By the number of its slot."""
    variables = enumerate(operation.variables(example), start=1)
    return {n: v for n, v in variables if len(v.values) > 1 or operation.setting(v).rules[0].sort == "copy"}


def _template(operation: Operation, example: Use) -> str:
    slots = example.slots()
    return edited(
        example.row["text"], [(*slots[n - 1][:2], f"{{{n}}}") for n in _varying(operation, example)]
    )


def _value_rows(entry: Entry) -> Iterator[Row]:
    if not entry.operation or not entry.example:
        return
    variables = entry.operation.variables(entry.example)
    for slot in sorted({*_varying(entry.operation, entry.example), *(value[0] for value in entry.values)}):
        for variable in variables[slot - 1 : slot]:
            unit = "" if variable.unit == NAME else variable.unit
            corrected = {when: value for number, when, value in entry.values if number == slot}
            for when, value, plans in _table(entry.operation.setting(variable), variable):
                identity = fingerprinted(entry.key, [when, value])
                yield f"{{{slot}}}", when, corrected.pop(when, value), unit, plans, identity
            yield from ((f"{{{slot}}}", when, value, unit, 0, None) for when, value in corrected.items())


def _table(setting: Setting, variable: Variable) -> Iterator[tuple[str, str, int]]:
    """A condition, its value, and how many plans bear it out."""
    rule, facts, count = setting.rules[0], setting.facts, len(variable.written)
    if variable.unit == NAME:
        yield _("always"), _("the assembly's name"), count
    elif rule.sort == "copy":
        yield (
            _("always"),
            _("as in the bill: {attribute}", attribute=attribute_name(facts, rule.attributes[0])),
            count,
        )
    else:
        if rule.sort == "formula":
            formula = (
                f"{rule.slope:.6g} × {attribute_name(facts, rule.attributes[0])}"
                + f" {rule.offset:+.6g}" * bool(rule.offset)
            )
            yield _("always"), formula, count
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for plan, value in setting.written.items():
            texts = [
                attribute_text(facts, place, facts.profiles[plan].values[place]) for place in rule.attributes
            ]
            when = _("{one} and {other}", one=texts[0], other=texts[1]) if len(texts) == 2 else "".join(texts)
            found[when or (_("always") if rule.sort == "constant" else _("sometimes"))][value] += 1
        for when, values in sorted(
            found.items(), key=lambda item: (len(canonical(min(item[1]))), min(item[1]))
        ):
            yield from (
                (when, *pair) for pair in values.most_common(None if rule.sort == "unexplained" else 1)
            )


def _wording_rows(entry: Entry) -> Iterator[Row]:
    """Every operation has one at least, which shows later whether its own row was deleted."""
    if not entry.operation:
        yield entry.changes["text"], 0, None
        return
    for wording in sorted(entry.operation.wordings, key=lambda wording: -len(wording.uses)):
        row = wording.uses[0].row
        yield (
            row["text"],
            len(wording.uses),
            source_of(row["assembly"], row["step"]),
        )


def _labels(lines: int) -> dict[str, Label]:
    correcting = _(
        'Correct any cell up to the time, or add a row, and add the workbook with --master. Under "When", '
        'write words of a bill line, joined by "and", "or" and "not"; or "always" or "never". Leave the ID as it is.'
    )
    return {
        "tables.operations": Label(_("Operations and conditions"), about=correcting),
        "operations": Label(_("Operations")),
        "values": Label(
            _("Values"), about=_("What fills each placeholder. Correct a value, or add a row for a new part.")
        ),
        "wordings": Label(
            _("Wordings"), about=_("The past steps that were taken for each operation."), technical=True
        ),
        "optional": Label(_("Switched by the bill")),
        "unexplained": Label(_("Unexplained")),
        "lines": Label(_("Product lines")),
        "line": Label(_("Product line"), technical=lines == 1),
        "when": Label(_("When")),
        "slot": Label(_("Placeholder")),
        "id": Label(_("ID"), technical=True),
    }
