import os
import subprocess
import sys
from pathlib import Path

import pytest

import support

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def engines(tmp_path_factory):
    """A folder with Enzyme 0.0.15, which reads the spelling of Reactant 0.2.280."""
    folder = tmp_path_factory.mktemp("engines")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IRLENS_ENGINE_DIR", str(folder))
        assert support.command("engine", "install", "0.0.15").returncode == 0
    return folder


@pytest.fixture(scope="session")
def julia_command(tmp_path_factory, request):
    """Julia, with the stand-ins for Reactant and Enzyme, and the environment to start it in."""
    found = support.julia()
    package = support.command("julia").stdout.strip()
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "JULIA_LOAD_PATH": os.pathsep.join([str(HERE / "stand_in"), package, "@stdlib"]),
        "JULIA_DEPOT_PATH": f"{tmp_path_factory.mktemp('depot')}{os.pathsep}",
        "STAND_IN_PYTHON": sys.executable,
        "STAND_IN_ENGINES": str(request.getfixturevalue("engines")),
        "BROWSER": "true",
    }
    # Most of the time would go into compiling code that runs once.
    return [found, "--startup-file=no", "--optimize=0"], environment


@pytest.fixture
def julia(julia_command, tmp_path):
    """Run Julia in the test's folder, and give what it prints."""
    command, environment = julia_command

    def run(*words, **variables):
        done = subprocess.run(
            [*command, *map(str, words)],
            env=environment | variables,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
