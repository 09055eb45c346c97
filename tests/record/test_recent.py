"""A remembered run never stands in for one that would end otherwise."""

import jax.numpy as jnp

import irlens
import support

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
