import os
import shutil
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from grouptech.cli import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which we may not ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data, which are not ours to ship")
    return folder


@pytest.fixture
def demo(tmp_path, tmp_path_factory, capsys):
    """Fills `tmp_path` with a study's demo, and gives what it printed. Each is run once, for all workers."""
    base = tmp_path_factory.getbasetemp()
    store = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def written(study, language="en"):
        kept = store / f"demo-{study}-{language}"
        if not kept.exists():
            folder = tmp_path_factory.mktemp("writing")
            with chdir(folder), pytest.MonkeyPatch.context() as patch:
                if language != "en":
                    # No guide quotes these figures, so a short simulation will do.
                    patch.setattr("grouptech.studies.simulate.methods.experiment._BUDGET", 2e6)
                assert run(["demo", study, "--folder", ".", "--lang", language]) == 0
            (folder / "printed.txt").write_text(capsys.readouterr().out, encoding="utf-8")
            # Another worker may have been quicker.
            with suppress(OSError):
                folder.rename(kept)
        shutil.copytree(kept, tmp_path, dirs_exist_ok=True)
        return (kept / "printed.txt").read_text(encoding="utf-8")

    return written


@pytest.fixture
def echoes():
    """Five hidden causes of `hours`, each seen through six sensors named cause_sensor, and ten idle sensors."""

    def build(rows=600, seed=0):
        rng = np.random.default_rng(seed)
        causes = rng.normal(size=(rows, 5))
        columns = {
            f"{name}_{sensor}": (-3) ** sensor * (cause + rng.normal(0, 0.02, rows)) + 10
            for sensor in range(6)
            for name, cause in zip("abcde", causes.T, strict=True)
        }
        columns |= {f"idle_{sensor}": rng.normal(size=rows) for sensor in range(10)}
        return pl.DataFrame(columns | {"hours": 50 + causes @ [8, -6, 5, 4, 3] + rng.normal(size=rows)})

    return build
