"""What people read for each table, column and metric."""

from grouptech.core.messages import _
from grouptech.report import Label
from grouptech.tables.wide import type_words


def labels() -> dict[str, Label]:
    flags = {
        "outlier": _("unlike every family"),
        "new_value": _("has something new"),
        "odd_value": _("has an odd value"),
        "doubtful": _("between families"),
    }
    uses = {
        "column": _("compared"),
        "material": _("share of a material"),
        "step": _("processing step"),
        "order": _("order of two steps"),
        "setting": _("setting"),
    }
    return {
        "families": Label(_("Families")),
        "recipes": Label(_("Recipes")),
        "outliers": Label(_("In no family")),
        "tables.outliers": Label(
            _("Odd recipes"), about=_("These recipes need their own parameters, or have a typing error.")
        ),
        "settings": Label(
            _("Parameter sets"),
            about=_("One value for each family, and how far its recipes spread around it."),
        ),
        "rules": Label(_("Rules"), about=_("A recipe that meets one of a family's rules belongs to it.")),
        "rule": Label(_("Rule")),
        "like": Label(
            _("Nearest recipes"), about=_("Each difference runs from your recipe to the one listed.")
        ),
        "duplicates": Label(
            _("Near-duplicates"), about=_("These pairs hardly differ. One of each may be enough.")
        ),
        "other": Label(_("Other recipe")),
        "distance": Label(_("Differs by"), "percent"),
        "differences": Label(_("Differences")),
        "run_with": Label(_("Its settings")),
        "synonyms": Label(
            _("Possible synonyms"),
            about=_(
                "These names hardly ever meet in a recipe. Put those that mean one material in --material-master."
            ),
        ),
        "same_as": Label(_("Same as")),
        "reason": Label(
            _("Reason"),
            words={
                "spelling": _("spelt alike"),
                "grade": _("same grade code"),
                "use": _("same dose and settings"),
            },
        ),
        "labels": Label(_("Today's families")),
        "label": Label(_("Today's family")),
        "labels.share": Label(_("Share of the family"), "percent"),
        "misfits": Label(_("Misfits")),
        "tables.misfits": Label(
            _("Misfits"), about=_("These recipes are like those of another of today's families.")
        ),
        "suggested": Label(_("Fits better in")),
        "metrics.agreement": Label(
            _("Agreement with today"),
            "percent",
            _("100% for the same families, 0% for chance (the adjusted Rand index)."),
        ),
        "metrics.within_tolerance": Label(
            _("Test recipes within tolerance"),
            "percent",
            _("Of recipes that had no say in the families or their values."),
        ),
        "within_tolerance": Label(_("Test recipes within tolerance"), "percent"),
        "within_tolerance_placed": Label(_("Placed recipes within tolerance"), "percent"),
        "within_tolerance_one_set": Label(_("With one set for all"), "percent"),
        "odd_values": Label(_("Odd values")),
        "unlisted_changeovers": Label(_("Unlisted changeovers")),
        "elsewhere": Label(_("True of other recipes"), "percent", technical=True),
        "campaign": Label(_("Campaign order")),
        "profiles": Label(
            _("Family profiles"),
            about=_("The columns that set each family apart, the most telling first."),
            technical=True,
        ),
        "tables.explained": Label(_("Variation explained by the number of families"), technical=True),
        "parameters": Label(_("Parameters in the BatchML files"), technical=True),
        "columns": Label(
            _("How the columns were read"),
            about=_("Change a type with --type, or leave a column out with --ignore."),
            technical=True,
        ),
        "metrics.explained": Label(_("Variation in settings explained"), "percent"),
        "metrics.stability": Label(
            _("Firmness"),
            "percent",
            _(
                "How well the families return when a part of the recipes is grouped afresh. Above 75% is firm."
            ),
        ),
        "changeover_cost": Label(_("Changeover cost")),
        "changeover_cost_as_listed": Label(_("Changeover cost as listed")),
        "forbidden_changeovers": Label(_("Forbidden changeovers")),
        "metrics.change": Label(
            _("Total change"), about=_("A change counts 1 where two recipes differ fully in everything.")
        ),
        "change_as_listed": Label(_("Total change as listed")),
        "method": Label(
            _("Method"), words={"mixture": _("mixture model"), "subspace": _("subspace clustering")}
        ),
        "name": Label(_("Family")),
        "family": Label(_("Family")),
        "recipe": Label(_("Recipe")),
        "statement": Label(_("What defines it")),
        "coverage": Label(_("True of"), "percent", technical=True),
        "families.typical": Label(_("Typical recipe")),
        "families.outliers": Label(_("Odd recipes near it")),
        "stability": Label(_("Firmness"), "percent"),
        "confidence": Label(_("Confidence"), "percent"),
        "flag": Label(_("Flag"), words=flags),
        "nearest": Label(_("Nearest family")),
        "remark": Label(_("Remark")),
        "setting": Label(_("Setting")),
        "value": Label(_("Value")),
        "level": Label(_("Choice")),
        "unit": Label(_("Unit")),
        "low": Label(_("Lowest")),
        "high": Label(_("Highest")),
        "deviation": Label(_("Standard deviation"), technical=True),
        "agreement": Label(_("Recipes that agree"), "percent"),
        "explained": Label(_("Variation explained"), "percent"),
        "position": Label(_("Position")),
        "cost": Label(_("Changeover cost")),
        "change": Label(_("Size of the change"), "percent"),
        "largest_changes": Label(_("Largest changes")),
        "column": Label(_("Column")),
        "typical": Label(_("Typical")),
        "range": Label(_("Nine in ten")),
        "share": Label(_("Recipes that have it"), "percent"),
        "relevance": Label(_("Sets it apart"), "percent"),
        "step": Label(_("Step")),
        "parameter": Label(_("Parameter")),
        "text": Label(_("Text")),
        "material": Label(_("Material")),
        "id": Label(_("ID")),
        "type": Label(_("Type"), words=type_words()),
        "levels": Label(_("Different values")),
        "missing": Label(_("Missing")),
        "use": Label(_("Use"), words=uses),
    }
