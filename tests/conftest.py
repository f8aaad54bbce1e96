import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
os.environ["PYTHONPATH"] = str(ROOT)  # Commands and worker processes import this checkout, and its tests' tasks.


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = Path(os.environ.get("DASKNET_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set DASKNET_DATA")
    return folder


@pytest.fixture(scope="session")
def command():
    """Run `dasknet` in its own process and check its exit status."""

    def run(*words, status=0):
        done = subprocess.run([sys.executable, "-m", "dasknet", *map(str, words)], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def scheduler():
    """The address of a Dask cluster of two worker processes."""
    import dask
    from distributed import LocalCluster

    # Idle workers that watch themselves would take a tenth of a core for the rest of the tests.
    idle = {"worker.profile.enabled": False, "admin.tick.interval": "1s", "admin.system-monitor.interval": "10s"}
    with dask.config.set({f"distributed.{name}": value for name, value in idle.items()}):
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster:
        yield cluster.scheduler_address
