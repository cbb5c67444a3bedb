"""What every benchmark shares. A benchmark is a function that yields the rows of one table."""

import importlib
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


class Skip(Exception):
    """The benchmark cannot run here; the message says why."""


@dataclass
class Benchmark:
    name: str
    function: Callable
    slow: bool


BENCHMARKS: list[Benchmark] = []


def benchmark(function=None, *, slow=False):
    """Register a generator of rows, each a dict from column title to value.

    Its docstring is printed above the table: the first line is the heading, the rest is the method.
    """

    def register(function):
        module = function.__module__.rpartition(".")[2]
        BENCHMARKS.append(Benchmark(f"{module}.{function.__name__}", function, slow))
        return function

    return register(function) if function else register


def data(relative):
    """A path among the public data sets, which are not ours to ship."""
    if not (DATA / relative).exists():
        raise Skip(f"needs ../shared/data/{relative}")
    return DATA / relative


def peer(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Skip(f"needs {module}; see benchmarks/requirements.txt") from None


def timed(call, *, repeat=1, warm=False):
    """(value, best seconds). `warm` makes one untimed call first, for imports and compiling."""
    if warm:
        call()
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - start)
    return value, min(seconds)


def raced(*calls, repeat=3):
    """`timed` for programs that are compared: each gets one untimed call, then the same number of timed ones."""
    return [timed(call, repeat=repeat, warm=True) for call in calls]


def measured(command, **options):
    """(seconds, peak MB) of a command in its own process. `command` is a list, or Python source."""
    psutil = peer("psutil")
    arguments = (
        [sys.executable, "-c", command] if isinstance(command, str) else [str(word) for word in command]
    )
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    while process.poll() is None:
        try:
            peak = max(peak, process.memory_info().rss)
        except psutil.NoSuchProcess:
            break
        time.sleep(0.005)
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return time.perf_counter() - start, peak / 1e6


def grouptech_command(*words):
    return [sys.executable, "-m", "grouptech", *words]
