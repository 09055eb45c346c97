"""A remembered run never stands in for one that would end otherwise."""

import gc
import time
import weakref

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.record import recent
from irlens.workers.job import Job

UNUSED = "func.func private @unused() {\n  return\n}\n"


def test_a_rebuild_behind_a_wrapper_is_seen(tmp_path):
    wrapper, built = tmp_path / "opt", tmp_path / "built"
    wrapper.write_text(f'#!/bin/sh\nexec sh "{built}" "$@"\n')
    wrapper.chmod(0o755)

    def is_removed():
        return "@unused" not in irlens.load(UNUSED, "symbol-dce", engine=wrapper).final.text

    built.write_text(f'exec "{support.mlir_opt()}" "$@"\n')
    assert is_removed()
    built.write_text(f'sed "s/ private / /" | "{support.mlir_opt()}" "$@"\n')
    assert not is_removed()


def test_only_the_same_text_and_passes_are_remembered(monkeypatch):
    assert "@unused" not in irlens.load(UNUSED, "symbol-dce").final.text
    assert "@unused" in irlens.load(UNUSED, "cse").final.text
    assert "@unused" in irlens.load(UNUSED.replace("private ", ""), "symbol-dce").final.text
    monkeypatch.setattr("irlens.record.large_constants.record", None)
    assert "@unused" not in irlens.load(UNUSED, "symbol-dce").final.text


def test_a_run_that_is_made_again_asks_no_worker_for_its_lines_and_sweeps(monkeypatch):
    def read():
        trace = irlens.trace(lambda x: jnp.sin(x * x).sum(), jnp.ones(3), ad="reverse")
        return [(op.source, op.phase) for op in trace.after_ad.ops]

    seen = []
    for _ in range(2):
        seen.append(read())
        monkeypatch.setattr("irlens.engine.tools.read_table", None)
    assert seen[0] == seen[1] and "reverse" in {phase for _, phase in seen[1]}


@pytest.mark.parametrize("array", [np.array, jnp.array])
@pytest.mark.parametrize("verifies", [False, True])
def test_a_remembered_run_keeps_no_array_of_a_trace_that_is_gone(array, verifies, monkeypatch):
    def cell():
        x, scale = (array(np.linspace(0, 1, size, dtype="f")) for size in (5000, 1))
        trace = irlens.trace(lambda x: jnp.cos(x * scale).sum(), x, ad="reverse")
        assert trace.findings == [] and (not verifies or trace.verify() == [])
        held = [x, scale, *trace.state.run.program.arguments]
        return [op.source for op in trace.final.ops], list(map(weakref.ref, held))

    recent.forget()
    seen = []
    for _ in range(2):
        sources, arrays = cell()
        while Job.any_alive():
            time.sleep(0.01)
        gc.collect()
        assert [one() is None for one in arrays] == [True] * 3
        seen.append(sources)
        if not verifies:
            monkeypatch.setattr("irlens.record.large_constants.record", None)
            monkeypatch.setattr("irlens.engine.tools.read_table", None)
    assert seen[0] == seen[1] and any(seen[0])
