"""The decision in words: what to do, why, what it hangs on, and what was only assumed."""

from grouptech.core.messages import _, listing, ngettext, sentences
from grouptech.report import Decision, KeyFigure
from grouptech.studies.business_case.assumptions import ITEMS
from grouptech.studies.business_case.case import Case
from grouptech.studies.business_case.methods.projects import NOTHING, PILOT, SOME, WHOLE, Project
from grouptech.studies.business_case.report.tables import obstacle


def advice(project: Project) -> str:
    if project.kind == NOTHING:
        return _("Do not convert.")
    if project.kind == PILOT:
        return _("Build {cell} alone.", cell=project.label)
    if project.kind == SOME:
        return _("Convert in part: build {cells}, and leave the rest.", cells=project.label)
    return _("Convert: build all {count:g} cells.", count=project.changes.cells)


def reason(case: Case) -> str:
    if not case.subject:
        return _("The routings form no cell that is worth building, so there is nothing to invest in.")
    if (full := case.projects[0].outcome.overloaded) and not case.projects[case.subject].changes.allowed:
        return _(
            "Today's shop already overloads {names}, so no saving can be relied on. Check the hours, the times and "
            "the demand, or add a machine, and ask again.",
            names=listing(full),
        )
    warning = ngettext(
        "This rests on {count} assumed figure.",
        "This rests on {count} assumed figures.",
        len(assumed_figures(case)),
    )
    estimates = ngettext(
        "It uses {count} estimate of yours.", "It uses {count} estimates of yours.", len(_estimates(case))
    )
    others = [n for n in case.options[1:] if n != case.subject]
    return sentences(
        _verdict(case, case.subject),
        *(_rival(case, n) for n in others),
        warning if assumed_figures(case) else "",
        estimates if _estimates(case) else "",
        _open_question(case),
    )


def _open_question(case: Case) -> str:
    for key in case.open_figures[:1]:
        item = _(ITEMS[key].title)
        if key in case.assumptions.estimated:
            return _('It could go the other way: firm up your estimate of "{item}".', item=item)
        return _('It could go the other way: give your own figure for "{item}".', item=item)
    return ""


def _named(case: Case, number: int) -> str:
    project = case.projects[number]
    if project.kind == PILOT:
        return _("{cell} alone", cell=project.label)
    if project.kind == SOME:
        return _("The partial conversion ({cells})", cells=project.label)
    return _("The whole conversion")


def _verdict(case: Case, number: int) -> str:
    money, values, years = case.assumptions.money, case.assumptions.values, case.payback(number)
    facts = {
        "option": _named(case, number),
        "investment": money(case.amount("investment", number)),
        "saving": money(case.amount("annual_saving", number)),
        "npv": money(case.amount("npv", number)),
        "payback": years,
        "years": values["years"],
    }
    if not case.projects[number].changes.allowed:
        return _rival(case, number)
    if years is None:
        return _("{option} costs {investment} and saves no cash, so it never pays back.", **facts)
    first = _(
        "{option} costs {investment} and saves {saving} a year: a payback of {payback:,.1f} years, "
        "and a net present value of {npv} over {years:g} years.",
        **facts,
    )
    return sentences(first, _too_slow(case, number))


def _too_slow(case: Case, number: int) -> str:
    if case.amount("npv", number) > 0 and not case.amount("qualifies", number):
        return _(
            "That misses your limit of {years:g} years on the payback.",
            years=case.assumptions.values["max_payback"],
        )
    return ""


def _rival(case: Case, number: int) -> str:
    option = _named(case, number)
    if cause := obstacle(case.projects[number]):
        return _("{option} is ruled out: {cause}.", option=option, cause=cause)
    npv = case.assumptions.money(case.amount("npv", number))
    return sentences(_("{option} would be worth {npv}.", option=option, npv=npv), _too_slow(case, number))


def hinge(case: Case) -> str:
    if not case.subject:
        return ""
    if not case.switches:
        return _("No single figure of the assumptions changes the answer.")
    switch, assumptions = case.switches[0], case.assumptions
    kinds = {
        NOTHING: _("doing nothing"),
        SOME: _("a partial conversion ({cells})", cells=case.projects[switch.instead].label),
        WHOLE: _("the whole conversion"),
    }
    facts = {
        "item": _(ITEMS[switch.key].title),
        "now": assumptions.spoken(switch.key),
        "source": _(assumptions.source(switch.key)),
        "value": assumptions.spoken(switch.key, switch.value),
        "instead": kinds.get(case.projects[switch.instead].kind) or _named(case, switch.instead),
    }
    if switch.value > assumptions.values[switch.key]:
        first = _(
            'The answer hangs on "{item}", now {now} ({source}): above {value}, {instead} is best.', **facts
        )
    else:
        first = _(
            'The answer hangs on "{item}", now {now} ({source}): below {value}, {instead} is best.', **facts
        )
    if not (case.recommended and switch.instead and switch.key in case.thresholds):
        return first
    value = assumptions.spoken(switch.key, case.thresholds[switch.key].value)
    return sentences(
        first, _("{option} stops paying at {value}.", option=_named(case, case.subject), value=value)
    )


def _passengers(case: Case) -> str:
    """A whole that pays can hide cells that do not."""
    pilots = case.ranked(PILOT)
    losing = [case.projects[n].cells[0] for n in pilots if case.amount("npv", n) < 0]
    if case.projects[case.recommended].kind != WHOLE or not 0 < len(losing) < len(pilots):
        return ""
    return _(
        "These would not pay alone, so build them last: {cells}.",
        cells=listing(losing),
    )


def _figure(case: Case, key: str) -> str:
    return f"{_(ITEMS[key].title)} = {case.assumptions.spoken(key)}"


def _estimates(case: Case) -> list[str]:
    return [_figure(case, key) for key in case.rests_on if key in case.assumptions.estimated]


def assumed_figures(case: Case) -> list[str]:
    figures = [_figure(case, key) for key in case.rests_on if key not in case.assumptions.estimated]
    if case.plant.setups_assumed and any(case.projects[n].changes.setup_hours for n in case.options):
        figures.append(
            f"{_('Setup saved within a family')} = {case.plant.model.assumptions.setup_saving:.0%}"
        )
    if case.amount("carrying", case.subject) and case.plant.overlaps_assumed:
        figures.append(f"{_('Transfer batch')} = {_('a container')}")
    return figures


def assumed(case: Case) -> str:
    ours, theirs = "; ".join(assumed_figures(case)), "; ".join(_estimates(case))
    return sentences(
        ours and _("Assumed, not from your data: {figures}.", figures=ours),
        theirs and _("Your own estimates: {figures}.", figures=theirs),
    )


def uncounted(case: Case) -> str:
    """The gains that are real, but that nobody has said will be cash."""
    changes, values = case.projects[case.subject].changes, case.assumptions.values
    hours = case.amount("hours_freed", case.subject) * (1 - values["cash_share"])
    priced_trips = values["trip_cost"] or values["km_cost"] or values["trip_minutes"]
    gains = {
        _("{count:,.0f} hours a year"): hours,
        _("{count:,.0f} trips a year"): changes.trips * (not priced_trips),
        _("{count:,.0f} m² of floor"): changes.floor
        * (1 - values["floor_share"] * bool(values["floor_rate"])),
    }
    found = [text.format(count=count) for text, count in gains.items() if count >= 1]
    return _("Freed, but not counted as cash: {gains}.", gains=listing(found)) if found else ""


def gaps(case: Case) -> list[str]:
    """What could not be measured."""
    project = case.projects[case.subject]
    today = project.today
    change = project.outcome.change_from(today)
    found = {
        _(
            "Today's shop is overloaded ({names}), so its queues have no steady size and no stock is counted.",
            names=listing(today.overloaded),
        ): bool(today.overloaded),
        _(
            "Without today's positions, every machine of a cell is taken to move, and no kilometres or floor are counted."
        ): case.subject and not project.travel_known and not project.no_room,
        _("Without lot sizes or pieces to a container, no trips or kilometres are counted."): case.subject
        and case.plant.shop.trip_unit == "pieces",
        _("Without pieces to a container, each lot is one trip, however large."): case.subject
        and case.plant.shop.trip_unit == "lots",
        _("Moves are taken to need no time. If lots wait to be moved, add --move-hours."): case.subject
        and not case.plant.model.assumptions.move_hours,
        _("The change in lead time is within the simulation's chance, so no stock is counted."): case.subject
        and abs(change.mean) <= change.half,
    }
    return [sentence for sentence, holds in found.items() if holds]


def decision(case: Case) -> Decision:
    money, number, values = case.assumptions.money, case.subject, case.assumptions.values
    years, project, today = case.payback(number), case.projects[number], case.projects[number].today
    terms = _(
        "over {years:g} years at {rate}", years=values["years"], rate=case.assumptions.spoken("discount_rate")
    )

    def figure(title: str, value: str, beside: str, *lines: str) -> KeyFigure:
        keys = {key for line in lines for key in case.assumed_in(line, [number])}
        mark = _("partly estimated") if keys <= case.assumptions.estimated else _("partly assumed")
        return KeyFigure(title, value, listing(filter(None, [beside, mark if keys else ""])))

    investment, saving, npv = (
        money(case.amount(line, number)) for line in ("investment", "annual_saving", "npv")
    )
    payback = _("never") if years is None else _("{years:,.1f} years", years=years)
    figures = [
        figure(_("Investment"), investment, _named(case, number), "investment"),
        figure(_("Saving a year"), saving, _("cash, before tax"), "annual_saving"),
        figure(_("Payback"), payback, "", "investment", "annual_saving"),
        figure(_("Net present value"), npv, terms, "npv"),
    ]
    change, lead_time = project.outcome.change_from(today), ""
    if number and abs(change.mean) > change.half:
        lead_time = _(
            "Simulated, the mean lead time goes from {before:.1f} to {after:.1f} days, "
            "and the busiest machine is {load:.0%} loaded.",
            before=today.lead_time.mean / 24,
            after=project.outcome.lead_time.mean / 24,
            load=project.outcome.peak_load,
        )
    floor = "" if case.plant.site is None else case.plant.site.doubts
    trust = [hinge(case), assumed(case), floor, _passengers(case), uncounted(case), lead_time, *gaps(case)]
    return Decision(
        advice(case.projects[case.recommended]),
        figures if number else [],
        [sentence for sentence in trust if sentence],
    )
