"""What verify leaves out to be quick, and that a fault is still found without it."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import models
from irlens.checks.run import directions
from irlens.engine import runtimes
from irlens.engine.protocol import ToCompile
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
    gradients = {n: x * 10.0 ** random.integers(-6, 6) for n, x in enumerate(point)}
    chosen = list(directions.chosen(point, gradients, work))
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
