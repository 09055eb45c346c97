"""Ops outside StableHLO are a fault only in a module that is on its way to XLA."""

import irlens
import support

SCALAR = """\
func.func private @f(%x: f32) -> f32 {
  %y = math.exp %x : f32
  return %y : f32
}
func.func @main(%x: f32, %seed: f32) -> f32 {
  %g = enzyme.autodiff @f(%x, %seed) <{activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>]}> : (f32, f32) -> f32
  return %g : f32
}
"""


def test_plain_arith_is_no_error():
    for pipeline in (None, "enzyme,canonicalize,remove-unnecessary-enzyme-ops"):
        assert {f.severity for f in irlens.load(SCALAR, pipeline).findings} == {"note"}


def test_notes_of_one_cause_are_one():
    lines = [f"%v{n + 1} = arith.addf %v{n}, %y" for n in range(50)]
    (note,) = irlens.load(support.function(*lines, arguments=("v0", "y")), "cse").findings
    assert note.source == "<text>:2" and "50 like it" in note.in_full


def test_a_kernel_opened_without_raise_suggests_it():
    (found,) = irlens.load(support.EXAMPLES / "kernel-scale.mlir", "all").findings
    assert found.op == "enzymexla.kernel_call" and found.severity != "error"
    assert "--pipeline raise" in found.in_full


def test_a_loop_with_no_fixed_trip_count_is_refused_at_the_loop():
    import jax
    import jax.numpy as jnp

    def iterate(x, n):
        return jax.lax.fori_loop(0, n, lambda _, v: jnp.sin(v), x).sum()

    with jax.enable_x64(True):
        trace = irlens.trace(iterate, jnp.ones(3), 4, ad="reverse")
    (found,) = trace.findings
    assert (found.kind, found.op) == ("not-compilable", "stablehlo.while")
    assert found.source == support.line_of(iterate, "fori_loop")
    blamed = trace.bisect(found)
    assert (blamed.pass_name, blamed.op) == ("enzyme", "stablehlo.while")
