import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for kernels and commands: tests already use every core

collect_ignore = [] if find_spec("torch") else ["test_pytorch.py"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something went untested, and it fails."""
    report = yield
    if report.skipped and os.environ.get("MEMRL_FORBID_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden here: {report.longrepr}"
    return report
