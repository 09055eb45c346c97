"""No worker outlives its job or its parent."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

import faults
import support
from irlens.workers.exits import exit_cause

RUNAWAY = f"""
import signal, sys, irlens
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
trace = irlens.load({support.CYCLE!r}, {support.CYCLE_PIPELINE!r})
print("started", flush=True)
try:
    trace.findings
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.readline()
    print(*[f.kind for f in trace.findings], len(trace), flush=True)
"""


OUTLIVES_ITS_WORKER = f"""
import irlens
trace = irlens.load({support.CYCLE!r}, {support.CYCLE_PIPELINE!r})
print("started", flush=True)
(found,) = trace.findings
print(f"{{found.kind}}: {{found.message}}")
print(irlens.load({support.CYCLE!r}, "cse").final.name)
"""


@contextlib.contextmanager
def start(script):
    """In a process of its own, whose workers no other test has used."""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "started\n"
            yield process
        finally:
            process.kill()


def busy_worker(process):
    """The worker whose compiler has been at the endless pass for a while, and that compiler."""
    deadline = time.monotonic() + 50
    while time.monotonic() < deadline:
        with contextlib.suppress(psutil.NoSuchProcess):
            for worker in psutil.Process(process.pid).children():
                for compiler in worker.children():
                    if compiler.cpu_times().user > 0.3:
                        return worker, compiler
        time.sleep(0.05)
    pytest.fail("No compiler became busy.")


@pytest.fixture
def runaway():
    with start(RUNAWAY) as process:
        busy_worker(process)
        yield process, psutil.Process(process.pid).children(recursive=True)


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


WITHOUT_LINUX = """
import fcntl, os, pathlib, resource
del fcntl.F_SETSIG, fcntl.F_SETPIPE_SZ, os.sched_getaffinity
resource.setrlimit(resource.RLIMIT_NOFILE, (16, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
def read_text(path, *more, read=pathlib.Path.read_text, **options):
    return read(pathlib.Path(str(path).replace("/proc/", "/no-proc/")), *more, **options)
pathlib.Path.read_text = read_text
"""

AT_THE_MEMORY_LIMIT = f"""
import os, irlens
from irlens.workers import parallel
print(parallel.width() == os.cpu_count(), irlens.load({str(support.TAN)!r}).findings[0].kind)
os.environ["IRLENS_MEMORY_MB"] = "1"
print(irlens.load({support.CYCLE!r}, {support.CYCLE_PIPELINE!r}).findings[0].message)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the other tests take these paths")
def test_without_the_calls_that_only_linux_has(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_LINUX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with start(RUNAWAY) as process:
        worker, _ = busy_worker(process)
        assert "sh" in [child.name() for child in worker.children()]
        workers = psutil.Process(process.pid).children(recursive=True)
    assert_gone(workers)
    found, stopped = support.python("-c", AT_THE_MEMORY_LIMIT).stdout.splitlines()
    assert found == "True missing-derivative"
    assert "1 MB" in stopped


def test_a_worker_killed_from_outside_is_reported_and_the_next_call_works():
    with start(OUTLIVES_ITS_WORKER) as process:
        worker, compiler = busy_worker(process)
        worker.kill()
        found, final = process.communicate()[0].splitlines()
    assert found.startswith("crash: ")
    assert "killed from outside" in found
    assert final == "cse"
    assert_gone([compiler])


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
    printed = support.python("-c", script).stdout
    assert printed.startswith("usage: irlens")
    assert printed.endswith("\n[]\n")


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


@pytest.mark.slow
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


NO_ROOM = """
import sys, tempfile, irlens
if sys.argv[3] == "warm":
    irlens.load(sys.argv[1], "cse").findings  # another run, since the same would be remembered
tempfile.tempdir = sys.argv[2]
try:
    print(irlens.load(sys.argv[1]).findings)
except irlens.EngineError as error:
    print("EngineError:", error)
tempfile.tempdir = None
print(irlens.load(sys.argv[1]).findings[0].kind)
"""


@pytest.mark.parametrize(
    ("workers", "cause"), [("cold", "Could not start a worker"), ("warm", "temporary folder")]
)
def test_no_room_for_temporary_files(workers, cause, tmp_path):
    done = support.python("-c", NO_ROOM, support.TAN, tmp_path / "gone", workers)
    error, afterwards = done.stdout.splitlines()
    assert error.startswith("EngineError:")
    assert cause in error
    assert str(tmp_path / "gone") in error
    assert afterwards == "missing-derivative"


def test_a_child_forked_during_a_trace_finishes_it():
    script = f"""
import os, signal, irlens
trace = irlens.load({str(support.EXAMPLES / "kernel-scale.mlir")!r}, "raise")
assert trace.state.run.outcome is None, "the fork has to come while the passes run"
if child := os.fork():
    os.waitpid(child, 0)
else:
    signal.alarm(120)
print(len(trace), hash(trace.final.text), flush=True)
os._exit(0)
"""
    done = support.python("-c", script)
    in_child, in_parent = done.stdout.splitlines()
    assert in_child == in_parent


def test_a_signal_with_no_name_is_given_by_its_number():
    assert [exit_cause(code) for code in (3, -9, -40)] == ["exit status 3", "SIGKILL", "signal 40"]
