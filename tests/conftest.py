import os
import shutil
import tempfile
from pathlib import Path

import pytest

from browser import lab

BROWSER_TESTS = Path(__file__).with_name("browser")
QUICK_BROWSER_TEST = "test_the_tour"


def pytest_configure(config):
    """One cache for the whole run, also for its kernels, and never the user's own."""
    if not hasattr(config, "workerinput"):
        os.environ["IRLENS_CACHE"] = folder = tempfile.mkdtemp(prefix="irlens-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(BROWSER_TESTS) and item.name != QUICK_BROWSER_TEST:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def browser():
    with lab.chromium() as running:
        yield running
