"""The next-event loop of a job shop with one queue for each station.

All that happens at one moment is taken in before any machine chooses a job. A task's end is known as it starts.
Every draw is a hash of the seed, the job's key and the number of its visit, so that two scenarios share their
random numbers however their events fall.
"""

from typing import Any

import numpy as np

from grouptech.core.arrays import Ints
from grouptech.core.kernels import kernel
from grouptech.shop.simulation.floor import Floor
from grouptech.shop.simulation.jobs import Jobs
from grouptech.shop.simulation.state import State

_ARRIVE, _RUSH, _STOP, _FREE_BOTH, _FREE_MACHINE, _FREE_OPERATOR, _WAKE = range(7)
_RATIO, _MOVE, _GAP, _DETOUR, _WHICH_DETOUR, _FAILURES = range(6)
_RUSHED, _RESUMED = -1e300, -np.inf
# Nothing here allocates. Counting references to the arrays would take most of the time.
_step = kernel(
    _nrt=False, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
)


@kernel(_nrt=False, error_model="numpy")
def run(floor: Floor, jobs: Jobs, state: State, order: Ints) -> bool:
    """`order` sorts the jobs by their moments. False if the events or the visits ran out of room."""
    _prepare(floor, jobs, state)
    counts, released, time = state.run[0], 0, -np.inf
    while counts.unfinished > 0 and not counts.full:
        event = state.events[0].time if counts.events else np.inf
        release = jobs.moment[order[released]] if released < len(order) else np.inf
        if counts.due and min(event, release) > max(time, state.now):
            counts.due -= 1
            _dispatch(floor, jobs, state, state.due[counts.due], max(time, state.now))
        elif min(event, release) == np.inf:
            break
        elif release <= event:
            time, job = release, order[released]
            released += 1
            _send_on(floor, jobs, state, job, jobs.holds[job], time, -1, 0.0)
        else:
            time, code = event, _pop(state)
            _happen(floor, jobs, state, code & 7, code >> 3, time)
    return not counts.full


@_step
def _prepare(floor: Floor, jobs: Jobs, state: State) -> None:
    state.run[0].unfinished = len(state.finish)
    for number in range(len(floor.machines)):
        machine, given = state.machines[number], floor.machines[number]
        machine.free, machine.family, machine.period, machine.freed = given.copies, -1, given.periods, -np.inf
    for number in range(len(floor.crews)):
        crew = state.crews[number]
        crew.busy, crew.level, crew.due, crew.wake = 0, floor.crews[number].levels, 0, np.inf
    for number in range(len(floor.stops)):
        _push(state, floor.stops[number].moment, _STOP, number)
    for head in range(len(jobs.task), len(state.jobs)):
        state.jobs[head].ahead = state.jobs[head].behind = head
    for number in range(len(jobs.task)):
        job = state.jobs[number]
        job.next, job.detour, job.detour_stop, job.visit = jobs.task[number], 0, 0, 0
        job.ahead, job.frees, job.left = -1, -1, 0.0
        if jobs.rush_from[number] < np.inf:
            _push(state, jobs.rush_from[number], _RUSH, number)
        if jobs.holds[number] >= 0 and not floor.stations[jobs.holds[number]].outside:
            station = floor.stations[jobs.holds[number]]
            taken = station.machines + jobs.on[number]
            while state.machines[taken].free <= 0 and taken + 1 < station.machines_stop:
                taken += 1
            state.machines[taken].free -= 1
            manned = jobs.attended[number] > 0 and station.attended >= 1
            state.crews[station.crew].busy += manned
            _push(state, jobs.moment[number], _FREE_BOTH if manned else _FREE_MACHINE, taken)


@_step
def _happen(floor: Floor, jobs: Jobs, state: State, kind: int, which: int, time: float) -> None:
    if kind == _ARRIVE:
        job, task = state.jobs[which], floor.tasks[state.jobs[which].task]
        if job.frees >= 0:
            _free(floor, state, _FREE_BOTH, job.frees, time)
            job.frees = -1
        station, job.ready = floor.stations[task.station], time
        if _put_off(jobs, state, which, max(time, state.now)):
            return
        if station.outside:
            hours = _draw(floor, jobs, state, which, _MOVE, station.moves, station.moves_stop)
            end = _after(floor, state, station.machines, time, hours if task.hours < 0 else task.hours)
            _note(state, which, station.machines, time, end, 0.0, 0.0, 0.0)
            _send_on(floor, jobs, state, which, task.station, end, -1, 0.0)
            return
        _join_queue(floor, jobs, state, which, time)
        _alert(state, station.crew)
    elif kind == _RUSH:
        if state.jobs[which].ahead >= 0:
            _leave_queue(state, which)
            _join_queue(floor, jobs, state, which, time)
    elif kind == _STOP:
        station = floor.stations[floor.stops[which].station]
        state.machines[station.machines].free += floor.stops[which].change
        _alert(state, station.crew)
    elif kind == _WAKE:
        state.crews[which].wake = np.inf
        _alert(state, which)
    else:
        _free(floor, state, kind, which, time)


@_step
def _free(floor: Floor, state: State, kind: int, machine: int, time: float) -> None:
    crew = floor.stations[floor.machines[machine].station].crew
    state.crews[crew].busy -= kind != _FREE_MACHINE
    if kind != _FREE_OPERATOR:
        state.machines[machine].free += 1
        state.machines[machine].freed = time
    _alert(state, crew)


@_step
def _alert(state: State, number: int) -> None:
    if not state.crews[number].due:
        state.crews[number].due, state.due[state.run[0].due] = 1, number
        state.run[0].due += 1


@_step
def _dispatch(floor: Floor, jobs: Jobs, state: State, number: int, time: float) -> None:
    """Each free operator starts the first of the jobs that head a queue at a free, open machine."""
    crew, wake = state.crews[number], np.inf
    crew.due = 0
    while floor.levels[crew.level].until <= time:
        crew.level += 1
    while True:
        best, best_machine, startable = -1, -1, 0
        for member in range(floor.crews[number].members, floor.crews[number].members_stop):
            station, head = floor.stations[floor.members[member]], len(jobs.task) + floor.members[member]
            while state.jobs[head].behind != head and _put_off(jobs, state, state.jobs[head].behind, time):
                _leave_queue(state, state.jobs[head].behind)
            first = state.jobs[head].behind
            if first == head:
                continue
            job, chosen = state.jobs[first], -1
            for machine in range(station.machines, station.machines_stop):
                if state.machines[machine].free > 0:
                    period = _period(floor, state, machine, time)
                    if time >= floor.periods[period].closes:
                        wake = min(wake, floor.periods[period + 1].opens)
                    elif chosen < 0 or state.machines[machine].family == floor.tasks[job.task].family >= 0:
                        chosen = machine
            startable += 0 if chosen < 0 else 1 + (job.behind != head)
            if chosen >= 0 and (
                best < 0 or (job.order, job.ready) < (state.jobs[best].order, state.jobs[best].ready)
            ):
                best, best_machine = first, chosen
        if best < 0:
            break
        if crew.busy >= floor.levels[crew.level].people:
            wake = min(wake, floor.levels[crew.level].until)
            break
        _start(floor, jobs, state, best, best_machine, time, floor.levels[crew.level].until)
        if startable == 1:
            break
    if wake < crew.wake:
        crew.wake = wake
        _push(state, wake, _WAKE, number)


@_step
def _start(floor: Floor, jobs: Jobs, state: State, number: int, on: int, time: float, change: float) -> None:
    """A task that still needs its operator as the crew's size changes goes back to the head of its queue."""
    job, machine = state.jobs[number], state.machines[on]
    task = floor.tasks[job.task]
    station = floor.stations[task.station]
    _leave_queue(state, number)
    hours, labour, setup, running = job.left, job.labour, 0.0, 0.0
    if hours == 0:
        ratio = _ratio(floor, jobs, state, number)
        setup = ratio * task.setup * (floor.family_setup if machine.family == task.family >= 0 else 1.0)
        running, waited = ratio * task.hours, job.ready <= machine.freed
        hours = setup + running
        labour = setup + running * station.attended
        if station.failure_rate > 0:
            hours += _repairs(jobs, state, number, station, hours)
        if waited:
            hours += _draw(floor, jobs, state, number, _GAP, station.gaps, station.gaps_stop)
        if job.last_batch > time:
            wait = _worked(floor, state, on, job.last_batch) - _worked(floor, state, on, time)
            hours = max(hours, wait + task.move + running / task.batches)
        labour = hours if station.attended >= 1 else labour
    machine.free, machine.family = machine.free - 1, task.family
    state.crews[station.crew].busy += 1
    end = _after(floor, state, on, time, hours)
    relieved = end if labour >= hours else _after(floor, state, on, time, labour)
    done = hours
    if relieved > change + 1e-6:
        done = _worked(floor, state, on, change) - _worked(floor, state, on, time)
        end = relieved = change
    job.left, job.labour = hours - done, labour - done
    _note(state, number, on, time, end, done, setup, min(labour, done))
    if job.left > 0:
        _push(state, end, _ARRIVE, number)
        arrival = end
    else:
        arrival = _send_on(floor, jobs, state, number, task.station, end, on, running)
    if relieved < end:
        _push(state, relieved, _FREE_OPERATOR, on)
        _push(state, end, _FREE_MACHINE, on)
    elif arrival == end:
        job.frees = on
    else:
        _push(state, end, _FREE_BOTH, on)


@_step
def _send_on(
    floor: Floor,
    jobs: Jobs,
    state: State,
    number: int,
    left: int,
    time: float,
    on: int,
    run: float,
) -> float:
    """The job leaves the station `left` at `time`, where machine `on` ran it for `run` hours. Returns its arrival."""
    job = state.jobs[number]
    if left >= 0 and job.detour_stop == 0:
        station = floor.stations[left]
        if station.detour_chance > 0 and _chance(jobs, state, number, _DETOUR) < station.detour_chance:
            row = _row(jobs, state, number, _WHICH_DETOUR, station.detours, station.detours_stop)
            job.detour, job.detour_stop = floor.detours[row, 0], floor.detours[row, 1]
    job.visit, job.last_batch = job.visit + 1, -np.inf
    if job.detour < job.detour_stop:
        job.task, job.detour = job.detour, job.detour + 1
    elif job.next < jobs.stop[number]:
        job.task, job.next, job.detour_stop = job.next, job.next + 1, 0
    else:
        if number < len(state.finish):
            state.finish[number] = time
            state.run[0].unfinished -= 1
        return np.inf
    task = floor.tasks[job.task]
    station = floor.stations[task.station]
    if not station.outside:
        if task.batches > 1 and run > 0:
            # The lot goes ahead as early as lets the next machine run it without waiting for a batch.
            lead = min(run, task.hours * _ratio(floor, jobs, state, number)) * (1 - 1 / task.batches)
            job.last_batch, time = time, _moment(floor, state, on, _worked(floor, state, on, time) - lead)
        move = task.move + _draw(floor, jobs, state, number, _MOVE, station.moves, station.moves_stop)
        time = _after(floor, state, station.machines, time, move) if move > 0 else time
    _push(state, time, _ARRIVE, number)
    return time


@_step
def _put_off(jobs: Jobs, state: State, number: int, time: float) -> bool:
    """Whether the job is on hold. If so, it will come again afterwards."""
    if not jobs.held_from[number] <= time < jobs.held_until[number] or state.jobs[number].left > 0:
        return False
    if jobs.held_until[number] < np.inf:
        _push(state, jobs.held_until[number], _ARRIVE, number)
    else:
        state.run[0].unfinished -= number < len(state.finish)
    return True


@_step
def _note(
    state: State, number: int, on: int, start: float, end: float, work: float, setup: float, labour: float
) -> None:
    job, counts = state.jobs[number], state.run[0]
    if state.count_from <= number < len(state.finish):
        total = state.totals[job.task]
        total.visits += job.left == 0
        total.wait += start - job.ready
        total.work += work
        total.setup += setup
        total.labour += labour
    if counts.visits < len(state.visits) and number < len(state.finish):
        visit = state.visits[counts.visits]
        visit.job, visit.task, visit.machine = number, job.task, on
        visit.ready, visit.start, visit.end = job.ready, start, end
        counts.visits += 1
        counts.full |= counts.visits == len(state.visits)


@_step
def _join_queue(floor: Floor, jobs: Jobs, state: State, number: int, time: float) -> None:
    job, task = state.jobs[number], floor.tasks[state.jobs[number].task]
    job.order = task.hours if floor.shortest_first else jobs.rank[number]
    job.order = _RESUMED if job.left > 0 else _RUSHED if jobs.rush_from[number] <= time else job.order
    other = state.jobs[len(jobs.task) + task.station].ahead
    while other < len(jobs.task) and state.jobs[other].order > job.order:
        other = state.jobs[other].ahead
    job.ahead, job.behind = other, state.jobs[other].behind
    state.jobs[job.behind].ahead = state.jobs[other].behind = number


@_step
def _leave_queue(state: State, number: int) -> None:
    job = state.jobs[number]
    state.jobs[job.ahead].behind, state.jobs[job.behind].ahead = job.behind, job.ahead
    job.ahead = -1


@_step
def _push(state: State, time: float, kind: int, which: int) -> None:
    events, at, code = state.events, state.run[0].events, which << 3 | kind
    if at == len(events):
        state.run[0].full = 1
        return
    state.run[0].events += 1
    while at > 0 and _later(events[(at - 1) >> 1], time, code):
        events[at] = events[(at - 1) >> 1]
        at = (at - 1) >> 1
    events[at].time, events[at].code = time, code


@_step
def _pop(state: State) -> int:
    state.run[0].events -= 1
    events, size, at, code = state.events, state.run[0].events, 0, state.events[0].code
    while 2 * at + 1 < size:
        child = 2 * at + 1 + _later(events[2 * at + 1], events[2 * at + 2].time, events[2 * at + 2].code)
        if not _later(events[size], events[child].time, events[child].code):
            break
        events[at], at = events[child], child
    events[at] = events[size]
    return int(code)


@_step
def _later(event: Any, time: float, code: int) -> bool:
    return bool((event.time > time) | ((event.time == time) & (event.code > code)))


@_step
def _chance(jobs: Jobs, state: State, number: int, purpose: int) -> float:
    """Uniform in [0, 1), by SplitMix64's mixing function (Steele, Lea and Flood 2014)."""
    bits = np.uint64(state.seed)
    for word in (jobs.key[number], state.jobs[number].visit << 32 | purpose):
        bits = (bits + np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(state.seed)
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) / 2.0**53


@_step
def _row(jobs: Jobs, state: State, number: int, purpose: int, first: int, stop: int) -> int:
    return first if stop == first + 1 else first + int(_chance(jobs, state, number, purpose) * (stop - first))


@_step
def _draw(floor: Floor, jobs: Jobs, state: State, number: int, purpose: int, first: int, stop: int) -> float:
    return float(floor.samples[_row(jobs, state, number, purpose, first, stop)])


@_step
def _ratio(floor: Floor, jobs: Jobs, state: State, number: int) -> float:
    """A detour's hours are as they were seen."""
    station = floor.stations[floor.tasks[state.jobs[number].task].station]
    if state.jobs[number].detour_stop:
        return 1.0
    return _draw(floor, jobs, state, number, _RATIO, station.ratios, station.ratios_stop)


@_step
def _repairs(jobs: Jobs, state: State, number: int, station: Any, hours: float) -> float:
    lost, purpose = 0.0, _FAILURES
    while True:
        hours += np.log1p(-_chance(jobs, state, number, purpose)) / station.failure_rate
        if hours <= 0:
            return lost
        lost -= station.repair * np.log1p(-_chance(jobs, state, number, purpose + 1))
        purpose += 2


@_step
def _period(floor: Floor, state: State, machine: int, time: float) -> int:
    """The last period to open by then. It is near the one that was asked for before."""
    period = state.machines[machine].period
    while floor.periods[period].opens > time and period > floor.machines[machine].periods:
        period -= 1
    while floor.periods[period].closes <= time < np.inf and floor.periods[period + 1].opens <= time:
        period += 1
    state.machines[machine].period = period
    return int(period)


@_step
def _worked(floor: Floor, state: State, machine: int, time: float) -> float:
    """The reading of a clock that runs only while the machine is open."""
    period = floor.periods[_period(floor, state, machine, time)]
    return float(period.before + (min(time, period.closes) - period.opens))


@_step
def _moment(floor: Floor, state: State, machine: int, worked: float) -> float:
    """When that clock shows a reading. The end of a shift stays in that shift."""
    period, given = state.machines[machine].period, floor.machines[machine]
    while period > given.periods and floor.periods[period].before >= worked - 1e-7:
        period -= 1
    while period + 1 < given.periods_stop and floor.periods[period + 1].before < worked - 1e-7:
        period += 1
    return float(floor.periods[period].opens + (worked - floor.periods[period].before))


@_step
def _after(floor: Floor, state: State, machine: int, time: float, hours: float) -> float:
    """The moment at which a machine has worked `hours` from `time`."""
    if time + hours <= floor.periods[_period(floor, state, machine, time)].closes:
        return time + hours
    return max(time, _moment(floor, state, machine, _worked(floor, state, machine, time) + hours))
