"""Checking a folder, here and on a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client, LocalCluster, get_task_stream

import faults
import hunting
import irlens
import support
from support import command, function


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as running, Client(running) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    for number in range(8):
        (tmp_path / f"tan-{number}-of-8.mlir").write_text("\n" * number + support.TAN.read_text())
        (tmp_path / f"fine-{number}-of-8.mlir").write_text(function("%s = stablehlo.sine %x"))
    (tmp_path / "abort.mlir").write_text(faults.TWO_TANGENTS)
    (tmp_path / "README").write_text("No IR here.")
    return tmp_path


def test_findings_of_one_cause_are_grouped(folder):
    done = command("check", folder)
    assert done.returncode == 1
    assert done.stdout.count("error[missing-derivative]") == done.stdout.count("error[crash]") == 1
    assert "8 like this" in done.stdout
    assert "9 errors in 17 files" in done.stdout


@pytest.mark.slow
def test_a_cluster_agrees_though_a_worker_is_killed(folder, cluster):
    here = json.loads(command("check", folder, "--json").stdout)
    assert list(map(len, here["groups"])) == [8, 1, 1]  # the last is the README
    pids = cluster.run(os.getpid)
    line = [
        sys.executable,
        "-m",
        "irlens",
        "check",
        folder,
        "--json",
        "--scheduler",
        cluster.scheduler.address,
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        while not (busy := [worker for worker, tasks in cluster.processing().items() if tasks]):
            assert process.poll() is None
            time.sleep(0.01)
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert json.loads(process.stdout.read()) == here


def test_probing_reducing_and_compiling_run_there_too(cluster):
    cluster.wait_for_workers(2)
    trace = irlens.load(support.TAN)
    with irlens.cluster(cluster.scheduler.address):
        assert (
            irlens.ops(["stablehlo.tan"], refresh=True)["stablehlo.tan"].reverse.verdict
            == "missing"
        )
        assert len(trace.reduce()[0].ops) == 6
        rows = irlens.bench(trace, variants=["Default"], seconds=0).rows
    assert rows[0].finding.kind == "missing-derivative"


@pytest.mark.slow
def test_a_hunt_runs_there_too(cluster, tmp_path):
    cluster.wait_for_workers(2)
    (tmp_path / "near.mlir").write_text(hunting.CROP_THEN_PAD)
    options = ["--from", tmp_path / "near.mlir", "--pipeline", support.patterns("pad_pad<1>")]
    with get_task_stream(cluster) as tasks:
        done = command(
            "hunt",
            "-o",
            tmp_path,
            "--seconds",
            1e-6,
            "--scheduler",
            cluster.scheduler.address,
            *options,
        )
    assert done.returncode == 1 and len(tasks.data) > 2
    assert "the script reproduced the fault" in (tmp_path / "pad_pad" / "issue.md").read_text()
