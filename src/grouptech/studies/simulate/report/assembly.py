"""A comparison as the study's result."""

from grouptech.core.messages import _
from grouptech.studies.simulate.methods.comparison import Comparison
from grouptech.studies.simulate.report.captions import labels
from grouptech.studies.simulate.report.charts import charts
from grouptech.studies.simulate.report.headline import decision, headline, metrics
from grouptech.studies.simulate.report.tables import tables
from grouptech.studies.simulate.report.trust import assumptions, note_limits
from grouptech.studies.simulate.result import Simulation


def simulation(found: Comparison) -> Simulation:
    note_limits(found)
    frames = tables(found)
    parts = frames.pop("parts")
    return Simulation(
        "simulate",
        _("Lead time"),
        headline(found),
        metrics=metrics(found),
        tables=frames | {"assumptions": assumptions(found), "parts": parts},
        charts=list(charts(found)),
        data={"scenarios": frames["scenarios"]},
        labels=labels(found),
        decision=decision(found),
    )
