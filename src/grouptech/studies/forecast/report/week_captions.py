"""How people see the lists to work from, the scenarios, the remedies, the scorecard and the quotes."""

from grouptech.core.messages import _
from grouptech.report import Label


def week_labels() -> dict[str, Label]:
    return _lists() | _changes() | _scores() | _quotes()


def _lists() -> dict[str, Label]:
    outlooks = {
        "recoverable": _("can be saved"),
        "overdue": _("overdue"),
        "lost": _("lost"),
        "on time": _("on time"),
    }
    changes = {
        "new": _("new"),
        "now late": _("now late"),
        "now on time": _("now on time"),
        "later": _("later"),
        "sooner": _("sooner"),
    }
    shown = {
        "customer": Label(_("Customer")),
        "value": Label(_("Order value"), "whole"),
        "days_late": Label(_("Days late")),
        "outlook": Label(_("Outlook"), words=outlooks),
        "change": Label(_("Since last time"), words=changes),
    }
    about = _(
        "An order can be saved if it would be in time without queueing. A lost one would be late even so."
    )
    return {
        "work_list": Label(_("Orders to work on"), about=about),
        **shown,
        **{f"orders.{name}": label._replace(technical=True) for name, label in shown.items()},
        "orders.reasons": Label(_("Why"), technical=True),
        "work_list.machine": Label(_("Now at"), technical=True),
        "erp_finish": Label(_("ERP's finish"), technical=True),
        "previous_finish": Label(_("Previous forecast"), technical=True),
        "slip_days": Label(_("Days slipped"), technical=True),
        "dispatch": Label(
            _("Dispatch list"),
            about=_("Each machine's jobs of the next seven days, in the turn that the forecast expects."),
        ),
        "turn": Label(_("Turn")),
        "quantity": Label(_("Quantity")),
        "hours": Label(_("Work (h)"), "hundredths"),
        "dispatch.start": Label(_("Likely start")),
        "dispatch.part": Label(_("Part"), technical=True),
        "dispatch.quantity": Label(_("Quantity"), technical=True),
        "load": Label(
            _("Load and capacity"),
            about=_(
                "The open orders' work, in the last week in which it can begin. Orders still to come are not counted."
            ),
        ),
        "week": Label(_("Week of")),
        "load.load_hours": Label(_("Load (h)"), "whole"),
        "capacity_hours": Label(_("Capacity (h)"), "whole"),
        "share": Label(_("Load"), "percent"),
    }


def _changes() -> dict[str, Label]:
    measures = {
        "late_saved": Label(_("Late orders saved")),
        "value_saved": Label(_("Value saved from being late"), "whole"),
        "days_gained": Label(_("Days gained, all orders")),
    }
    ends = {"_low": _("at least"), "_high": _("at most")}
    ranges = {
        name + end: label._replace(title=_("{title}, {end}", title=label.title, end=words), technical=True)
        for name, label in measures.items()
        for end, words in ends.items()
    }
    copied = {
        "action": _("Action"),
        "order": _("Order"),
        "resource": _("Machine"),
        "start": _("Start"),
        "end": _("End"),
    }
    remedies = {"name": Label(_("Remedy")), "late_orders": Label(_("Likely to be late"), technical=True)}
    remedies |= {name: Label(title, technical=True) for name, title in copied.items()}
    # The what-if table reads these words back, in every language.
    actions = {
        "expedite": _("expedite"),
        "hold": _("hold"),
        "overtime": _("overtime"),
        "add-machine": _("add a machine"),
    }
    remedies["action"] = remedies["action"]._replace(words=actions)
    return {
        "scenarios": Label(
            _("Scenarios"),
            about=_(
                "Late orders saved adds up the changes in all chances. "
                "An order is rescued or made late if its chance crosses 50%."
            ),
        ),
        "name": Label(_("Scenario")),
        **measures,
        **ranges,
        "rescued": Label(_("Rescued")),
        "made_late": Label(_("Made late")),
        "days_lost": Label(_("Days that other orders lose")),
        "changes": Label(_("Changes")),
        "stopped": Label(_("Cancelled or held"), technical=True),
        "moved_orders": Label(_("Orders that move")),
        "effect": Label(_("Effect"), words={"rescued": _("rescued"), "made late": _("made late")}),
        "moved_orders.due": Label(_("Due"), technical=True),
        "finish_before": Label(_("Finish as it is")),
        "finish_after": Label(_("Finish with the change")),
        "moved_orders.days_gained": Label(_("Days gained")),
        **{f"moved_orders.days_gained{end}": Label(words.capitalize()) for end, words in ends.items()},
        "chance_before": Label(_("Chance of being late as it is"), "percent", technical=True),
        "chance_after": Label(_("Chance with the change"), "percent", technical=True),
        "remedies": Label(_("Remedies"), about=_("Each row is one action, taken alone.")),
        "remedy_set": Label(
            _("The best remedies together"), about=_("Each row's figures are for it and all rows above it.")
        ),
        **{
            f"{table}.{name}": label
            for table in ("remedies", "remedy_set")
            for name, label in remedies.items()
        },
    }


def _scores() -> dict[str, Label]:
    kinds = {
        "forecast": _("Forecast finish"),
        "latest": _("Latest"),
        "erp": _("ERP's finish"),
        "due": _("Due date"),
    }
    about = _(
        "A date is judged once it has passed or its order has finished. "
        "Of the dates that have passed, half of the forecast finishes should be kept, and 9 in 10 of the latest."
    )
    return {
        "scorecard": Label(_("How the previous dates held"), about=about),
        "dates": Label(_("Dates"), words=kinds),
        "judged": Label(_("Judged")),
        "kept": Label(_("Kept"), "percent"),
        "passed": Label(_("Dates passed"), technical=True),
        "kept_of_passed": Label(_("Kept, of those passed"), "percent"),
        "bias_days": Label(_("Finished later by (days)"), "hundredths"),
        "error_days": Label(_("Mean error (days)"), "hundredths"),
        "missed_lates": Label(_("Late without warning")),
        "false_alarms": Label(_("False alarms")),
        "still_open": Label(_("Passed, and still open")),
        "misses": Label(
            _("Dates that were missed"),
            about=_("With the place at which each order has waited longest since."),
        ),
        "actual": Label(_("Actual finish")),
        "days_off": Label(_("Missed by (days)"), "hundredths"),
        "unforeseen": Label(_("Late without warning")),
        "waited_at": Label(_("Waited at")),
        "waited_days": Label(_("Days waited"), "hundredths"),
    }


def _quotes() -> dict[str, Label]:
    about = _("The latest release keeps the wanted date 8 times in 10. It is blank if none does.")
    return {
        "quotes": Label(_("The dates to quote"), about=about),
        "unquoted": Label(_("Enquiries without a date")),
        "unquoted.reason": Label(_("Why")),
        "enquiry": Label(_("Enquiry")),
        "quotes.part": Label(_("Part"), technical=True),
        "quotes.quantity": Label(_("Quantity"), technical=True),
        "date_50": Label(_("Kept 50 in 100")),
        "date_80": Label(_("Kept 80 in 100")),
        "date_95": Label(_("Kept 95 in 100")),
        "wanted": Label(_("Wanted")),
        "on_time_chance": Label(_("Chance of the wanted date"), "percent", technical=True),
        "latest_release": Label(_("Latest release")),
        "displaced": Label(_("Orders made late"), technical=True),
        "quotes.days_lost": Label(_("Days that other orders lose"), technical=True),
        "work_hours": Label(_("Work (h)"), technical=True),
        "displaced_orders": Label(_("Orders made late")),
        "enquiries": Label(_("Enquiries")),
        "wanted_dates_missed": Label(_("Wanted dates that are not safe")),
        "displacing_enquiries": Label(_("Would make other orders late")),
    }
