"""The results that the user expects."""

import json

import numpy as np
import pytest

import irlens
import support
from support import T

X = np.array([0.5, 1, 2, 3], np.float32)
ONES = np.ones(4, np.float32)
SINE = support.function("%a = stablehlo.sine %x", name="f", arguments=("x",))
ACCUMULATES = SINE + support.function(
    "%s = stablehlo.constant dense<1.0>",
    support.autodiff("%d", "f", seed="%s"),
    "%sum = stablehlo.add %d, %y",
)
# As Reactant passes a Duplicated argument: it is a result too, whose seed is its shadow.
DUPLICATED = f"""\
func.func private @f(%x: {T}) -> ({T}, {T}) {{
  %a = stablehlo.sine %x : {T}
  return %a, %x : {T}, {T}
}}
func.func @main(%x: {T}, %dx: {T}) -> {T} {{
  %s = stablehlo.constant dense<1.0> : {T}
  %d = "enzyme.autodiff"(%x, %s, %dx) <{{fn = @f, activity = [#enzyme.activity<enzyme_active>], ret_activity = [#enzyme.activity<enzyme_activenoneed>, #enzyme.activity<enzyme_activenoneed>]}}> : ({T}, {T}, {T}) -> {T}
  return %d : {T}
}}
"""
SUM = support.function("%a = stablehlo.add %x, %y")


def verify(trace, *args, expect):
    return trace.verify(*args, inputs=[args], expect=expect)


@pytest.mark.parametrize("text", [ACCUMULATES, DUPLICATED], ids=["added", "seeded"])
def test_an_old_shadow(text):
    trace = irlens.load(text)
    (found,) = verify(trace, X, ONES, expect=np.cos(X))
    assert (found.kind, found.pass_name, found.source) == (
        "wrong-gradient",
        None,
        "<text>:8" if text is ACCUMULATES else "<text>:7",
    )
    for words in ("no pass is guilty", "argument 0 is active", "seed of result 0 is 1", "shadow"):
        assert words in found.in_full
    assert "With zeros for the module's argument 1" in found.in_full
    verified = verify(trace, X, 0 * ONES, expect=np.cos(X))
    assert verified == [] and "the final stage against the expected results" in verified.covered


def test_no_search_or_repair_takes_it_for_the_compilers_fault(tmp_path):
    trace = irlens.load(SUM, "cse")
    (found,) = verify(trace, X, ONES, expect=X - 1)
    assert found.kind == "wrong-value" and "[1.5, 2, 3, 4] for [-0.5, 0, 1, 2]" in found.in_full
    assert trace.bisect().pass_name is None
    with pytest.raises(irlens.InputError, match="nothing to reduce"):
        trace.reduce()
    repair = trace.repair()
    assert (repair.verdict, repair.changes, repair.remaining) == ("fails", [], [found])
    assert trace.verified == [found]

    trace.save(tmp_path / "saved.irlens")
    saved = irlens.load(tmp_path / "saved.irlens")
    assert saved.repair().remaining == [found]
    for one in (trace, saved):
        assert verify(one, X, ONES, expect=X + 1) == [] and one.repair().verdict == "holds"


@pytest.mark.slow
def test_a_wrong_rule_is_not_acquitted():
    import jax.numpy as jnp

    x = X / 4
    trace = irlens.trace(lambda x: jnp.arctanh(x).sum(), x, ad="reverse")
    rule, unexpected = (f for f in trace.verify(expect=1 / (1 - x**2)) if f.severity == "error")
    assert rule.op == "chlo.atanh" and "no pass is guilty" not in unexpected.in_full
    with pytest.raises(irlens.InputError, match="may or may not"):
        trace.bisect(unexpected)
    assert trace.repair().verdict == "holds"


def test_a_pytree():
    import jax

    def loss(params):
        return (params["w"] ** 2).sum() * params["b"]

    params = {"w": X, "b": np.float32(2)}
    trace, right = irlens.trace(loss, params, ad="reverse"), jax.grad(loss)(params)
    assert verify(trace, params, expect=right) == []
    (found,) = verify(trace, params, expect={**right, "b": 14})
    assert "params['b'] is 14.25 but you expect 14" in found.in_full


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ([1.5, 2, 3, 4], "holds"),
        ([[1.5, 2, 3, 4]], "holds"),
        ((X.astype(float) + 1,), "holds"),
        ([1.5, 2, 3, 4.001], "fails"),
        ([1.5, 2, 3, np.nan], "fails"),
    ],
)
def test_forms_and_digits(expect, verdict):
    assert verify(irlens.load(SUM, "cse"), X, ONES, expect=expect).verdict == verdict


@pytest.mark.parametrize(
    ("args", "expect", "words"),
    [
        ((), X, "need the arguments"),
        ((X, X), [X, X], "has 1 result .* holds 2"),
        ((X, X), [], "holds 0"),
        ((X, X), X[:3], r"Result 0 is a tensor<4xf32>, but float32\[3\]"),
        ((X, X), "four", "arrays or numbers"),
    ],
)
def test_what_cannot_be_compared(args, expect, words):
    with pytest.raises(irlens.InputError, match=words):
        irlens.load(SUM, "cse").verify(*args, expect=expect)


def test_on_the_command_line(tmp_path):
    module, args, expect = (tmp_path / name for name in ("m.mlir", "args.npz", "expect.npy"))
    module.write_text(support.function("%a = stablehlo.subtract %x, %y"))
    np.savez(args, arr_1=ONES, arr_0=X)
    for results, status, verdict in (
        (X - 1, 0, "holds"),
        (1 - X, 1, "fails"),
        (X[1:], 2, "unknown"),
    ):
        np.save(expect, results)
        done = support.command("check", module, "--args", args, "--expect", expect, "--json")
        assert (done.returncode, json.loads(done.stdout)["verdict"]) == (status, verdict)


def test_a_small_difference_is_shown_with_enough_digits():
    trace = irlens.load(SUM.replace("f32", "f64"), "cse")
    thirds = np.full(4, 1 / 3)
    (found,) = verify(trace, thirds, 0 * thirds, expect=thirds.round(6))
    assert "is 0.333333333 but you expect 0.333333." in found.in_full
