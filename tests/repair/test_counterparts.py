"""JAX's counterpart of an op against the op itself on XLA, and the gradients that it repairs."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
from irlens.model.errors import Refused
from irlens.repair.jax import counterparts, elementwise, linear_algebra
from irlens.repair.jax.regions import Definitions
from repair import lone_ops
from repair.lone_ops import FAMILIES, UPDATES, Case, S, combining, region, scattering, window
from support import T, autodiff, function, slow_except

X = np.array([0.3, -1.5, 0.8, -0.1, 1.1, -0.6])
AT = np.array([4, 1])


def ops_of(text):
    stage = irlens.load(text, pipeline="none")[0]
    draft = stage.record.draft()
    return stage, draft, draft.module.body.ops[-1].body.ops[:-1]


@pytest.mark.parametrize("seed", slow_except([0], range(5)))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_counterpart_computes_what_xla_does(family, seed):
    cases = list(FAMILIES[family](np.random.default_rng(seed)))
    stage, draft, ops = ops_of(lone_ops.module(cases))
    expected = iter(stage.run(*(x for case in cases for x in case.operands), backend="cpu"))
    functions = [counterparts.of(op, Definitions(draft)) for op in ops]
    with jax.enable_x64(True):
        computed = jax.jit(lambda all_: [f(*one) for f, one in zip(functions, all_, strict=True)])(
            [case.operands for case in cases]
        )
    for case, results in zip(cases, computed, strict=True):
        for result in results:
            np.testing.assert_allclose(
                result, next(expected), rtol=1e-9, atol=1e-12, err_msg=str(case), strict=True
            )
    assert next(expected, None) is None


def test_every_counterpart_has_a_case():
    cases = [case for family in FAMILIES.values() for case in family(np.random.default_rng(0))]
    names = {case.name.partition(".")[2] for case in cases}
    assert names == {*elementwise.WITH_RULES, *counterparts._MAKERS, "custom_call"}
    calls = "".join(case.properties for case in cases)
    assert all(f"{routine}_ffi" in calls for routine in linear_algebra.ROUTINES)


MATRIX, M, INFO = np.ones((2, 3, 3)), "tensor<2x3x3xf64>", "tensor<2xi32>"
REFUSED = {
    "not a sum": window(X, 0.0, region("%c = stablehlo.add %b, %b"), [2], [[0, 0]]),
    "not a sum, a product": window(
        X, 0.0, region("%l = stablehlo.log_plus_one %b", "%c = stablehlo.add %a, %l"), [6], [[5, 0]]
    ),
    "only if it is cumulative": window(X, -np.inf, lone_ops.LOGADDEXP, [2], [[0, 0]]),
    "too wide": window(np.ones(99), 1.0, combining("multiply"), [70], [[0, 0]]),
    "may repeat": scattering(X, AT, X[:2], UPDATES["divides"], is_unique=False),
    "holds stablehlo.round_nearest_afz": scattering(
        X, AT, X[:2], region("%c = stablehlo.round_nearest_afz %b")
    ),
    "from outside": window(X, 0.0, region("%c = stablehlo.add %a, %x0_1"), [2], [[0, 0]]),
    "by columns": lone_ops.lapack_call("potrf", [MATRIX], [M, INFO], (2, 1, 0), uplo="L"),
    "leaves out the eigenvectors": lone_ops.lapack_call(
        "syevd", [MATRIX], [M, "tensor<2x3xf64>", INFO], uplo="L", mode="N"
    ),
    "has 3 operands": lone_ops.lapack_call("trsm", [MATRIX] * 3, [M]),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_cannot_be_honoured_is_refused_with_the_reason(reason):
    _, draft, (op,) = ops_of(lone_ops.module([REFUSED[reason]]))
    with pytest.raises(Refused, match=reason):
        counterparts.of(op, Definitions(draft))


def test_a_comparator_may_call_a_function_and_use_a_constant_from_outside():
    calls = (f"%{to} = func.call @gap(%{of}, %k) : ({S}, {S}) -> {S}" for to, of in ("pa", "qb"))
    body = lone_ops.comparing(*calls, pair="%p, %q")
    text = lone_ops.module([Case("stablehlo.sort", [X], ["tensor<6xf64>"], "", body)])
    gap = function("%d = stablehlo.subtract %x, %y", "%e = stablehlo.abs %d", name="gap")
    constant = f"%k = stablehlo.constant dense<0.5> : {S}\n"
    _, draft, (_, op) = ops_of(gap.replace(T, S) + text.replace("%r0:", constant + "%r0:"))
    with jax.enable_x64(True):
        (result,) = jax.jit(counterparts.of(op, Definitions(draft)))(X)
    np.testing.assert_array_equal(result, X[np.argsort(np.abs(X - 0.5))])


def test_a_reduction_computes_in_the_type_of_its_region():
    operands = [np.float32([1e8, 1, -1e8]), np.array(0, np.float32)]
    case = Case("stablehlo.reduce", operands, [S], "dimensions = array<i64: 0>", combining("add"))
    _, draft, (op,) = ops_of(lone_ops.module([case]))
    with jax.enable_x64(True):
        assert jax.jit(counterparts.of(op, Definitions(draft)))(*operands) == [1]


def on_x(name, operands, body="", how=""):
    return Case(f"stablehlo.{name}", operands, ["tensor<6xf64>"], how, body)


def solved(name, case, varied=(0,), pipeline=None):
    return pytest.param(case, varied, pipeline, id=name, marks=() if name in QUICK else SLOW)


QUICK, SLOW = ("dilated window", "sort by magnitude"), pytest.mark.slow
UNOPTIMISED, MINIMUM, NO_PADDING = "only_enzyme", combining("minimum"), [[0, 0]]
BATCHED = list(lone_ops.scatter(np.random.default_rng(1)))


@pytest.mark.parametrize(
    ("case", "varied", "pipeline"),
    [
        solved("dilated window", window(X, np.inf, MINIMUM, [2], NO_PADDING, dilations=[2])),
        solved("initial value", window(X, 0.0, MINIMUM, [2], NO_PADDING)),
        solved("varied initial value", window(X, -0.4, MINIMUM, [2], [[1, 0]]), (0, 1)),
        solved("dilated base", window(X, 1.0, combining("multiply"), [3], [[1, -1]], [2], [2])),
        solved("strided cumprod", window(X, 1.0, combining("multiply"), [6], [[5, 0]], [2])),
        solved("sort by magnitude", on_x("sort", [X], lone_ops.BY_MAGNITUDE, "is_stable = true")),
        solved("keeps", scattering(X, AT, X[2:4], UPDATES["keeps"]), (0, 2), UNOPTIMISED),
        solved("divides", scattering(X, AT, X[2:4], UPDATES["divides"]), (0, 2), UNOPTIMISED),
        solved("batched scatter", BATCHED[list(UPDATES).index("maximum")], (0, 2)),
    ],
)
def test_the_repaired_gradient_is_that_of_finite_differences(case, varied, pipeline):
    repair = irlens.load(lone_ops.gradient(case, varied), pipeline).repair()
    assert any(case.name in change.what for change in repair.changes)
    assert repair.remaining == repair.unchecked == []
    primal = irlens.load(lone_ops.module([case]), pipeline="none").final
    seed = np.random.default_rng(0).normal(size=primal.run(*case.operands)[0].shape)

    def loss(position, index, step):
        moved = [operand.copy() for operand in case.operands]
        moved[position][index] += step
        return np.sum(primal.run(*moved)[0] * seed)

    gradients = repair.trace.final.run(*(case.operands[n] for n in varied), seed)
    for at, gradient in zip(varied, gradients, strict=True):
        slopes = [
            (loss(at, i, 1e-6) - loss(at, i, -1e-6)) / 2e-6 for i in np.ndindex(gradient.shape)
        ]
        np.testing.assert_allclose(gradient.ravel(), slopes, atol=1e-7)


def test_the_rule_of_clamp_holds_where_its_bounds_cross():
    _, draft, (op,) = ops_of(lone_ops.module([on_x("clamp", [X, X, X])]))
    clamp = counterparts.of(op, Definitions(draft))
    assert jax.grad(lambda high: clamp(2.0, 0.0, high)[0])(1.0) == 1


def test_a_repair_says_why_an_op_has_no_counterpart():
    repair = irlens.load(lone_ops.gradient(REFUSED["only if it is cumulative"])).repair()
    (fault,) = repair.remaining
    assert repair.changes == [] and fault.in_full.count("only if it is cumulative") == 1


@pytest.mark.parametrize("pipeline", slow_except([UNOPTIMISED], [UNOPTIMISED, "all"]))
def test_a_wrong_graft_is_not_blamed_on_enzyme(pipeline, monkeypatch):
    monkeypatch.setitem(elementwise.WITH_RULES, "tan", jnp.sin)
    inner = function("%t = stablehlo.tan %x", name="g", arguments="x")
    outer = function(f"%c = func.call @g(%x) : ({T}) -> {T}", name="f", arguments="x")
    text = inner + outer + function(autodiff("%g", "f"))
    (fault,) = irlens.load(text, f"{pipeline},arith-raise{{stablehlo=true}}").repair().remaining
    assert (fault.kind, fault.op) == ("wrong-gradient", None)
    assert (
        fault.message == "The derivative is wrong with the rule that irlens grafted in at <text>:2."
    )
    assert "as a Jacobian. No help" in fault.in_full
