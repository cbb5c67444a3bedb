"""What the replications of one setting show, with 95% intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from grouptech.core.arrays import Flags, Floats, Ints
from grouptech.shop.incidence import totals
from grouptech.shop.model import Crew
from grouptech.shop.simulation.floor import PLENTY, Floor
from grouptech.studies.simulate.inputs.shifts import either, open_share
from grouptech.studies.simulate.methods.replication import Details, Run, Sample, family_count
from grouptech.studies.simulate.methods.setting import Setting

_AT_CAPACITY = 0.995
"""Shown as 100%. Such a queue needs decades to settle, and its mean hangs on a digit that no routing has."""


class Estimate(NamedTuple):
    mean: float
    half: float
    """The half-width of the 95% interval."""

    @classmethod
    def of(cls, values: Floats) -> "Estimate":
        """From independent replications, by Student's t."""
        count = len(values)
        return cls(float(values.mean()), float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5))

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, self.half * factor)

    @property
    def low(self) -> float:
        return self.mean - self.half

    @property
    def high(self) -> float:
        return self.mean + self.half


def ratios(sums: Floats, counts: Floats) -> Floats:
    """A value for each replication, whose mean is the pooled ratio and whose spread is that ratio's (delta method)."""
    if not counts.any():
        return np.full(len(sums), np.nan)
    pooled = sums.sum() / counts.sum()
    return np.asarray(pooled + (sums - pooled * counts) / counts.mean())


@dataclass(frozen=True)
class Trial:
    """A setting at one level of demand.

    The queue of an overloaded station or crew has no mean. It is played without its limit, so that the other
    stations get their whole demand, and the parts that visit it get no lead time.
    """

    setting: Setting
    demand: float
    full_stations: Flags
    full_crews: Flags

    @classmethod
    def of(cls, setting: Setting, demand: float) -> "Trial":
        return cls(
            setting,
            demand,
            *(loads * demand >= _AT_CAPACITY for loads in (setting.loads, setting.crew_loads)),
        )

    @cached_property
    def stuck(self) -> Flags:
        """The stations that are overloaded, or whose crew is."""
        stuck = self.full_stations.copy()
        for number in np.flatnonzero(self.full_crews):
            stuck[list(self.setting.staffing.crews[number].stations)] = True
        return stuck

    @cached_property
    def blocked(self) -> Flags:
        setting = self.setting
        routes = setting.task_routes[np.append(self.stuck, False)[setting.tasks.station]]
        return totals(setting.route_parts[routes], setting.rates[routes], len(setting.families)) > 0

    @cached_property
    def floor(self) -> Floor:
        crews = [
            Crew(crew.name, crew.stations, [(PLENTY, hours) for people, hours in crew.shifts if people])
            if full
            else crew
            for crew, full in zip(self.setting.staffing.crews, self.full_crews, strict=True)
        ]
        return self.setting.floor(self.full_stations, crews)


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    run: Run
    samples: Sample
    details: Details
    settled: bool
    """The run was long enough for the queues to forget that they began empty."""

    @property
    def setting(self) -> Setting:
        return self.trial.setting

    @property
    def replications(self) -> int:
        return len(self.samples.lots)

    @cached_property
    def opened(self) -> float:
        """The share of the time in which the shop is open."""
        return open_share(either(self.setting.model.hours))

    @cached_property
    def part_rates(self) -> Floats:
        setting = self.setting
        return totals(setting.route_parts, setting.rates, len(setting.families)) * self.trial.demand

    def members(self, family: int | None) -> Flags:
        """The parts of a family, or all."""
        families = self.setting.families.clip(-1) % family_count(self.setting)
        return np.ones(len(families), bool) if family is None else np.asarray(families == family)

    def lead_times(self, family: int | None = None) -> Floats:
        """One for each replication."""
        columns = slice(None) if family is None else [family]
        values = ratios(self.samples.lead[:, columns].sum(axis=1), self.samples.lots[:, columns].sum(axis=1))
        return values * np.nan if self.trial.blocked[self.members(family)].any() else values

    def lead_time_of(self, family: int | None) -> Estimate:
        return Estimate.of(self.lead_times(family))

    def wip_of(self, family: int | None) -> Estimate:
        """In lots, by Little's law."""
        return self.lead_time_of(family).times(self.part_rates[self.members(family)].sum())

    def nine_in_ten(self, family: int | None) -> float:
        """The lead time that nine lots in ten keep."""
        kept = self.details.lead_times[
            slice(None) if family is None else self.details.lead_families == family
        ]
        return (
            float(np.quantile(kept, 0.9)) if len(kept) and np.isfinite(self.lead_times(family)[0]) else np.nan
        )

    def change_from(self, other: "Outcome", family: int | None = None) -> Estimate:
        """In lead time. The two must have been played together."""
        return Estimate.of(self.lead_times(family) - other.lead_times(family))

    @property
    def lead_time(self) -> Estimate:
        return self.lead_time_of(None)

    @property
    def wip(self) -> Estimate:
        return self.wip_of(None)

    @cached_property
    def part_lead_times(self) -> Floats:
        lots, lead = self.details.by_part[:2]
        return np.where(self.trial.blocked | (lots == 0), np.nan, lead / lots.clip(1))

    @property
    def pieces(self) -> Floats:
        """In progress, for each part."""
        lots = np.where(self.trial.blocked, np.nan, np.nan_to_num(self.part_lead_times) * self.part_rates)
        return lots * self.setting.lot_sizes

    @property
    def setup_hours(self) -> float:
        """In a period of the demand."""
        setting = self.setting
        stretched = setting.by_station(setting.setups * setting.rates[setting.task_routes])
        return (
            float(stretched @ setting.model.pace[setting.plan.stations.machine] * setting.model.period)
            * self.trial.demand
        )

    @cached_property
    def loads(self) -> list[Estimate]:
        """Of each station: what arithmetic gives, times the work played over the work expected."""
        work, expected = self.samples.work.T, self.samples.expected.T
        return [
            Estimate(load, 0)
            if self.trial.full_stations[n] or not expected[n].any()
            else Estimate.of(ratios(work[n], expected[n])).times(load)
            for n, load in enumerate(self.setting.loads * self.trial.demand)
        ]

    @property
    def peak_load(self) -> float:
        return max(load.mean for load in self.loads)

    def waits(self, stations: Flags | Ints) -> Floats:
        """For each replication, the mean wait of a lot at these stations."""
        waits = ratios(
            self.samples.wait[:, stations].sum(axis=1), self.samples.visits[:, stations].sum(axis=1)
        )
        return waits * np.nan if self.trial.stuck[stations].any() else waits

    @property
    def overloads(self) -> list[tuple[str, float]]:
        """The stations and crews that cannot keep up, the worst first, with their loads."""
        setting, trial = self.setting, self.trial
        names = [*setting.names, *(crew.name for crew in setting.staffing.crews)]
        loads = np.append(setting.loads, setting.crew_loads) * trial.demand
        full = np.flatnonzero(np.append(trial.full_stations, trial.full_crews))
        return [(names[n], float(loads[n])) for n in sorted(full, key=lambda n: -loads[n])]

    @property
    def overloaded(self) -> list[str]:
        return [name for name, _load in self.overloads]
