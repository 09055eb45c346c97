"""What verify leaves out to be quick, and that a fault is still found without it."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import models
from irlens.checks.run import directions, gradients
from irlens.engine import runtimes
from irlens.engine.protocol import ToCompile
from irlens.execute import arguments, lowering
from irlens.execute.closeness import Noise
from irlens.execute.runnable import Runnable


def test_a_sound_program_is_run_at_its_ends_alone():
    loss, args = models.mlp()
    trace = irlens.trace(loss, *args, ad="reverse")
    assert trace.verify().verdict == "holds"
    assert set(trace.state.verification.marks) == {0, trace.final.record.base.index}


def test_each_step_of_a_tolerance_is_within_the_next():
    x = np.random.default_rng(0).normal(size=50).astype(np.float32)
    module = Runnable(irlens.trace(lambda v: jnp.cumsum(jnp.exp(3 * v) - 90), x)[0].record)
    noise = Noise(module, [x], module.results([x])[0])
    steps = np.array([next(iter(step())) for step in noise.growing()])
    assert (np.diff(steps, axis=0) >= 0).all() and (steps[0] < steps[-1]).any()
    np.testing.assert_array_equal(steps[-1], noise.tolerances[0])


@pytest.mark.parametrize("work", [0, 1e8, 1e9, 1e12])
@pytest.mark.parametrize("count", [1, 5, 40])
def test_every_element_moves_however_few_the_directions(work, count):
    random = np.random.default_rng(count)
    point = [random.normal(size=random.integers(1, 9, 2)) for _ in range(count)]
    claimed = {n: x * 10.0 ** random.integers(-6, 6) for n, x in enumerate(point)}
    chosen = list(directions.chosen(point, claimed, work))
    assert len(chosen) <= max(1, directions.affordable(work))
    for n in range(count):
        assert sum(np.abs(direction.get(n, 0)) for direction in chosen).all()


def test_one_direction_finds_the_fault_of_a_small_gradient_among_large_ones(monkeypatch):
    def loss(p):
        return 300 * sum(jnp.sin(w).sum() for w in p[1:]) + jnp.arctanh(p[0] / 2).sum()

    monkeypatch.setattr(directions, "_MOST_WORK", 1)
    p = list(jnp.asarray(np.random.default_rng(0).uniform(0.5, 1.5, (8, 7)), jnp.float32))
    found = irlens.load(irlens.trace(loss, p, ad="reverse")[0].text).verify(*p)[0]
    assert (found.kind, found.op) == ("wrong-gradient", "chlo.atanh")


def test_a_module_that_xla_refuses_does_not_spoil_those_compiled_beside_it():
    good = Runnable(irlens.trace(jnp.sin, 1.0)[0].record).to_compile
    runtimes.compile_all([ToCompile("not a module"), good], 60)
    ((result,),) = runtimes.run(good.text, [[np.ones((), np.float32)]], "cpu", 60)
    np.testing.assert_allclose(result, np.sin(1), rtol=1e-6)
    with pytest.raises(irlens.EngineError, match="XLA cannot run it"):
        runtimes.run("not a module", [[]], "cpu", 60)


@pytest.mark.parametrize("flags", ["true, true", "true, false", "false, true"])
def test_a_reversed_kernel_stands_for_a_reversed_window(flags):
    types = "tensor<1x7x6x2xf32>", "tensor<3x2x2x3xf32>", "tensor<1x4x5x3xf32>"
    stage = irlens.load(
        f"""func.func @main(%x: {types[0]}, %k: {types[1]}) -> {types[2]} {{
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[o, 1, i, 0]->[b, 0, 1, f],
    window = {{stride = [2, 1], pad = [[1, 1], [0, 1]], rhs_dilate = [1, 2], reverse = [{flags}]}}
    {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
    : ({types[0]}, {types[1]}) -> {types[2]}
  return %0 : {types[2]}
}}""",
        "none",
    )[0].record
    module, (sample, *_) = Runnable(stage), arguments.for_stage(stage, ())
    plain = lowering.without_window_reversal(module.lowered.text)
    assert "reverse = [" not in plain
    ((result,),) = runtimes.run(plain, [sample.arrays], "cpu", 60)
    np.testing.assert_allclose(result, module.interpret(sample.arrays)[0], atol=1e-5)


def test_a_finer_step_gets_between_many_kinks():
    def loss(x):
        return jnp.abs(x - 1 - 5e-7 * jnp.linspace(1, 100, 4_000_000)).sum()

    x = np.float32(1)
    stage = irlens.trace(loss, x, ad="reverse")[0].record
    (request,) = gradients.requests(stage)
    given = gradients.operands(stage, request, [np.asarray(x)])
    assert request.derivative.check(given).status == "unknown"
    assert request.derivative.check(given, is_thorough=True).status == "agrees"


def test_large_arguments_reach_the_worker_a_few_at_a_time(monkeypatch):
    x = np.arange(5 * 300, dtype=np.float32).reshape(5, 300)
    module = Runnable(irlens.trace(jnp.negative, x[0])[0].record)
    monkeypatch.setattr(runtimes, "_BYTES_AT_ONCE", 5 * x[0].nbytes // 2)
    assert [len(batch) for batch in runtimes.in_batches([row] for row in x)] == [2, 2, 1]
    np.testing.assert_array_equal(np.concatenate(module.results(*([row] for row in x))), -x)
