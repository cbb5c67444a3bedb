"""The modules study."""

from dataclasses import replace
from typing import Annotated, Literal, Unpack

from annotated_types import Interval

from grouptech.algorithms.partition import Constraints
from grouptech.core.errors import InputError
from grouptech.core.messages import _, as_typed, flag
from grouptech.core.options import MAIN, Count, Names, Pairs, Seconds, Seed, Shared, names
from grouptech.core.running import progress
from grouptech.core.study import study
from grouptech.studies.modules.inputs.attributes import ATTRIBUTES, read_attributes
from grouptech.studies.modules.inputs.current import CURRENT, read_current
from grouptech.studies.modules.inputs.dsm import Dsm, Negative, factors_by_name
from grouptech.studies.modules.inputs.interactions import INTERACTIONS, read_interactions
from grouptech.studies.modules.inputs.parts import PARTS, read_parts
from grouptech.studies.modules.inputs.product_columns import PRODUCTS
from grouptech.studies.modules.inputs.products import read_products
from grouptech.studies.modules.methods.buses import choose_buses
from grouptech.studies.modules.methods.family import Family
from grouptech.studies.modules.methods.frog_leap import leap_to_modules
from grouptech.studies.modules.methods.membership import Memberships
from grouptech.studies.modules.methods.proposal import Proposal
from grouptech.studies.modules.methods.search import Search
from grouptech.studies.modules.methods.today import Today
from grouptech.studies.modules.report.summary import summarise
from grouptech.studies.modules.result import ModulePlan
from grouptech.tables import TableSource, finish_reading


@study
def find_modules(
    matrix: Annotated[TableSource, INTERACTIONS],
    *,
    products: Annotated[TableSource | None, PRODUCTS] = None,
    attributes: Annotated[TableSource | None, ATTRIBUTES] = None,
    current: Annotated[TableSource | None, CURRENT] = None,
    parts: Annotated[TableSource | None, PARTS] = None,
    part_cost: Annotated[float | None, Interval(ge=0, le=1e12), MAIN] = None,
    modules: Annotated[Count | None, MAIN] = None,
    max_size: Annotated[Count | None, MAIN] = None,
    bus: Annotated[Names, MAIN] = "auto",
    together: Names = (),
    apart: Names = (),
    levels: Annotated[int, Interval(ge=1, le=6)] = 1,
    weight: Pairs = (),
    negative: Negative = "apart",
    platform_share: Annotated[float, Interval(gt=0.5, le=1)] = 0.7,
    method: Literal["search", "frog-leap"] = "search",
    objective: Literal["thebeau", "modularity", "validity"] | None = None,
    importance: Pairs = (),
    time_limit: Seconds | None = None,
    seed: Seed = 0,
    **_shared: Unpack[Shared],
) -> ModulePlan:
    """Which components form modules, and which modules the product platform?

    Args:
        matrix: Interactions. How components interact: a square matrix (DSM), or rows of source, target, kind and weight.
        products: Products. The products' bills of materials, or rows of product, component, variant and volume.
        attributes: Product attributes. What sets the products apart, such as size: product, and any other columns.
        current: Today's grouping. The architecture of today, to compare with: component and module, or an indented bill.
        parts: Components of part numbers. The component that each part number stands for: part and component.
        part_cost: Cost of a part number. What it costs a year to keep one part number.
        modules: Number of modules. The number of modules. Default: the number with the lowest cost.
        max_size: Largest module. The most components in a module.
        bus: Shared components. Components that serve the whole product and join no module: auto, none, or their
            names.
        together: Keep together. Components that must share a module, separated by commas.
        apart: Keep apart. Components that must all be in different modules, separated by commas.
        levels: Levels. How deep to look for modules within modules.
        weight: Weight. How much a kind of interaction counts, as KIND=NUMBER. Default: 1 for each.
        negative: Negative entries. Whether a negative entry pushes its components apart, is ignored, or attracts
            them.
        platform_share: Platform share. How much of the family must use a component's main variant for the platform.
        method: Method. The search for the lowest cost, or fuzzy c-means with frog leaping.
        objective: Objective. What to optimise. Default: Thebeau's coordination cost; for frog leaping, validity.
        importance: Importance. For frog leaping, the weight of a component's row, as NAME=NUMBER.
        time_limit: Time limit. Stop the search after this many seconds.
        seed: Seed. The same seed gives the same result.
    """
    avoid_slivers = objective is None
    objective = objective or ("thebeau" if method == "search" else "validity")
    if method == "search":
        _refuse(as_typed("--method frog-leap"), importance=importance, objective=objective == "validity")
    else:
        _refuse(
            as_typed("--method search"),
            max_size=max_size,
            together=together,
            apart=apart,
            time_limit=time_limit,
        )
    if products is None:
        _refuse(flag("products"), attributes=attributes is not None, part_cost=part_cost is not None)

    dsm = Dsm.weighed(read_interactions(matrix, "matrix"), weight, negative)
    listed = {} if parts is None else read_parts(parts, dsm.names)
    bills = None if products is None else read_products(products, dsm.names, listed)
    traits = None if bills is None or attributes is None else read_attributes(attributes, bills)
    bills = bills.with_volumes(traits.volumes) if bills and traits else bills
    todays_modules = None if current is None else read_current(current, dsm.names, listed)
    finish_reading()

    rules = Constraints.parse(
        dsm.names,
        together=names(together),
        apart=names(apart),
        count=modules,
        max_size=max_size,
        options={"count": "modules"},
    )
    search = Search(dsm, "modularity" if objective == "modularity" else "thebeau", rules, seed, avoid_slivers)

    with progress(_("Finding modules")):
        search = replace(search, buses=choose_buses(search, names(bus)))
        if method == "search":
            architecture, proved = search.run(time_limit=time_limit)
            leap, memberships = None, Memberships.from_pulls(architecture, search.goal)
        else:
            row_weights = factors_by_name(importance, dsm.names, "importance")
            leap = leap_to_modules(search, row_weights, by_objective=objective != "validity")
            architecture, memberships, proved = leap.architecture, leap.memberships, False
        proposal = Proposal(architecture, memberships, search.nest(architecture.labels, levels))

    family = None if bills is None else Family(bills, traits, proposal.placed, platform_share, part_cost)
    today = None if todays_modules is None else Today.of(todays_modules, search)
    plan = summarise(search, proposal, leap, family, today)
    plan.metrics |= {"method": method, "objective": objective, "optimal": proved}
    return plan


def _refuse(needed: str, **given: object) -> None:
    for option in (option for option, value in given.items() if value):
        message = _("{option}, as given, needs {needed}.", option=flag(option), needed=needed)
        raise InputError(message, option=option)
