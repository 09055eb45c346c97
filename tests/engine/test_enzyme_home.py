"""Releases in irlens's own folder. No test here needs the network."""

import importlib.util
import os
import signal
import subprocess
import sys

import psutil
import pytest

import support
from irlens.engine import enzyme_home
from workers.test_workers import assert_gone

PIP = """
import os, pathlib, sys, tempfile, time
target = pathlib.Path(sys.argv[sys.argv.index("--target") + 1])
(target / "enzyme_ad").mkdir(parents=True)
(target / "enzyme_ad" / "__init__.py").touch()
tempfile.mkdtemp(prefix="pip-target-")
if fifo := os.environ.get("PID_TO"):
    pathlib.Path(fifo).write_text(str(os.getpid()))
    time.sleep(600)
"""

INSTALL = """
import signal, sys, irlens.cli.main
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
signal.signal(signal.SIGHUP, signal.SIG_DFL)
sys.exit(irlens.cli.main.main(["engine", "install", "0.0.1"]))
"""


def test_the_newest_release_is_used_and_a_whole_environment_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    (tmp_path / "current" / "bin").mkdir(parents=True)
    (tmp_path / "current" / "bin" / "python").touch()
    sites = tmp_path / sys.implementation.cache_tag
    (sites / "0.0.15").mkdir(parents=True)
    assert (enzyme_home.site(), enzyme_home.site("0.0.15")) == (None, str(sites / "0.0.15"))
    for release in ("0.0.100", "0.0.16"):
        (sites / release).mkdir()
    assert enzyme_home.site() == str(sites / "0.0.100")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_an_install_that_is_ended_leaves_no_pip_and_no_files(name, tmp_path, monkeypatch):
    (tmp_path / "pip.py").write_text(PIP)
    (temporary := tmp_path / "tmp").mkdir()
    os.mkfifo(fifo := tmp_path / "pid")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path))
    sites, number = tmp_path / sys.implementation.cache_tag, signal.Signals[name]
    command = [sys.executable, "-c", INSTALL]
    with subprocess.Popen(command, env=os.environ | {"PID_TO": str(fifo)}) as install:
        pip = psutil.Process(int(fifo.read_text()))
        install.send_signal(number)
    assert install.returncode == (130 if name == "SIGINT" else -number)
    assert_gone([pip])
    if name == "SIGKILL":
        assert len(os.listdir(sites)) == 1
        assert "Loading enzyme-ad==0.0.1 failed" in support.python("-c", INSTALL).stderr
    assert os.listdir(sites) == os.listdir(temporary) == []
