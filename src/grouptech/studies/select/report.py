"""A choice of signals as a result that an engineer can read."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from grouptech.algorithms.feature_selection.choosing import Choice, Curve
from grouptech.algorithms.feature_selection.clustering import Method
from grouptech.core.arrays import Floats, Ints
from grouptech.core.messages import _, listing, ngettext, note, sentences
from grouptech.report import Bars, Chart, Plot, Series
from grouptech.studies.select.captions import labels
from grouptech.studies.select.decision import decision, rounded
from grouptech.studies.select.inputs import Readings
from grouptech.studies.select.methods import Skill
from grouptech.studies.select.result import Selection

_ALIKE = 0.7
"""The correlation from which one signal stands in for another."""


class _Rare(NamedTuple):
    name: str
    value: float
    is_low: bool


@dataclass(frozen=True)
class Findings:
    read: Readings
    method: Method
    choice: Choice
    curve: Curve
    skill: Skill
    comparison: pl.DataFrame | None

    def result(self) -> Selection:
        giveaways = self._giveaways()
        tables = {"chosen": self._chosen, "comparison": self.comparison, "signals": self._every_column()}
        return Selection(
            study="select",
            title=_("Signals that matter"),
            headline=self._headline(),
            metrics={
                "selected": len(self.choice.picks),
                "candidates": len(self.read.table.features),
                **self._figures(),
                "rows": self.choice.signals.rows,
                "method": self.method,
            },
            tables={name: table for name, table in tables.items() if table is not None},
            charts=self._charts(),
            data={"target": self.read.target.name, "selected": self._chosen["signal"].to_list()},
            labels=labels(self._rare and self._rare.name),
            decision=decision(self.read, self._chosen, self.skill, giveaways),
        )

    def _figures(self) -> dict[str, float | None]:
        """The first are shown first. For a yes or no, a mean miss would reward never predicting the rare value."""
        skill = self.skill
        order = {"concordance": skill.concordance}
        errors = {"mae": skill.error, "median_mae": skill.median_error, "rmse": skill.root_mean_square}
        if self._rare:
            share, caught = skill.caught(self._rare.value)
            return {
                "caught": caught,
                "caught_by_chance": share,
                **order,
                "rows": None,
                "method": None,
                **errors,
            }
        return {**errors, **order} if skill.beats_median else {**order, "rows": None, **errors}

    @cached_property
    def _rare(self) -> _Rare | None:
        """The rarer value of a target that has two. Directions and errors are told in its terms."""
        if len(values := np.unique(self.read.outcome)) != 2:
            return None
        rare, levels = int(self.read.outcome.mean() <= values.mean()), self.read.target.levels
        return _Rare(levels[rare] if len(levels) == 2 else f"{values[rare]:g}", values[rare], not rare)

    @cached_property
    def _names(self) -> pl.Series:
        """In the order of the signals."""
        return pl.Series([feature.name for feature in self.read.table.features]).gather(
            self.choice.signals.columns
        )

    @cached_property
    def _stand_ins(self) -> tuple[Ints, Floats]:
        """For each signal: the chosen one that is most like it, and their correlation."""
        picks = self.choice.picks
        likeness = np.abs(self.choice.signals.correlations[picks])
        nearest = picks[likeness.argmax(axis=0)]
        nearest[picks] = picks
        return nearest, likeness.max(axis=0).clip(max=1)

    @cached_property
    def _chosen(self) -> pl.DataFrame:
        signals, picks = self.choice.signals, self.choice.picks
        nearest, likeness = self._stand_ins
        alike = np.where(likeness >= _ALIKE, nearest, -1)
        alike[picks] = -1
        adds = signals.stepwise_fit(picks)[1] ** 2
        partners: dict[int, list[int]] = {pick: [] for pick in picks}
        hidden: set[int] = set()
        for _place, pair in signals.pairs_among(picks):
            hidden.update(pair.members[signals.relevance[pair.members] ** 2 < pair.gain / 2])
            adds[np.isin(picks, pair.members)] += pair.gain / 2
            for one, other in (pair.members, pair.members[::-1]):
                partners[one].append(other)
        return pl.DataFrame(
            {
                "rank": np.arange(1, len(picks) + 1),
                "signal": self._names.gather(picks),
                "adds": adds,
                "alone": signals.relevance[picks] ** 2,
                "effect": ["joint" if pick in hidden else self._effect(pick) for pick in picks],
                "acts_with": pl.Series(
                    [listing(self._names.gather(partners[pick])) or None for pick in picks], dtype=pl.String
                ),
                "stands_for": [listing(self._names.filter(alike == pick), 3) or None for pick in picks],
            }
        ).drop([] if any(partners.values()) else ["acts_with"])

    def _effect(self, pick: int) -> str:
        signals = self.choice.signals
        feature = self.read.table.features[signals.columns[pick]]
        two_names = feature.type == "binary" and not feature.is_flag
        if two_names or feature.type == "nominal" or signals.coding.slopes[pick] == 0:
            return "varies"
        return "rises" if (signals.relevance[pick] > 0) != bool(self._rare and self._rare.is_low) else "falls"

    def _every_column(self) -> pl.DataFrame:
        signals, (nearest, likeness) = self.choice.signals, self._stand_ins
        measured = pl.DataFrame(
            {
                "column": self._names,
                "selected": np.isin(np.arange(len(nearest)), self.choice.picks),
                "weight": signals.weights,
                "cluster": self.choice.clusters.labels + 1,
                "nearest": self._names.gather(nearest),
                "correlation": likeness.round(3),
            }
        )
        read = self.read.table.overview().select("column", "type", "missing")
        both = measured.join(read, "column", "full", coalesce=True, maintain_order="left_right")
        return both.rename({"column": "signal"}).with_columns(pl.col("selected").fill_null(False))

    def _headline(self) -> str:
        skill, target = self.skill, self.read.target
        error, guess = rounded(skill.error), rounded(skill.median_error)
        if skill.spurious:
            return _(
                'These signals do not predict "{target}": they drift as it does, but do not rise and fall with it.',
                target=target.name,
            )
        if not skill.beats_median and not skill.ranks_rows and self._rare:
            return _(
                'These signals do not predict "{target}": on rows kept back as a test, '
                'they find "{value}" hardly better than chance.',
                target=target.name,
                value=self._rare.name,
            )
        if not skill.beats_median and not skill.ranks_rows:
            return _(
                'These signals do not predict "{target}": on rows kept back as a test, the best of them miss by {error} on '
                "average, and always guessing the usual value misses by {guess}.",
                target=target.name,
                error=error,
                guess=guess,
            )
        keep = ngettext(
            'To predict "{target}", keep {count:,} signal of {total:,}: {names}.',
            'To predict "{target}", keep {count:,} signals of {total:,}: {names}.',
            len(self.choice.picks),
            target=target.name,
            total=len(self.read.table.features),
            names=listing(self._chosen["signal"], 5),
        )
        if self._rare:
            share, caught = skill.caught(self._rare.value)
            trust = _(
                'On rows kept back as a test, the {share:.0%} that they rank likeliest hold {caught:.0%} of all "{value}".',
                share=share,
                caught=caught,
                value=self._rare.name,
            )
        elif skill.beats_median:
            trust = _(
                "On rows kept back as a test, the prediction misses by {error} on average, "
                "and guessing the usual value by {guess}.",
                error=error,
                guess=guess,
            )
        else:
            trust = _(
                "On rows kept back as a test, they tell high from low, but miss by as much as guessing the usual value does."
            )
        return sentences(keep, trust)

    def _giveaways(self) -> pl.Series:
        signals, outcome = self.choice.signals, self.read.outcome
        copies = np.abs(signals.relevance) > 0.995
        for pick in self.choice.picks[:3]:
            # Hours of rework give a reject away without being proportional to it.
            values = np.nan_to_num(self.read.table.values[:, signals.columns[pick]])
            copies[pick] |= abs(Skill(outcome, values, 0).concordance - 0.5) > 0.498
        for name in (names := self._names.filter(copies).head(3)):
            message = _(
                '"{name}" is nearly a copy of "{target}". If it is known only afterwards, add --ignore "{name}".',
                name=name,
                target=self.read.target.name,
            )
            note(message)
        return names

    def _charts(self) -> list[Chart]:
        top = self._chosen.head(25)
        return [
            Bars(
                title=_("What each signal adds"),
                caption=_(
                    "The share of the target's variation that a signal explains beyond those above it."
                ),
                names=top["signal"],
                series={_("Adds"): top["adds"]},
                percent=True,
            ),
            self._curve_chart(),
            self._found_chart(self._rare) if self._rare else self._fit_chart(),
        ]

    def _curve_chart(self) -> Plot:
        curve, count = self.curve, len(self.choice.picks)
        blind, chosen = self.skill.median_error, self.skill.error
        if curve.is_log_loss:
            blind, chosen = 1, float(np.interp(count, curve.counts, curve.errors))
        return Plot(
            title=_("How many signals are enough"),
            caption=_("Where the line flattens, more signals no longer help."),
            x_title=_("Signals"),
            y_title=_("Uncertainty left") if curve.is_log_loss else _("Average miss"),
            series=[
                Series(_("Test rows"), curve.counts, curve.errors),
                Series(_("With no signal"), [curve.counts[0], curve.counts[-1]], [blind] * 2, "guide"),
                Series(_("Chosen"), [count], [chosen], "chosen"),
            ],
            percent="left" if curve.is_log_loss else None,
        )

    def _found_chart(self, rare: _Rare) -> Plot:
        checked = np.arange(101)
        return Plot(
            title=_('Share of "{value}" found', value=rare.name),
            caption=_("On test rows, checking the likeliest first."),
            x_title=_("Rows checked (%)"),
            series=[
                Series(_("Test rows"), checked, self.skill.found(rare.value, checked / 100)),
                Series(_("With no signal"), [0, 100], [0, 1], "guide"),
            ],
            percent="left",
        )

    def _fit_chart(self) -> Plot:
        actual, predicted = self.skill.actual, self.skill.predicted
        span = [actual.min(), actual.max()]
        return Plot(
            title=_("Predicted against actual"),
            caption=_("A simple model of the chosen signals, on rows that it has not seen."),
            x_title=_("Actual"),
            y_title=_("Predicted"),
            series=[
                Series(_("Test rows"), actual, predicted, "points"),
                Series(_("Exact"), span, span, "guide"),
            ],
            technical=True,
        )
