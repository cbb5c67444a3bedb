"""The study: recipes in, families with their parameters out."""

from typing import Annotated, Unpack

from annotated_types import Interval

from grouptech.core.errors import InputError
from grouptech.core.messages import _, flag, note
from grouptech.core.options import (
    MAIN,
    Count,
    InputFile,
    Names,
    OutputFile,
    Pairs,
    Seed,
    Shared,
    names,
    pairs,
)
from grouptech.core.running import progress
from grouptech.core.study import study
from grouptech.studies.recipes.findings import fit, place
from grouptech.studies.recipes.inputs.amounts import Blanks
from grouptech.studies.recipes.inputs.changeovers import read_request
from grouptech.studies.recipes.inputs.choices import Choices
from grouptech.studies.recipes.inputs.known import as_known_table
from grouptech.studies.recipes.inputs.master import read_master
from grouptech.studies.recipes.inputs.roles import CAMPAIGN, CHANGEOVERS, MASTER, MATERIALS, RECIPES, STEPS
from grouptech.studies.recipes.inputs.sources import read_book
from grouptech.studies.recipes.inputs.table import as_table
from grouptech.studies.recipes.inputs.turned import Direction
from grouptech.studies.recipes.methods.campaign import plan_campaign
from grouptech.studies.recipes.methods.grouping import (
    DENSITY,
    MAX_FAMILIES,
    NEIGHBOURS,
    Method,
    group,
)
from grouptech.studies.recipes.model import Model
from grouptech.studies.recipes.report.answer import as_result
from grouptech.studies.recipes.result import RecipeFamilies
from grouptech.tables import TableSource, finish_reading


@study
def group_recipes(
    table: Annotated[TableSource, RECIPES],
    *,
    materials: Annotated[TableSource | None, MATERIALS] = None,
    steps: Annotated[TableSource | None, STEPS] = None,
    families: Annotated[Annotated[int, Interval(ge=1, le=MAX_FAMILIES)] | None, MAIN] = None,
    settings: Annotated[Names, MAIN] = (),
    tolerance: Annotated[Pairs, MAIN] = (),
    material_master: Annotated[TableSource | None, MASTER] = None,
    label: str | None = None,
    like: str | None = None,
    ignore: Names = (),
    type: Pairs = (),
    amounts: Names = (),
    blanks: Blanks | None = None,
    recipes_in: Direction | None = None,
    campaign: Annotated[TableSource | None, CAMPAIGN] = None,
    changeovers: Annotated[TableSource | None, CHANGEOVERS] = None,
    unlisted: str | None = None,
    after: str | None = None,
    save: OutputFile | None = None,
    model: InputFile | None = None,
    method: Method = "mixture",
    neighbours: Count = NEIGHBOURS,
    density: Annotated[float, Interval(gt=0.5, le=1)] = DENSITY,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> RecipeFamilies:
    """Find the families of recipes that can share one set of controller parameters.

    Args:
        table: Table. The recipes: one row each, a list of recipe, material and amount, or BatchML files.
        materials: Materials. A list of recipe, material and amount, to join to the table.
        steps: Steps. A list of recipe and operation, in the order of processing.
        families: Number of families. Default: as many as the recipes show.
        settings: Controller settings. Columns of controller settings or outcomes. Each family gets one value of each.
        tolerance: Tolerance. COLUMN=VALUE: find the families that best keep new recipes within VALUE of their setting.
        material_master: Material master. A list of material, same_as and class, to join synonyms and classes.
        label: Today's families. The column that holds them, to be compared with those found.
        like: Recipes like this one. List the recipes nearest to it, with their differences.
        ignore: Columns to ignore. A column or material to leave out. A * stands for any text.
        type: Column types. COLUMN=TYPE, where TYPE is numeric, binary, nominal, ordinal or levels such as
            low<mid<high.
        amounts: Amount columns. A column that holds the amount of a material, to be compared as a share. A * stands
            for any text.
        blanks: Blanks among numbers. Whether they are zero or missing. Default: zero among amounts, else missing.
        recipes_in: Recipes are in. Whether each recipe is a row or a column. Default: found.
        campaign: Campaign. A list of recipes to put in order.
        changeovers: Changeover costs. One-way costs: from, to and cost, between recipes, families or the values of a
            column.
        unlisted: Unlisted changeovers. The cost of a changeover that is not listed, or never.
        after: Recipe before. The recipe that runs before the campaign.
        save: Keep the model. Save the families to this file.
        model: Saved model. Place the recipes in the families of this saved file.
        method: Method. A mixture with relevant columns for each family, or the paper's subspace search.
        neighbours: Neighbours. For subspace: how many most similar base clusters are kept (k).
        density: Density. For subspace: the share of a family that a base cluster must cover.
        seed: Seed. The same seed gives the same result.
    """
    if model is not None:
        _refuse_beside(
            "model", families=families, settings=settings, tolerance=tolerance, type=type, save=save
        )
    if families is not None:
        _refuse_beside("families", tolerance=tolerance)
    known = None if model is None else Model.load(model)
    book = read_book(table, materials, steps, recipes_in)
    choices = Choices(
        pairs(type, "type"),
        names(ignore),
        names(amounts),
        names(settings),
        pairs(tolerance, "tolerance"),
        label,
        blanks,
        read_master(material_master),
    )
    with progress(_("Reading {file}", file=book.sheet.origin.file)):
        recipes = as_known_table(book, known.expected, choices) if known else as_table(book, choices)
    tolerances = choices.tolerances(recipes.settings.features)
    request = read_request(recipes, campaign, changeovers, after, unlisted)
    wanted = None if like is None else recipes.position(like, "like")
    finish_reading()

    if known:
        findings = place(recipes, known)
    else:
        features, values = recipes.compared.features, recipes.compared.values
        grouping = group(
            features, values, method=method, count=families, seed=seed, neighbours=neighbours, density=density
        )
        keep = not tolerances and (families is not None or method == "subspace")
        findings = fit(recipes, grouping, tolerances, keep=keep, seed=seed)
        if families and (found := len(findings.model.overview)) < families:
            note(
                _(
                    "These recipes give only {found} of the {wanted} families asked for.",
                    found=found,
                    wanted=families,
                )
            )

    order = plan_campaign(recipes, findings.family_names, request, seed) if request else None
    if save is not None:
        findings.model.save(save)
    return as_result(findings, order, wanted, None if known else method)


def _refuse_beside(option: str, **others: object) -> None:
    for other, value in others.items():
        if value:
            message = _("{first} cannot go with {second}.", first=flag(other), second=flag(option))
            raise InputError(message, option=other)
