"""Running stages, their values, and XLA's passes."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import irlens
import models
import support
from irlens.execute import arguments
from irlens.execute.arguments import Parameter
from irlens.ir import tensors
from support import T, function

X = np.array([0.5, -1, 2, 3], np.float32)
TYPES = {
    "f64": np.float64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "complex<f64>": np.complex128,
    "i1": np.bool_,
    "i4": ml_dtypes.int4,
    "i64": np.int64,
    "ui8": np.uint8,
}


@pytest.mark.parametrize("backend", [None, "interpreter"])
@pytest.mark.parametrize("element", TYPES)
def test_element_types(element, backend):
    text = function("%r = stablehlo.reverse %x, dims = [0]", arguments="x").replace(
        T, f"tensor<300x{element}>"
    )
    x = (np.random.default_rng(0).uniform(0, 5, 300) * (np.arange(300) % 3 > 0)).astype(
        TYPES[element]
    )
    (got,) = irlens.load(text, "none").final.run(x, backend=backend)
    assert got.dtype == x.dtype
    assert got.tobytes() == x[::-1].tobytes()


@pytest.mark.filterwarnings("ignore:Stage")
def test_every_stage_of_a_gradient_runs_and_says_how():
    loss, args = models.mlp()
    trace = irlens.trace(loss, *args, ad="reverse")
    expected = jax.tree.leaves(jax.jit(jax.grad(loss))(*args))
    assert trace.after_ad.changed
    for stage in (s for s in trace if s.changed):
        for got, want in zip(stage.run(), expected, strict=True):
            assert_allclose(got, want, atol=1e-5)
    with pytest.warns(UserWarning, match=r"lowered to run, with: enzyme\{"):
        trace[0].run()


@pytest.mark.parametrize(
    ("line", "lowering", "expected"),
    [
        (f"%r = enzymexla.math.relu %x : ({T}) -> {T}", "lower-enzymexla-math", np.maximum(X, 0)),
        (
            f'%r = "enzymexla.rotate"(%x) <{{amount = 1 : i32, dimension = 0 : i32}}> : ({T}) -> {T}',
            "lower_rotate",
            np.roll(X, -1),
        ),
        ("%r = arith.mulf %x, %x", "arith-raise", X * X),
    ],
)
def test_the_least_lowering(line, lowering, expected):
    with pytest.warns(UserWarning, match=lowering) as warned:
        assert_array_equal(
            irlens.load(function(line, arguments="x"), "none").final.run(X), [expected]
        )
    said = str(warned.pop(UserWarning).message)
    known = ("enzyme{", "lower-enzymexla-math", "lower_rotate", "arith-raise")
    assert [name for name in known if name in said] == [lowering]


def test_resources_keep_their_values_and_elided_ones_get_stand_ins():
    text = function("%w = stablehlo.constant dense_resource<w>", arguments="x")
    blob = (
        f'{{-#\n dialect_resources: {{ builtin: {{ w: "0x04000000{X.tobytes().hex()}" }} }}\n#-}}\n'
    )
    assert_array_equal(irlens.load(text + blob, "none").final.run(X), [X])
    with pytest.warns(UserWarning, match="stand-in"):
        assert np.isfinite(irlens.load(text.replace("<w>", "<__elided__>")).final.run(X)).all()


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        (f"check.expect_eq %x, %y : {T}", False),
        (f"check.expect_almost_eq %x, %y : {T}", True),
        (f"check.expect_almost_eq %x, %y, tolerance = 1.0e-9 : {T}", False),
        (f"check.expect_close %x, %y, max_ulp_difference = 2 : {T}, {T}", True),
        (f"check.expect_close %x, %y, max_ulp_difference = 1 : {T}, {T}", False),
    ],
)
def test_check_ops(check, holds):
    stage = irlens.load(function(check, "%r = stablehlo.negate %x"), "none").final
    two_ulps_up = np.nextafter(np.nextafter(X, np.float32(9)), np.float32(9))
    if holds:
        assert_array_equal(stage.run(X, two_ulps_up), [-X])
    else:
        with pytest.raises(irlens.EngineError, match=r"line 3: check\.expect"):
            stage.run(X, two_ulps_up)


@pytest.mark.slow
def test_a_program_that_never_ends_or_is_too_large_is_stopped(monkeypatch):
    def forever(x):
        return jax.lax.while_loop(lambda v: v[0] > -1, jnp.cos, x)

    with pytest.raises(irlens.EngineError, match="limit of 8 s"):
        irlens.trace(forever, X, timeout=8).final.run(X)
    huge = irlens.trace(lambda x: jnp.sort(jnp.sin(jnp.arange(4e8) * x[0]))[7], X, pipeline="none")
    monkeypatch.setenv("IRLENS_MEMORY_MB", "900")
    with pytest.raises(irlens.EngineError, match="limit of 900 MB"):
        huge.final.run(X)
    assert_array_equal(irlens.trace(jnp.negative, X).final.run(X), [-X])
    with pytest.raises(irlens.InputError, match="no backend 'abacus' here, only cpu"):
        huge.final.run(X, backend="abacus")


def test_values_by_iteration_and_the_first_nan():
    def f(x):
        masked = jnp.where(x > 9, x, -jnp.inf).max()
        return masked, jax.lax.scan(lambda c, v: (jnp.log(c - v), c), 5.0, x)[0]

    stage = irlens.trace(f, jnp.ones(6), pipeline="none").final
    values = stage.values()
    assert values.first_non_finite.name == "stablehlo.log"
    assert_allclose(
        values.of(values.first_non_finite)[:3],
        [np.log(4), np.log(np.log(4) - 1), np.nan],
        rtol=1e-5,
    )
    assert len(values.of(values.first_non_finite)) == 6


def test_values_inside_the_function_that_is_differentiated():
    stage = irlens.trace(lambda x: jnp.sin(x).sum(), X, ad="reverse")[0]
    (sine,) = (op for op in stage.ops if op.name == "stablehlo.sine")
    assert_allclose(stage.values().of(sine), [np.sin(X)], rtol=1e-6)


def test_the_first_op_at_which_two_stages_part():
    trace = irlens.trace(lambda x, y: jnp.sin(jnp.abs(x * y)), X, X[::-1])
    old, new = trace.final.values().parting(trace[0].values())
    assert (old.name, new.name) == ("stablehlo.abs", "stablehlo.multiply")
    assert trace[1].values().parting(trace[0].values()) is None


def test_into_xla():
    def f(a):
        return jnp.sin(a @ a).sum()

    a = jnp.ones((8, 8))
    stages = irlens.trace(f, a, pipeline="none").xla()
    compiled = jax.jit(f).lower(a).compile()
    assert stages.flops == compiled.cost_analysis()["flops"]
    assert stages.memory >= a.nbytes
    assert ("fusion" in {op.name for op in stages[-1].ops}) == (" fusion(" in compiled.as_text())
    assert irlens.diff(stages[0], stages[-1]).added
    assert {op.source for op in stages[-1].ops if op.name == "sine"} == {
        support.line_of(f, "jnp.sin")
    }


def test_the_command(tmp_path):
    text = function("%r = stablehlo.subtract %x, %y").replace("f32", "bf16")
    np.savez(tmp_path / "in.npz", x=X.astype(ml_dtypes.bfloat16), a=np.ones(4, ml_dtypes.bfloat16))
    done = support.command(
        "run", "-", "--args", tmp_path / "in.npz", "-o", tmp_path / "out.npz", stdin=text
    )
    assert done.returncode == 0, done.stderr
    assert_array_equal(
        np.load(tmp_path / "out.npz")["arr_0"].view(ml_dtypes.bfloat16).astype(np.float32), X - 1
    )
    np.savez(tmp_path / "in.npz", X, X)
    done = support.command("run", "-", "--args", tmp_path / "in.npz", stdin=text)
    assert (done.returncode, done.stderr) == (
        2,
        "irlens: Argument 0 must be a tensor<4xbf16>, but it is float32[4].\n",
    )


def checked(line, type_=T):
    return f"func.func @main(%x: {type_}, %y: {type_}) -> tensor<i1> {{\n  {line}\n  return %ok : tensor<i1>\n}}"


@pytest.mark.parametrize("pipeline", ["none", "all"])
@pytest.mark.parametrize(
    ("check", "within", "beyond"),
    [
        (
            f"stablehlo.custom_call @check.expect_almost_eq(%x, %y) {{has_side_effect = true}} : ({T}, {T}) -> ()",
            8e-4,
            2e-3,
        ),
        (f"check.expect_almost_eq %x, %y : {T}", 8e-5, 2e-4),
        (f"check.expect_almost_eq %x, %y, tolerance = 0.1 : {T}", 0.08, 0.2),
    ],
)
def test_each_check_has_stablehlos_tolerance(check, within, beyond, pipeline):
    stage = irlens.load(function(check, "%r = stablehlo.negate %x"), pipeline).final
    assert_array_equal(stage.run(X, X + np.float32(within)), [-X])
    with pytest.raises(irlens.EngineError, match="expect_almost_eq"):
        stage.run(X, X + np.float32(beyond))


@pytest.mark.parametrize(
    ("type_", "value", "within", "beyond"),
    [
        ("tensor<3xf32>", np.float32([1, np.nan, np.inf]), 5e-5, 5e-4),
        ("tensor<complex<f32>>", np.array(1 + 2j, np.complex64), 5e-5j, 5e-4j),
        ("tensor<2x2xi32>", np.eye(2, dtype=np.int32), 0, 1),
    ],
)
def test_check_eq_returns_true_or_fails(type_, value, within, beyond):
    line = f"%ok = stablehlo.custom_call @check.eq(%x, %y) : ({type_}, {type_}) -> tensor<i1>"
    stage = irlens.load(checked(line, type_), "none").final
    assert_array_equal(stage.run(value, value + within), [True])
    with pytest.raises(irlens.EngineError, match=r"check\.eq"):
        stage.run(value, value + beyond)


def test_stand_ins_are_limited_all_together():
    lines = [
        f"%c{n} = stablehlo.constant dense_resource<__elided__> : tensor<{25_000_000 + n}xf32>"
        for n in range(3)
    ]
    text = function(*lines, "%r = stablehlo.negate %x", arguments="x")
    (note,) = irlens.load(text, "none").verify()
    assert note.kind == "not-checked"
    assert "would take 287 MB" in note.in_full


def test_a_python_integer_must_fit_its_argument():
    def taken(type_, number):
        (array,) = arguments.checked([Parameter("n", type_, tensors.parse(type_))], [number])
        return array.item()

    assert taken("tensor<ui64>", 2**63) == 2**63
    assert taken("tensor<i32>", -5) == -5
    for type_, number in (("tensor<i32>", 2**32 + 5), ("tensor<ui8>", -1)):
        with pytest.raises(irlens.InputError, match=f"cannot hold {number}"):
            taken(type_, number)
