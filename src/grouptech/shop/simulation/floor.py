"""What the engine is given: stations, crews and tasks, packed into record arrays."""

from collections.abc import Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grouptech.core.arrays import Floats, Ints
from grouptech.shop.model import Crew, Station
from grouptech.shop.working_hours import ALWAYS, Hours, joined, without

Records = NDArray[Any]
PLENTY = 2**40
_POOLS = ("ratios", "moves", "gaps")
_NOTHING = np.zeros(1)


class Tasks(NamedTuple):
    station: Ints
    hours: Floats
    """The run of the whole lot. If negative, the lead time of an outside station is drawn."""
    setup: Floats | float = 0.0
    family: Ints | int = -1
    """A setup is shorter after a task of the same family; -1 is like no other."""
    move: Floats | float = 0.0
    """The working hours that it takes to get here, besides those that are drawn."""
    batches: Ints | int = 1
    """The transfer batches in which the lot comes. With several, this task overlaps the one before."""


class Variation(NamedTuple):
    """What varies at one station. The engine draws from these samples."""

    ratios: Floats = np.ones(1)
    """Of actual to expected hours."""
    moves: Floats = _NOTHING
    gaps: Floats = _NOTHING
    detours: Ints = np.empty((0, 2), np.int64)
    """The (first, stop) rows of the extra tasks that may follow a visit, such as rework."""
    detour_chance: float = 0.0
    failure_rate: float = 0.0
    """Breakdowns for each hour of work. The task goes on after the repair."""
    repair: float = 0.0
    """The mean of the repairs' working hours, which are exponential."""


class Floor(NamedTuple):
    """A field `x` with a field `x_stop` is a range of rows in the array of that name."""

    stations: Records
    machines: Records
    """A row is some copies with the same hours. They share a memory of the last family that they ran."""
    crews: Records
    """After those given, each station without operators has a crew of its own that is never short."""
    members: Ints
    levels: Records
    """The `people` of a crew `until` a moment."""
    periods: Records
    samples: Floats
    detours: Ints
    stops: Records
    tasks: Records
    shortest_first: bool
    family_setup: float

    def without_queues(self) -> "Floor":
        """With a machine and an operator for every job, and no rework."""
        stations, machines, levels = self.stations.copy(), self.machines.copy(), self.levels.copy()
        stations["detour_chance"], levels["people"] = 0, PLENTY
        machines["copies"][machines["copies"] > 0] = PLENTY
        return self._replace(stations=stations, machines=machines, levels=levels)


def build_floor(
    stations: Sequence[Station],
    variations: Sequence[Variation],
    tasks: Tasks,
    extra: Tasks | None = None,
    *,
    crews: Sequence[Crew] = (),
    shortest_first: bool = False,
    family_setup: float = 1.0,
) -> Floor:
    """`extra` has the tasks of the detours. `family_setup` is the share of a setup that is left within a family."""
    served = {station for crew in crews for station in crew.stations}
    crews = [*crews, *(Crew("", [n], [(PLENTY, ALWAYS)]) for n in range(len(stations)) if n not in served)]
    crew_of = {station: number for number, crew in enumerate(crews) for station in crew.stations}
    crew = [crew_of[station] for station in range(len(stations))]
    levels = [_levels(each) for each in crews]
    rows = [staffed_machines(station, crews[number]) for station, number in zip(stations, crew, strict=True)]
    copies, hours = zip(*(row for some in rows for row in some), strict=True)
    calendars, period_ranges = _shared("periods", hours, [each.opens for each in hours])
    pools = [pool if len(pool) else _NOTHING for varied in variations for pool in varied[:3]]
    samples, pool_ranges = _shared("", pools, pools)
    detours = [varied.detours for varied in variations]
    stops = [(number, *stop) for number, station in enumerate(stations) for stop in station.stops]
    stopped, starts, ends = np.reshape(stops, (-1, 3)).T
    return Floor(
        stations=records(
            outside=[station.outside for station in stations],
            crew=crew,
            attended=[float(station.attended) for station in stations],
            **_ranges("machines", rows),
            **_ranges("detours", detours),
            **{name + end: at[n::3] for n, name in enumerate(_POOLS) for end, at in pool_ranges.items()},
            **{name: [float(getattr(v, name)) for v in variations] for name in Variation._fields[4:]},
        ),
        machines=records(
            copies=np.array(copies, np.int64),
            station=np.repeat(np.arange(len(rows)), list(map(len, rows))),
            **period_ranges,
        ),
        crews=records(**_ranges("members", [c.stations for c in crews]), **_ranges("levels", levels)),
        members=np.array([station for each in crews for station in each.stations], np.int64),
        levels=np.concatenate(levels),
        periods=records(
            opens=np.concatenate([each.opens for each in calendars]),
            closes=np.concatenate([np.append(each.closes[:-1], np.inf) for each in calendars]),
            before=np.concatenate([each.before for each in calendars]),
        ),
        samples=np.concatenate(samples).astype(float),
        detours=np.concatenate(detours) + len(tasks.station),
        stops=records(
            moment=np.concatenate([starts, ends]),
            station=np.tile(stopped, 2).astype(np.int64),
            change=np.repeat([-1, 1], len(stops)),
        ),
        tasks=_task_records([tasks] if extra is None else [tasks, extra]),
        shortest_first=shortest_first,
        family_setup=float(family_setup),
    )


def records(**columns: ArrayLike) -> Records:
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    layout = np.dtype([(name, array.dtype) for name, array in arrays.items()], align=True)
    table = np.empty(len(next(iter(arrays.values()))), layout)
    for name, array in arrays.items():
        table[name] = array
    return table


def _task_records(several: list[Tasks]) -> Records:
    return records(
        **{
            name: np.concatenate([np.broadcast_to(tasks[n], len(tasks.station)) for tasks in several]).astype(
                float if name in ("hours", "setup", "move") else np.int64
            )
            for n, name in enumerate(Tasks._fields)
        }
    )


def staffed_machines(station: Station, crew: Crew) -> list[tuple[int, Hours]]:
    """The (copies, hours) of a station, which works only while some operator of its crew is in."""
    rows = [(station.copies, station.hours), *station.others]
    shifts = [hours for people, hours in crew.shifts if people > 0]
    if any(hours is ALWAYS for hours in shifts):
        return rows
    nobody = without(ALWAYS.periods, joined(*(hours.periods for hours in shifts)))
    distinct = {id(hours): hours for _copies, hours in rows}
    staffed = {key: Hours(*without(hours.periods, nobody)) for key, hours in distinct.items()}
    return [(copies, staffed[id(hours)]) for copies, hours in rows]


def _levels(crew: Crew) -> Records:
    """While nobody is in, the crew's machines are closed: so that is no change, and cuts no task short."""
    if len(crew.shifts) == 1:
        return records(until=[np.inf], people=[crew.shifts[0][0]])
    edges = np.unique(np.concatenate([edge for _people, hours in crew.shifts for edge in hours.periods]))
    people = np.sum(
        [
            count
            * (np.searchsorted(hours.opens, edges, "right") - np.searchsorted(hours.closes, edges, "right"))
            for count, hours in crew.shifts
        ],
        axis=0,
    )
    ends, people = edges[1:][people[:-1] > 0], people[people > 0]
    last = np.flatnonzero(np.diff(people))
    return records(until=np.append(ends[last], np.inf), people=np.append(people[last], people[-1]))


def _shared(name: str, things: Sequence[Any], rows: Sequence[Sized]) -> tuple[list[Any], dict[str, Ints]]:
    """The distinct objects among `things`, and the range of each thing's rows once those are joined."""
    _ids, first, which = np.unique([id(thing) for thing in things], return_index=True, return_inverse=True)
    ranges = _ranges(name, [rows[n] for n in first])
    return [things[n] for n in first], {field: at[which] for field, at in ranges.items()}


def _ranges(name: str, lists: Sequence[Sized]) -> dict[str, Ints]:
    bounds = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return {name: bounds[:-1], f"{name}_stop": bounds[1:]}
