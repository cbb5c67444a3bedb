"""The pictures of a business case: the cash as the years pass, and the floor."""

from collections.abc import Iterator

import numpy as np

from grouptech.core.messages import _
from grouptech.report import Chart, Plot, Series
from grouptech.studies.business_case.case import Case
from grouptech.studies.business_case.methods.money import appraise
from grouptech.studies.business_case.methods.projects import PILOT
from grouptech.studies.business_case.report.captions import option_words
from grouptech.studies.business_case.report.tables import option_name
from grouptech.studies.layout.report.charts import charts as floor_charts
from grouptech.studies.layout.report.headline import metrics


def charts(case: Case) -> Iterator[Chart]:
    values = case.assumptions.values
    years = np.append(np.arange(0, values["years"]), values["years"])
    worth = appraise({**values, "years": years[:, None]}, [p.changes for p in case.projects])["npv"].value
    series = []
    for number in case.options:
        project, name = case.projects[number], option_words()[option_name(case, number)]
        name += f" ({project.cells[0]})" if project.kind == PILOT else ""
        if project.changes.allowed:
            series.append(Series(name, years, worth[:, number].round(), "line" if number else "guide"))
    if len(series) > 1:
        yield Plot(
            title=_("What each option has earned, in today's money"),
            caption=_("Each line starts at minus its investment, and ends at its net present value."),
            x_title=_("Years"),
            y_title=case.assumptions.currency,
            series=series,
        )
    if (design := case.projects[case.subject].design) is not None:
        yield from floor_charts(design, metrics(design, case.plant.periods / 1000), None)
