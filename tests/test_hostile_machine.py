"""The command on a machine with a full disk, a read-only install or no time zones."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="needs a limit on file size, which Windows lacks")

CASES = Path(__file__).parent / "cases"
KERNEL = """
from grouptech.core.kernels import kernel

@kernel(fastmath=True)
def scaled(x):
    return {factor} * x

print(scaled(21), sum(scaled.stats.cache_hits.values()))
"""


def python(*arguments, folder, room=None, stdout=subprocess.PIPE, **environment):
    """Run Python where no file can grow beyond `room` bytes."""
    limit = None if room is None else lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    return subprocess.run(
        [sys.executable, "-B", *map(str, arguments)],
        cwd=folder,
        env=os.environ | environment,
        preexec_fn=limit,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_a_kernel_runs_where_no_cache_can_be_kept(tmp_path):
    (tmp_path / "loop.py").write_text(KERNEL.format(factor=2))
    # A file where each folder would go stops root too.
    (blocked := tmp_path / "__pycache__").touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert python("loop.py", folder=tmp_path, **folders).stdout == "42 0\n"


def test_a_full_or_damaged_cache_only_costs_time(tmp_path):
    def output(**limit):
        return python("loop.py", folder=tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"), **limit).stdout

    (tmp_path / "loop.py").write_text(KERNEL.format(factor=2))
    assert output() == "42 0\n"
    # After an upgrade there is room for the new index, but not for the new code.
    (tmp_path / "loop.py").write_text(KERNEL.format(factor=10))
    assert (output(room=3000), output(), output()) == ("210 0\n", "210 0\n", "210 1\n")
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(b"")
    assert output() == "210 0\n"


@pytest.fixture
def baskets(tmp_path):
    lines = [f"{basket},item {basket % 7 + item}" for basket in range(70) for item in range(4)]
    (tmp_path / "in.csv").write_text("\n".join(["transaction,item", *lines]))
    return "-m", "grouptech", "mine", "in.csv"


@pytest.mark.parametrize("ending", ["xlsx", "csv", "html"])
def test_a_full_disk_gets_one_message_and_keeps_the_old_file(baskets, ending, tmp_path):
    (tmp_path / f"old.{ending}").write_text("yesterday")
    done = python(*baskets, "-o", f"old.{ending}", folder=tmp_path, room=512)
    (message,) = [line for line in done.stderr.splitlines() if not line.endswith("...")]
    assert done.returncode == 2
    assert message.startswith(f"old.{ending} cannot be written (File too large")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", f"old.{ending}"]
    assert (tmp_path / f"old.{ending}").read_text() == "yesterday"


def test_output_that_fills_the_disk_gets_one_message(baskets, tmp_path):
    with (tmp_path / "out.json").open("w") as file:
        done = python(*baskets, "--json", folder=tmp_path, room=512, stdout=file)
    assert done.returncode == 2
    assert done.stderr.endswith("File too large.\n")
    assert "Traceback" not in done.stderr


def test_time_zones_come_with_the_package(tmp_path):
    project = tomllib.loads((CASES.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert any(name.startswith("tzdata") and ";" not in name for name in project["dependencies"])
    command = "-m", "grouptech", "forecast", CASES / "reading" / "suspend.xes", "-o", "f.xlsx"
    assert python(*command, folder=tmp_path, PYTHONTZPATH="").returncode == 0
    assert (tmp_path / "f.xlsx").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux, which counts peak memory in kilobytes")
def test_a_sub_assembly_that_thousands_share_unfolds_within_2_gb(tmp_path):
    lines = [*(f"T{top},SUB,1" for top in range(2500)), *(f"SUB,P{part},1" for part in range(2000))]
    (tmp_path / "bills.csv").write_text("\n".join(["parent,part,quantity", *lines]))
    program = (
        "import grouptech, resource; added = grouptech.CaseLibrary('l.db').add('bills.csv');"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, added.headline)"
    )
    kilobytes, headline = python("-c", program, folder=tmp_path).stdout.split(" ", 1)
    assert "5,004,500 bill lines" in headline
    assert int(kilobytes) < 2_000_000
