"""The charts of the modules study."""

from itertools import groupby, pairwise

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.core.messages import _, sentences
from grouptech.core.running import map_tasks
from grouptech.fuzzy import INDICES, sweep_counts
from grouptech.report import Block, Chart, Heatmap, Matrix, Plot, Series
from grouptech.studies.modules.methods.architecture import Architecture
from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.frog_leap import FUZZINESS, Leap
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.search import Search
from grouptech.studies.modules.methods.today import Today

_MOST_ROWS, _MOST_COLUMNS = 110, 60
_MOST_SWEPT_LINKS = 15_000


def proposed_matrix(proposal: Proposal) -> Matrix:
    architecture, order = proposal.architecture, proposal.order
    levels = [proposal.module_names(architecture.labels).to_list(), *proposal.paths]
    caption = _(
        "The row receives from the column. Blue marks lie inside a module; orange ones are interfaces."
    )
    return _matrix(_("Interactions, sorted into modules"), caption, architecture, order, levels)


def todays_matrix(today: Today) -> Matrix:
    old = today.architecture
    level = [today.module_names[label] if label >= 0 else None for label in old.labels.tolist()]
    caption = _("The same matrix, sorted into today's modules.")
    return _matrix(_("Today's architecture"), caption, old, np.argsort(old.units, kind="stable"), [level])


def _matrix(
    title: str, caption: str, architecture: Architecture, order: Ints, levels: list[list[str | None]]
) -> Matrix:
    dsm, places = architecture.dsm, np.argsort(order)
    blocks = []
    for depth, level in enumerate(levels):
        start = 0
        for name, run in groupby(level[node] for node in order):
            end = start + len(list(run))
            if name is not None:
                blocks.append(Block("" if depth else name, start, end, start, end))
            start = end
    names = [dsm.names[node] for node in order]
    modules = [levels[0][node] or _("Whole product") for node in order]
    return Matrix(
        title=title,
        caption=caption,
        row_names=[
            name if module == above else f"{name} · {module}"
            for name, (above, module) in zip(names, pairwise([None, *modules]), strict=True)
        ],
        column_names=names,
        rows=places[dsm.targets],
        columns=places[dsm.sources],
        values=dsm.strengths,
        blocks=blocks,
    )


def membership_map(proposal: Proposal) -> Heatmap:
    """Every component, or of a large product the least certain ones."""
    found, architecture = proposal.memberships, proposal.architecture
    shown = proposal.order[: len(proposal.order) - len(architecture.buses)]
    caption = _("A component that is shared between two columns could go either way.")
    if len(shown) > _MOST_ROWS:
        shown = shown[np.sort(np.argsort(found.own[shown], kind="stable")[: _MOST_ROWS // 2])]
        caption = _("The {count} least certain components. The workbook has them all.", count=len(shown))
    rows = np.full(len(found.labels), -1)
    rows[shown] = np.arange(len(shown))
    entries = np.flatnonzero(rows[found.components] >= 0)
    modules = np.sort(np.argsort(-np.bincount(found.modules[entries], found.shares[entries]))[:_MOST_COLUMNS])
    modules = np.intersect1d(modules, found.modules[entries])
    entries = entries[np.isin(found.modules[entries], modules)]
    values = np.zeros((len(shown), len(modules)))
    values[rows[found.components[entries]], np.searchsorted(modules, found.modules[entries])] = found.shares[
        entries
    ]
    return Heatmap(
        title=_("How firmly each component belongs"),
        caption=caption,
        row_names=proposal.names.gather(shown),
        column_names=proposal.unit_names.gather(modules),
        values=values.round(3),
        value_title=_("Fit"),
        technical=True,
    )


def family_grid(family: Family) -> Heatmap:
    modules = family.modules.sort("platform", "commonality", descending=True, maintain_order=True).head(
        _MOST_ROWS // 2
    )
    rows = {name: row for row, name in enumerate(modules["module"])}
    columns = {name: column for column, name in enumerate(family.products["product"].head(_MOST_COLUMNS))}
    values = np.full((len(rows), len(columns)), np.nan)
    texts = [[""] * len(columns) for _row in rows]
    in_platform = modules["platform"].to_list()
    for module, product, version in family.versions.iter_rows():
        if (row := rows.get(module)) is not None and (column := columns.get(product)) is not None:
            values[row, column] = (0.65 if in_platform[row] else 0.05) + 0.25 / version
            texts[row][column] = f"v{version}"
    cut = len(rows) < family.modules.height or len(columns) < family.products.height
    return Heatmap(
        title=_("Modules by product"),
        caption=sentences(
            _(
                "Products with the same version build the module alike. The dark rows are wholly in the platform."
            ),
            _("Not all are shown; the versions table has the rest.") if cut else "",
        ),
        row_names=list(rows),
        column_names=list(columns),
        values=values,
        texts=texts,
    )


def count_curve(search: Search, chosen: Architecture) -> list[Chart]:
    """What other numbers of modules would give. Left out where it would take longer than a few seconds."""
    most = min(len(search.members), max(2 * chosen.count, 8))
    counts = sorted({round(count) for count in np.geomspace(2, max(most, 2), 12)} - {chosen.count})
    if len(search.dsm.strengths) > _MOST_SWEPT_LINKS or most < 3:
        return []
    others = map_tasks(search.with_count, counts, label=_("Trying other numbers of modules"))
    found = sorted([chosen, *filter(None, others)], key=lambda architecture: architecture.count)
    counts = [architecture.count for architecture in found]
    series = [
        Series(_("Coordination cost"), counts, [architecture.cost for architecture in found]),
        Series(_("Proposed"), [chosen.count], [chosen.cost], "chosen"),
        Series(
            _("Inside modules"), counts, [architecture.shares[0] for architecture in found], right_axis=True
        ),
        Series(_("Modularity"), counts, [architecture.modularity for architecture in found], right_axis=True),
    ]
    return [
        Plot(
            title=_("More or fewer modules"),
            caption=_(
                "Where the cost is flat, another number of modules is nearly as good: ask for it with --modules."
            ),
            x_title=_("Modules"),
            y_title=_("Coordination cost"),
            percent="right",
            series=series,
            technical=True,
        )
    ]


def index_curves(leap: Leap, seed: int) -> Plot:
    chosen, series = leap.partition.count, []
    counts = np.linspace(2, min(len(leap.points), max(chosen + 3, 6)), 16).astype(int)
    sweep = sweep_counts(leap.points, np.union1d(counts, [chosen]).tolist(), m=FUZZINESS, seed=seed)
    for name, index in INDICES.items():
        signed = index.sign * np.array(sweep.indices[name])
        values = np.where(np.isfinite(signed), signed, np.nan)
        if not np.isnan(values).all():
            low, high = np.nanmin(values), np.nanmax(values)
            series.append(Series(_(index.title), sweep.counts, (values - low) / (high - low or 1)))
    return Plot(
        title=_("Validity indices against the number of modules"),
        caption=_("Each index is scaled so that 1 is its best count and 0 its worst."),
        x_title=_("Modules"),
        series=[*series, Series(_("Proposed"), [chosen, chosen], [0, 1], "guide")],
        technical=True,
    )
