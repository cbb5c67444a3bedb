"""What people read for each table, column and figure of a simulation."""

from grouptech.core.messages import _
from grouptech.report import Label
from grouptech.studies.simulate.methods.comparison import Comparison


def scenario_titles(found: Comparison) -> dict[str, str]:
    kinds = {"today": _("Today"), "plan": _("Plan"), "bare": _("Plan without gains")}
    return {
        each.name: kinds[each.kind] + ("" if each.demand == 1 else f" {each.demand - 1:+.0%}")
        for each in found.scenarios
    }


def labels(found: Comparison) -> dict[str, Label]:
    scenario = Label(_("Scenario"), words=scenario_titles(found))
    assumptions = {
        "setup_saving": _("Setup saved within a family"),
        "move_hours": _("Move between departments (h)"),
        "cell_move_hours": _("Move inside a cell (h)"),
        "transfer_batch": _("Transfer batch"),
        "arrival_cv": _("Spread of releases"),
        "run_cv": _("Spread of run times"),
        "repair_hours": _("Mean repair (h)"),
        "outside_days": _("Days outside"),
        "attended": _("Attended share"),
    }
    return {
        "lead_time_today_days": Label(_("Lead time today (days)"), "hundredths"),
        "lead_time_plan_days": Label(_("Lead time in the plan (days)"), "hundredths"),
        "lead_time_change": Label(_("Change in lead time"), "percent"),
        "wip_today": Label(_("Lots in progress today")),
        "wip_plan": Label(_("Lots in progress in the plan")),
        "log_error": Label(_("Simulated against logged"), "percent"),
        "tables.scenarios": Label(
            _("Scenarios"),
            about=_(
                "Days are calendar days, and ± is what chance could add or take away. A percentage is a change in demand. "
                "Without gains, the plan has today's setups, moves and whole lots."
            ),
        ),
        "tables.validation": Label(
            _("Check against the log"), about=_("Orders that began near either end of the log are left out.")
        ),
        "tables.overloaded": Label(
            _("Overloaded"),
            about=_(
                "Their queues grow without end. Below 100%, machines and operators wait too long for each other."
            ),
        ),
        "tables.families": Label(
            _("Families"),
            about=_("The parts of each cell, wherever they go. The operators are those of the cell."),
        ),
        "tables.families_by_demand": Label(_("Families at more and less demand"), technical=True),
        "tables.pools": Label(
            _("Split pools"),
            about=_(
                "Copies that share a queue cover for each other. Apart, one can idle while lots wait for another."
            ),
        ),
        "tables.machines": Label(_("Machines"), about=_("The load counts setups, runs and repairs.")),
        "tables.operators": Label(
            _("Operators"),
            about=_(
                "The fewest at a time with which lots stay at most 10% longer than with one at every machine. In a "
                "cell, each can work every machine; elsewhere, only one kind."
            ),
            technical=found.plan is not None,
        ),
        "tables.assumptions": Label(
            _("Assumptions"),
            about=_("No table gave these. They hold for today's shop and for the plan alike."),
        ),
        "tables.parts": Label(_("Parts"), about=_("The figures of a rare part are rough."), technical=True),
        "scenarios.name": scenario,
        "scenario": scenario,
        "name": Label(_("Name")),
        "demand": Label(_("Demand"), "percent", technical=True),
        "lead_time_days": Label(_("Lead time (days)"), "hundredths"),
        "lead_time_margin_days": Label(_("± days"), "hundredths"),
        "nine_in_ten_days": Label(_("9 lots in 10 within (days)"), "hundredths", technical=True),
        "lead_time_hours": Label(_("Lead time (h)"), technical=True),
        "lead_time_margin_hours": Label(_("± hours"), technical=True),
        "wip_lots": Label(_("Lots in progress"), "hundredths"),
        "wip_margin": Label(_("± lots"), "hundredths", technical=True),
        "wip_pieces": Label(_("Pieces in progress"), "whole", technical=True),
        "busiest": Label(_("Busiest machine")),
        "peak_load": Label(_("Its load"), "percent"),
        "peak_load_margin": Label(_("± load"), "percent", technical=True),
        "operators": Label(_("Operators needed")),
        "setup_hours": Label(_("Setup hours"), "whole", technical=True),
        "overloaded": Label(_("Overloaded"), technical=True),
        "replications": Label(_("Runs"), technical=True),
        "warm_up_days": Label(_("Warm-up (days)"), "whole", technical=True),
        "run_days": Label(_("Run length (days)"), "whole", technical=True),
        "operations": Label(_("Operations played"), technical=True),
        "family": Label(_("Family")),
        "orders": Label(_("Orders")),
        "logged_days": Label(_("Logged (days)"), "hundredths"),
        "logged_margin_days": Label(_("± days"), "hundredths"),
        "simulated_days": Label(_("Simulated (days)"), "hundredths"),
        "error": Label(_("Simulated against logged"), "percent"),
        "holds": Label(_("Reproduced")),
        "machine": Label(_("Machine")),
        "machines": Label(_("Machines")),
        "cell": Label(_("Cell")),
        "copies": Label(_("Copies")),
        "queues": Label(_("Queues in the plan")),
        "wait_today_hours": Label(_("Wait today (h)"), "hundredths"),
        "wait_plan_hours": Label(_("Wait in the plan (h)"), "hundredths"),
        "longer": Label(_("Longer")),
        "load": Label(_("Load"), "percent"),
        "load_margin": Label(_("± load"), "percent", technical=True),
        "wait_hours": Label(_("Wait (h)"), "hundredths"),
        "wait_margin": Label(_("± hours"), "hundredths"),
        "team": Label(_("Cell or machine")),
        "busy": Label(_("Operators at work, on average"), "hundredths"),
        "families.busy": Label(_("Operators at work, on average"), "hundredths", technical=True),
        "busy_margin": Label(_("± operators"), "hundredths", technical=True),
        "needed": Label(_("Operators needed")),
        "assumption": Label(_("Assumption"), words=assumptions),
        "value": Label(_("Value")),
        "part": Label(_("Part")),
        "lots": Label(_("Lots")),
        "today_days": Label(_("Lead time today (days)"), "hundredths"),
        "plan_days": Label(_("Lead time in the plan (days)"), "hundredths"),
    }
