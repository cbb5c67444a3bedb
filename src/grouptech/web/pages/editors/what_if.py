"""The forecast's late list, with a form for trying changes on it."""

import hashlib
from typing import Any, NamedTuple, get_args

import polars as pl

from grouptech.core.messages import LANGUAGE, N_, Language, _, catalogue
from grouptech.report import Result
from grouptech.report.values import shown
from grouptech.web.pages.desk import Desk
from grouptech.web.pages.editors.editor import Editor, table_of
from grouptech.web.pages.entries import Entries
from grouptech.web.pages.retelling import retold
from grouptech.web.projects.records import Figure, Run

_MOST_LATE, _MOST_REMEDIES, _MOST_NAMES = 100, 5, 5000
_COLUMNS = ("scenario", "action", "order", "resource", "start", "end")
_MINE = N_("My changes")


class Action(NamedTuple):
    title: str
    takes: str
    """The fields that it shows; those with a * must be filled."""


ACTIONS = {
    "expedite": Action(N_("Expedite an order"), "order*"),
    "hold": Action(N_("Hold an order"), "order* start end"),
    "cancel": Action(N_("Cancel an order"), "order*"),
    "down": Action(N_("A machine is down"), "resource start end*"),
    "overtime": Action(N_("Work overtime"), "resource start* end"),
    "add-machine": Action(N_("Add a machine"), "resource* start end"),
}


class View(NamedTuple):
    late: list[dict[str, Any]]
    """With each one's `tried` finish in the last scenario."""
    remedies: list[str]
    scenarios: list[dict[str, Any]]
    changes: list[dict[str, Any]]
    replaces_file: bool
    orders: list[str]
    machines: list[str]
    actions: dict[str, Action] = ACTIONS


class WhatIf(Editor):
    input, template, stands_in_for_search = "what_if", "what_if.html", False

    def tables(self, result: Result) -> dict[str, pl.DataFrame]:
        """Changes are tried in the replay of the shop, which has the dispatch list to show for itself."""
        if "dispatch" not in result.tables:
            return {}
        orders = result.tables["orders"]
        late = result.tables.get("work_list", orders).head(_MOST_LATE)
        tried = {
            row["order"]: row["finish"]
            for scenario in result.data.get("scenarios", [])[-1:]
            for row in pl.DataFrame(scenario["orders"]).select("order", "finish").to_dicts()
        }
        label = result.label("outlook", "work_list")
        rows = [
            {"order": row["order"], "outlook": shown(row.get("outlook"), label)}
            | {
                key: str(day or "")[:10]
                for key, day in (
                    ("due", row.get("due")),
                    ("finish", row["finish"]),
                    ("tried", tried.get(row["order"])),
                )
            }
            for row in late.to_dicts()
        ]
        kept = {
            name: result.tables[name]
            for name in ("scenarios", "remedies", "machines")
            if name in result.tables
        }
        return kept | {"late": pl.DataFrame(rows), "orders": orders.select("order").head(_MOST_NAMES)}

    def view(self, desk: Desk, run: Run) -> View | None:
        def rows(name: str) -> list[dict[str, Any]]:
            table = table_of(desk, run, name)
            return [] if table is None else table.to_dicts()

        if not (late := rows("late")):
            return None
        changes = self._changes(desk, run)
        return View(
            [row | {"outlook": retold(row["outlook"], run.language)} for row in late],
            [retold(row["name"], run.language) for row in rows("remedies")[:_MOST_REMEDIES]],
            [row | {"name": _local(row["name"])} for row in rows("scenarios")],
            [change | {"text": _described(change)} for change in changes],
            self.input in dict(run.entries) and not changes,
            [row["order"] for row in rows("orders")],
            [row["machine"] for row in rows("machines")],
        )

    def applied(self, desk: Desk, run: Run | None, entries: Entries, controls: Entries) -> Entries:
        verb, _space, what = controls.get("edit", "").partition(" ")
        # A run in another language gets the same changes under that language's name for them.
        same = run and self.input in entries and entries[self.input] == dict(run.entries).get(self.input)
        if not (run and (verb or (same and run.language != LANGUAGE.get() and self._changes(desk, run)))):
            return entries
        changes, scenario = (
            self._changes(desk, run),
            {"scenario": controls.get("edit_scenario", _(_MINE))},
        )
        if verb == "drop":
            changes = [change for number, change in enumerate(changes) if str(number) != what]
        elif verb == "expedite":
            changes.append(scenario | {"action": "expedite", "order": what})
        elif verb == "remedy" and (remedies := table_of(desk, run, "remedies")) is not None:
            changes += [
                row | scenario for number, row in enumerate(remedies.to_dicts()) if str(number) == what
            ]
        elif verb:
            changes.append({name: " ".join(controls.getlist(f"edit_{name}")) for name in _COLUMNS} | scenario)
        if not changes:
            return entries.without_file(self.input)
        rows = [[str(change.get(name) or "") or None for name in _COLUMNS] for change in changes]
        table = pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row").unique(
            maintain_order=True
        )
        return self.with_edit(desk, entries, _("what if"), {_("What if"): table})

    def arguments(self, desk: Desk, arguments: dict[str, Any], entries: Entries) -> dict[str, Any]:
        """Training takes most of a run, and no change bears on it, so the model is kept while the server runs."""
        if {"by", "model", "save", "mapping"} & {*entries}:
            return arguments
        bearing = sorted(entries.without_file(self.input).without("expedite", "remedies").multi_items())
        path = desk.bench.scratch / hashlib.sha256(repr([LANGUAGE.get(), bearing]).encode()).hexdigest()
        return arguments | {"model" if path.exists() else "save": path}

    def figures(self, result: Result) -> list[Figure]:
        counts = [one["late_orders"] for one in result.data.get("scenarios", [])[-1:] if "late_orders" in one]
        title = _("Late orders with your changes")
        return [Figure(key="tried", title=title, text=f"{n:,}", number=n, format="plain") for n in counts]

    def changes(self, before: tuple[Desk, Run], after: tuple[Desk, Run]) -> list[tuple[str, str, str]]:
        old, new = (_by_scenario(self._changes(*side)) for side in (before, after))
        texts = [(name, old.get(name, _("none")), new.get(name, _("none"))) for name in old | new]
        return [text for text in texts if text[1] != text[2]]

    def _changes(self, desk: Desk, run: Run) -> list[dict[str, Any]]:
        """Those that were entered on the page, and not in a file of the user's."""
        file = desk.project.files().get(dict(run.entries).get(self.input, ""))
        if not file or file.listed:
            return []
        table = pl.read_excel(desk.project.content(file.key), infer_schema_length=0, drop_empty_cols=False)
        return [row | {"scenario": _local(row["scenario"])} for row in table.to_dicts()]


def _local(scenario: str) -> str:
    """The name that the page proposed follows the page's language."""
    proposed = {catalogue(language).gettext(_MINE) for language in get_args(Language)}
    return _(_MINE) if scenario in proposed else scenario


def _described(change: dict[str, Any]) -> str:
    action, start, end = ACTIONS.get(change["action"]), change["start"], change["end"]
    period = (start or end) and f"{start or '…':.16} – {end or '…':.16}"
    words = [_(action.title) if action else change["action"], change["order"], change["resource"], period]
    return " · ".join(filter(None, words))


def _by_scenario(changes: list[dict[str, Any]]) -> dict[str, str]:
    return {
        name: "; ".join(_described(change) for change in changes if change["scenario"] == name)
        for name in dict.fromkeys(change["scenario"] for change in changes)
    }
