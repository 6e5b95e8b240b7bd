import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pooledu import backends, cli
from pooledu.ops.plan import plan_cache
from tests.pretend_gpu import install

# Seeded, so that a failure repeats. No deadline, because a first call may compile.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A job in the background ignores Ctrl-C, and so would the tests that press it, for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure():
    """For the hundreds of Pythons that the tests start. Each core has a test of its own to run."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_collection_finish():
    """Compiling makes millions of objects that last, and each full collection would visit all."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(params=backends.NAMES)
def backend(request):
    if request.param == "numba":
        request.getfixturevalue("kernels")
    return request.param


@pytest.fixture
def kernels(request, monkeypatch, fresh_plans):
    """An unrolled window takes seconds to compile, so a test gets only one, unless it asks."""
    if getattr(request, "param", "few") == "few":
        monkeypatch.setattr("pooledu.backends.simd.dispatch.UNROLLED", {(1, 3, 3)})


@pytest.fixture
def fresh_plans():
    """The test starts with no plan, and leaves none that was made under its patches."""
    plan_cache.cache_clear()
    yield
    plan_cache.cache_clear()


@pytest.fixture
def pretend_gpu(monkeypatch, fresh_plans):
    return install(monkeypatch)


@pytest.fixture
def command(capsys):
    """Run `python -m pooledu` with these arguments, but in this process, which is quicker."""

    def run(*args):
        status = cli.main(list(map(str, args)))
        return subprocess.CompletedProcess(args, status, *capsys.readouterr())

    return run


@pytest.fixture
def python():
    """Run a fresh interpreter with these arguments and extra environment variables."""

    def run(*args, **env):
        return subprocess.run(
            [sys.executable, *args],
            env={**os.environ, **env},
            cwd=Path(__file__).parents[1],
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run
