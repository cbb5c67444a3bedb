"""What people read for each table, column and metric of the select study."""

from grouptech.core.messages import _
from grouptech.report import Label
from grouptech.tables.wide import type_words


def labels(rare: str | None) -> dict[str, Label]:
    """`rare` is the rarer value of a target that has two."""
    effects = {
        "rises": _("rises with it"),
        "falls": _("falls with it"),
        "varies": _("depends on its value"),
        "joint": _("depends on it and another"),
    }
    methods = {
        "stepwise": _("stepwise"),
        "hierarchical": _("hierarchical"),
        "weighted-k-means": _("weighted k-means"),
    }
    compared = _(
        "Every method chooses the same number of signals. Larger Calinski-Harabasz and silhouette figures mean "
        "tighter clusters; the errors are those of a small neural network on test rows."
    )
    no_measure = _('Do not judge by this: it rewards never predicting "{value}".', value=rare)
    return {
        "chosen": Label(_("Signals to keep"), about=_("The most useful signal is first.")),
        "comparison": Label(_("Methods compared"), about=compared, technical=True),
        "signals": Label(
            _("Every column"), about=_("How each column was read, and what stands in for it."), technical=True
        ),
        "metrics.selected": Label(_("Signals to keep")),
        "candidates": Label(_("Signals in the table")),
        "mae": Label(_("Average miss"), about=no_measure if rare else ""),
        "median_mae": Label(_("Average miss when guessing the usual value")),
        "rmse": Label(_("Root mean square error")),
        "concordance": Label(
            _("Rows put in order"),
            "percent",
            _("How well high is told from low: 50% is chance, and 100% is perfect."),
        ),
        "caught": Label(
            _('Share of "{value}" found', value=rare),
            "percent",
            _("Among the likeliest rows, taking as many as have that value."),
        ),
        "caught_by_chance": Label(_("Share found by chance"), "percent"),
        "acts_with": Label(_("Acts together with")),
        "mape": Label(_("Mean percentage error"), "percent"),
        "rows": Label(_("Rows")),
        "method": Label(_("Method"), words=methods),
        "rank": Label(_("Rank")),
        "signal": Label(_("Signal")),
        "adds": Label(_("Adds"), "percent"),
        "alone": Label(_("Explains alone"), "percent"),
        "effect": Label(_('The chance of "{value}"', value=rare) if rare else _("The target"), words=effects),
        "stands_for": Label(_("Stands in for")),
        "selected": Label(_("Kept")),
        "weight": Label(_("Weight"), "percent"),
        "cluster": Label(_("Cluster")),
        "nearest": Label(_("Most similar kept signal")),
        "correlation": Label(_("Correlation")),
        "type": Label(_("Type"), words=type_words()),
        "missing": Label(_("Missing values")),
        "calinski_harabasz": Label(_("Calinski-Harabasz")),
        "silhouette": Label(_("Silhouette")),
    }
