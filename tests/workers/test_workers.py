"""No worker outlives its job or its parent."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest

import faults
import irlens
import support

RUNAWAY = f"""
import sys, time, irlens
trace = irlens.load({support.CYCLE!r}, {support.CYCLE_PIPELINE!r})
print("started", flush=True)
try:
    trace.findings
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.readline()
    print(*[f.kind for f in trace.findings], len(trace), flush=True)
"""


@pytest.fixture
def runaway():
    with subprocess.Popen(
        [sys.executable, "-c", RUNAWAY], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.5)
        workers = psutil.Process(process.pid).children(recursive=True)
        assert len(workers) >= 2
        yield process, workers
        process.kill()


def assert_gone(workers):
    deadline = time.monotonic() + 30
    while support.alive(workers) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert support.alive(workers) == []


def test_an_interrupt_stops_every_worker_and_is_not_taken_for_success(runaway):
    process, workers = runaway
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline() == "interrupted\n"
    assert_gone(workers)
    assert process.communicate("\n")[0] == "not-checked 2\n"


def test_workers_die_with_a_parent_that_is_killed(runaway):
    process, workers = runaway
    process.kill()
    assert_gone(workers)


def test_a_worker_killed_from_outside_is_reported_and_the_next_call_works():
    trace = irlens.load(support.CYCLE, support.CYCLE_PIPELINE)
    (worker,) = (
        p
        for p in psutil.Process().children()
        if "irlens.engine" in " ".join(p.cmdline()) and p.children()
    )
    os.kill(worker.pid, signal.SIGKILL)
    compiler = worker.children() if worker.is_running() else []
    (found,) = trace.findings
    assert found.kind == "crash"
    assert "killed from outside" in found.message
    assert_gone(compiler)
    assert irlens.load(support.CYCLE, "cse").final is not None


def test_reading_a_file_loads_no_native_compiler_in_the_callers_process():
    script = (
        f"import sys, irlens; t = irlens.load({str(support.TAN)!r}); t.findings; t[0].graph().svg;"
        "print([m for m in sys.modules if m.split('.')[0] in ('jax', 'jaxlib', 'enzyme_ad', 'wasmtime')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_importing_and_help_load_no_compiler():
    script = """
import contextlib, sys, irlens, irlens.cli.main
with contextlib.suppress(SystemExit):
    irlens.cli.main.main(["--help"])
print([m for m in sys.modules if m.split(".")[0] in ("jax", "jaxlib", "enzyme_ad", "numpy")])
"""
    assert support.python("-c", script).stdout.endswith("\n[]\n")


LEAKS = """
import gc, json, os, sys, tempfile, threading, psutil, irlens
texts = json.loads(sys.argv[1])
me = psutil.Process()
def state():
    gc.collect()
    workers = me.children(recursive=True)
    return [len(workers), me.num_fds(), threading.active_count(), len(os.listdir(tempfile.gettempdir())),
            sum(p.num_fds() for p in workers), sum(p.memory_info().rss for p in (me, *workers)) >> 20]
for number in range(220):
    trace = irlens.load(texts[number % len(texts)].replace("4x", f"{number + 5}x"))
    trace.findings, trace[-1].text
    if number % 10 == 0:
        trace.widget().close()
    if number in (19, 219):
        __import__("time").sleep(3)
        print(json.dumps(state()))
"""


def test_two_hundred_traces_leak_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    texts = [
        support.function("%s = stablehlo.sine %x"),
        support.TAN.read_text(),
        faults.TWO_TANGENTS,
    ]
    done = support.python("-c", LEAKS, json.dumps(texts))
    early, late = map(json.loads, done.stdout.splitlines())
    assert all(after <= before for before, after in zip(early[:-1], late[:-1], strict=True)), (
        early,
        late,
    )
    assert late[-1] - early[-1] < 30, "megabytes"
    assert list(tmp_path.iterdir()) == []


FULL = """
import resource, signal, sys, irlens
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
trace, most = irlens.load(sys.argv[1]), resource.RLIM_INFINITY
for limit in (100, most):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, most))
    for write in (trace.save, trace.save_html, trace.report):
        try:
            write(f"{sys.argv[2]}/{write.__name__}")
            print("written")
        except (irlens.InputError, irlens.EngineError) as error:
            print(error)
"""


def test_a_disk_that_takes_no_more_gives_a_clear_error_and_loses_nothing(tmp_path):
    (tmp_path / "save").write_text("earlier")
    done = support.python("-c", FULL, support.TAN, tmp_path)
    lines = done.stdout.splitlines()
    assert ["File too large" in line for line in lines[:3]] == [True] * 3, done.stderr
    assert lines[3:] == ["written"] * 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report", "save", "save_html"]


def test_no_room_for_temporary_files(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
        with pytest.raises(irlens.EngineError, match="temporary folder"):
            irlens.load(support.TAN).findings  # noqa: B018
    assert irlens.load(support.TAN).findings[0].kind == "missing-derivative"
