"""The first page of the report on signals."""

import numpy as np
import polars as pl

from grouptech.core.messages import _, listing, ngettext
from grouptech.report import Decision, KeyFigure, Label
from grouptech.report.values import shown
from grouptech.studies.select.inputs import Readings
from grouptech.studies.select.methods import Skill


def decision(read: Readings, chosen: pl.DataFrame, skill: Skill, giveaways: pl.Series) -> Decision:
    kept = _("{count:,} of {total:,}", count=chosen.height, total=len(read.table.features))
    figures = [
        KeyFigure(_("Signals to keep"), kept),
        KeyFigure(_("High told from low"), f"{skill.concordance:.0%}", _("50% by chance")),
        KeyFigure(_("Rows tested"), f"{len(skill.actual):,}"),
    ]
    trust = [_("Each test row was predicted from signals that were chosen without it.")]
    if len(np.unique(read.outcome)) > 2:
        guess = _("{value} when guessing the usual value", value=rounded(skill.median_error))
        figures.insert(1, KeyFigure(_("Average miss"), rounded(skill.error), guess))
        misses = np.abs(skill.actual - skill.predicted)
        trust.append(
            _("Nine test rows in ten were missed by {miss} or less.", miss=rounded(np.quantile(misses, 0.9)))
        )
    if skill.beats_median or skill.ranks_rows:
        trust.append(
            _(
                "{name} explains {share:.0%} of the variation alone. It goes with the result, and need not cause it.",
                name=chosen["signal"][0],
                share=chosen["alone"][0],
            )
        )
    return Decision(_recommendation(read.target.name, chosen.height, skill, giveaways), figures, trust)


def _recommendation(target: str, count: int, skill: Skill, giveaways: pl.Series) -> str:
    if not skill.beats_median and not skill.ranks_rows:
        return _('Look for other signals to predict "{target}".', target=target)
    if len(giveaways):
        return _("First make sure that these are known in advance: {names}.", names=listing(giveaways))
    return ngettext(
        'Watch {count:,} signal for "{target}".',
        'Watch {count:,} signals for "{target}".',
        count,
        target=target,
    )


def rounded(value: float) -> str:
    return shown(float(f"{value:.3g}"), Label(""))
