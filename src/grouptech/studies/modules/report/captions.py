"""What people read for each table, column and metric of the modules study."""

from grouptech.core.messages import _
from grouptech.fuzzy import INDICES
from grouptech.report import Label


def labels(components: list[str]) -> dict[str, Label]:
    return {
        # A component may be named like one of our columns.
        **{f"matrix.{name}": Label(name) for name in components if name not in ("component", "module")},
        "tables.matrix": Label(
            _("Sorted matrix"), about=_("The row receives from the column."), technical=True
        ),
        "tables.modules": Label(
            _("Modules"), about=_("The main component has the most interaction inside its module.")
        ),
        "tables.components": Label(
            _("Components"),
            about=_("Edit the modules in this sheet, and score the result with --current."),
            technical=True,
        ),
        "tables.interfaces": Label(
            _("Interfaces"), about=_("What must be agreed between modules, strongest first.")
        ),
        "tables.interface_links": Label(
            _("Interface links"),
            about=_("Every pair of components that interact across a boundary."),
            technical=True,
        ),
        "tables.conflicts": Label(_("Conflicts"), about=_("Harmful interactions that stay inside a module.")),
        "tables.memberships": Label(
            _("Fit in each module"), about=_("A component's shares sum to 100%."), technical=True
        ),
        "module": Label(_("Module")),
        "submodule": Label(_("Submodule")),
        "size": Label(_("Components")),
        "core": Label(_("Main component")),
        "elements": Label(_("Members")),
        "cohesion": Label(_("Interaction kept inside"), "percent"),
        "component": Label(_("Component")),
        "bus": Label(_("Serves the whole product")),
        "membership": Label(_("Fit"), "percent"),
        "borderline": Label(_("Borderline")),
        "runner_up": Label(_("Next best")),
        "runner_up_membership": Label(_("Fit there"), "percent"),
        "module_a": Label(_("Between")),
        "module_b": Label(_("And")),
        "component_a": Label(_("Its component")),
        "component_b": Label(_("Linked to")),
        "links": Label(_("Links")),
        "strength": Label(_("Strength")),
        "strongest": Label(_("Strongest links")),
        "kinds": Label(_("Kinds")),
        "standardise.module": Label(_("Module"), technical=True),
        "metrics.modules": Label(_("Modules")),
        "metrics.components": Label(_("Components")),
        "metrics.buses": Label(
            _("Serving the whole product"),
            about=_("Components that serve the whole product, and are in no module."),
        ),
        "metrics.interfaces": Label(_("Interfaces"), about=_("Pairs of modules that interact.")),
        "metrics.borderline": Label(
            _("Borderline components"), about=_("They would fit another module nearly as well.")
        ),
        "inside_share": Label(
            _("Inside modules"), "percent", _("The share of all interaction that stays inside a module.")
        ),
        "between_share": Label(_("Between modules"), "percent"),
        "bus_share": Label(_("With those that serve the whole product"), "percent"),
        "largest_module": Label(_("Largest module")),
        "coordination_cost": Label(
            _("Coordination cost"),
            about=_(
                "Each interaction times the size of its module, or of the whole product if it crosses a boundary."
            ),
        ),
        "modularity": Label(
            _("Modularity"),
            "hundredths",
            about=_("0 is what chance gives; above 0.3 there are clear modules."),
            technical=True,
        ),
        "optimal": Label(_("Proved best")),
        "method": Label(_("Method"), words={"search": _("search"), "frog-leap": _("frog leaping")}),
        "objective": Label(
            _("Objective"),
            words={
                "thebeau": _("coordination cost"),
                "modularity": _("modularity"),
                "validity": _("Chen-Linkens index"),
            },
        ),
        **{str(name): Label(_(index.title)) for name, index in INDICES.items()},
        "level_value": Label(_("Level value H(u)")),
        "within_class_distance": Label(_("Within-class distance")),
        "between_class_distance": Label(_("Between-class distance")),
        **_family_labels(),
        **_today_labels(),
    }


def _family_labels() -> dict[str, Label]:
    statuses = {"common": _("common"), "variant": _("variant"), "unique": _("unique")}
    actions = {
        "one_variant": _("use one variant"),
        "one_variant_if_strong_enough": _("use one variant, if the cheaper will do"),
        "check": _("ask why it varies"),
        "does_not_pay": _("does not pay"),
    }
    kinds = {"common": _("common"), "driven": _("needed"), "unexplained": _("unexplained")}
    roles = {"core": _("common core"), "variant": _("variant"), "option": _("option")}
    return {
        "tables.family": Label(
            _("Modules in the family"),
            about=_(
                "All products share the common core, each has one of the variants, and only some have the options."
            ),
        ),
        "tables.standardise": Label(
            _("What to standardise"),
            about=_(
                "Variety that none of the given attributes explains, best first. The variant with the most volume is kept."
            ),
        ),
        "tables.variety": Label(
            _("Why components vary"),
            about=_("Needed variety follows a product attribute more closely than chance would."),
        ),
        "tables.variant_list": Label(
            _("Variants"),
            about=_("Which products each variant serves. A duplicate serves the same as another."),
        ),
        "variant": Label(_("Variant")),
        "serves": Label(_("Serves")),
        "duplicate_of": Label(_("May duplicate")),
        "volume_share": Label(_("Share of volume"), "percent"),
        "unit_cost": Label(_("Unit cost")),
        "varies_with": Label(_("Varies with"), about=_("Both may follow an attribute that was not given.")),
        "differs_in": Label(
            _("Differ in"), about=_("Ratings that an attribute which was not given may call for.")
        ),
        "or_keep": Label(_("Or keep the cheapest")),
        "drop": Label(_("Variants to drop")),
        "tables.freeze": Label(
            _("Interfaces to freeze"),
            about=_("Fix these first, so that a component can change without a change to its neighbour."),
        ),
        "tables.parts": Label(
            _("Part numbers"),
            about=_("Correct the components in this sheet, and give it back with --parts."),
            technical=True,
        ),
        "part": Label(_("Part number")),
        "description": Label(_("Description")),
        "kind": Label(_("Variety"), words=kinds),
        "driver": Label(_("Follows")),
        "second_driver": Label(_("And also")),
        "could_be": Label(
            _("May follow"), about=_("It fits, but with so few products that could be chance.")
        ),
        "role": Label(_("Role"), words=roles),
        "common_core": Label(_("Common core")),
        "variants": Label(_("Variants")),
        "options": Label(_("Optional components")),
        "linked_to": Label(_("Linked to")),
        "to_platform": Label(_("That is in the platform")),
        "parts_removed": Label(_("Part numbers removed")),
        "standardise.saving": Label(_("Saving a year")),
        "extra_cost": Label(_("Dearer parts a year")),
        "break_even": Label(_("Pays above"), about=_("The yearly cost of a part number at which it pays.")),
        "tables.versions": Label(
            _("Versions"), about=_("Which version of each module each product uses."), technical=True
        ),
        "status": Label(_("Status"), words=statuses),
        "platform": Label(_("Platform")),
        "commonality": Label(_("Commonality"), "percent"),
        "products": Label(_("Products")),
        "product": Label(_("Product")),
        "versions": Label(_("Versions")),
        "version": Label(_("Version")),
        "action": Label(_("Action"), words=actions),
        "keep_variant": Label(_("Variant to keep")),
        "to_change": Label(_("Products to change")),
        "volume_affected": Label(_("Volume affected"), "percent"),
        "platform_modules": Label(_("Modules in the platform")),
        "platform_components": Label(_("Components in the platform")),
        "platform_volume_share": Label(
            _("Built from the platform"),
            "percent",
            _("The platform's share of all components built, by volume."),
        ),
        "degree_of_commonality": Label(
            _("Degree of commonality (DCI)"), about=_("How many products use a part, on average.")
        ),
        "total_constant_commonality": Label(_("Total constant commonality (TCCI)"), "percent"),
        "commonality_index": Label(_("Commonality index (CI)"), "percent"),
        "product_line_commonality": Label(_("Product line commonality (PCI)"), "percent"),
    }


def without_attributes() -> dict[str, Label]:
    unknown = _("The products may need this variety: without --attributes that cannot be told.")
    return {
        "tables.standardise": Label(_("Variety to check"), about=unknown),
        "tables.variety": Label(_("Which components vary"), about=unknown),
    }


def _today_labels() -> dict[str, Label]:
    return {
        "tables.comparison": Label(_("Today against the proposal")),
        "tables.changes": Label(_("Merges and splits")),
        "change": Label(_("Change"), words={"merge": _("merge"), "split": _("split")}),
        "changes.today": Label(_("Today's modules")),
        "proposed": Label(_("Proposed modules")),
        "tables.moves": Label(_("Components that move")),
        "tables.quick_wins": Label(
            _("Quick wins"),
            about=_("Single moves between today's modules. Each saving holds for that move alone."),
        ),
        "architecture": Label(_("Architecture"), words={"today": _("today"), "proposed": _("proposed")}),
        "comparison.modules": Label(_("Modules")),
        "comparison.interfaces": Label(_("Interfaces")),
        "today": Label(_("Today in")),
        "move_to": Label(_("Move to")),
        "saving": Label(_("Cost saved"), "percent"),
        "current_coordination_cost": Label(_("Coordination cost today")),
        "current_inside_share": Label(_("Inside modules today"), "percent"),
        "cost_saved": Label(_("Cost saved against today"), "percent"),
    }
