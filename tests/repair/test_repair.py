"""The expected gradient is always JAX's, on inputs that the repair never saw."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax

import irlens
import models
from broken_programs import PROGRAMS, rnn
from support import line_of, slow_except

RULE = "Give Enzyme JAX's rule for "
CHANGES = {
    "tan": [RULE + "tan"],
    "stop_gradient": ["Make Enzyme obey this stop_gradient"],
    "custom_vjp": ["Give Enzyme your custom_vjp for reversed_gradient"],
    "atanh_and_tan": [RULE + "tan", RULE + "atanh"],
    "guarded_sqrt": ["Leave out the pattern select_known_predicate_operand"],
    "loop_with_tan": [RULE + "tan", "Count the loop in 64 bits"],
}


def assert_close(got, expected):
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4 * np.abs(b).max())


def repaired(loss, *args, max_steps=None, **options):
    return irlens.trace(loss, *args, **{"ad": "reverse", **options}).repair(max_steps=max_steps)


@pytest.mark.parametrize("name", slow_except(["tan", "stop_gradient"], CHANGES))
def test_each_fault_gets_one_change_and_the_gradient_is_jaxs(name):
    _, loss, inputs = PROGRAMS[name]
    random = np.random.default_rng(0)
    repair = repaired(loss, inputs(random))
    assert [change.what for change in repair.changes] == CHANGES[name]
    assert all("broken_programs.py:" in change.source and change.diff for change in repair.changes)
    assert repair.remaining == repair.unchecked == [] and "and verified" in repr(repair)
    assert repair.trace.after_ad.name == "enzyme"
    for change in repair.changes:
        errors = re.search(
            r"Time: .*Rounding error of the whole: (.*) \(JAX's: (.*)\)", change.cost
        )
        assert max(map(float, errors.groups())) < 1e-5
    x = inputs(random)
    assert_close(jax.jit(repair.function)(x), jax.grad(loss)(x))
    assert_close(repair.trace.final.run(x)[0], jax.grad(loss)(x))


def test_a_program_with_no_fault_gets_no_change():
    def loss(x):
        return jax.nn.logsumexp(jnp.sin(x))

    x = jnp.arange(3.0)
    trace = irlens.trace(loss, x, ad="reverse")
    repair = trace.repair()
    assert repair.changes == repair.remaining == [] and repair.trace is trace
    assert_close(repair.function(x + 1), jax.grad(loss)(x + 1))
    assert (repair.verdict, repair.by) == ("holds", "enzyme")


@pytest.mark.slow
def test_the_function_takes_pytrees_aux_keys_batches_and_other_shapes():
    def loss(params, x, key, power):
        y = jnp.tan(x @ params["w"] + params["b"]) + 0.1 * jax.random.normal(key)
        return (y**power).mean(), {"largest": y.argmax()}

    params = {"w": jnp.full((3, 2), 0.1), "b": jnp.zeros(2)}
    x, key = jnp.linspace(-1, 1, 12).reshape(4, 3), jax.random.key(0)
    repair = repaired(loss, params, x, key, 2, argnums=(0, 1), has_aux=True, static_argnums=3)
    ours, theirs = repair.function, jax.grad(loss, (0, 1), has_aux=True)
    for rows in (x * 2, x[:3]):
        arguments = (params, rows, jax.random.key(1), 2)
        assert_close(jax.jit(ours, static_argnums=3)(*arguments), theirs(*arguments))
    batch = jnp.stack([x, -x])
    assert_close(*(jax.vmap(lambda x, f=f: f(params, x, key, 2))(batch) for f in (ours, theirs)))


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["forward", "hvp"])
def test_other_modes_take_tangents_too(mode):
    def loss(x):
        return jnp.tan(x * x).sum()

    x, v = jnp.array([0.1, 0.5, -0.8]), jnp.array([1.0, -2, 0.5])
    repair = repaired(loss, x, ad=mode)
    assert repair.by == "enzyme" or mode == "hvp"
    expected = (
        jax.jvp(loss, [x], [v]) if mode == "forward" else jax.jvp(jax.grad(loss), [x], [v])[1]
    )
    assert_close(repair.function(x, v), expected)


def test_the_value_survives_an_infinite_operand():
    def f(x):
        return lax.cumlogsumexp(x)

    x = jnp.array([0.5, -jnp.inf, 1.0])
    repair = repaired(f, x.at[1].set(0.0), ad="forward")
    assert_close(repair.function(x, jnp.ones(3))[0], f(x))


@pytest.mark.slow
def test_what_cannot_be_repaired_is_listed_with_the_reason():
    _, loss, inputs = PROGRAMS["clipped_gradient"]
    repair = repaired(loss, inputs(np.random.default_rng(0)))
    [fault] = repair.remaining
    assert fault.kind == "dropped-rule" and ". No help: " in fault.checked[1]
    assert repair.changes == [] and "verified" not in repr(repair)
    assert (repair.verdict, repair.by) == ("fails", "jax")
    x = inputs(np.random.default_rng(1))
    with pytest.warns(UserWarning, match="drops the custom_vjp of clipped_gradient"):
        assert_close(repair.function(x), jax.grad(loss)(x))


@pytest.mark.slow
def test_a_bounded_loop_gives_nan_past_its_bound():
    def halve(x):
        return lax.while_loop(lambda v: v.max() > 1, lambda v: jnp.sin(v) + v / 2 - 1, x).sum()

    x = jnp.array([9.0, 4.0])
    repair = repaired(halve, x, max_steps=6)
    assert [c.what for c in repair.changes] == ["Bound the loop at 6 iterations"]
    assert repair.changes[0].source == line_of(halve, "while_loop")
    assert_close(repair.function(x * 1.5), jax.jacfwd(halve)(x * 1.5))
    assert np.isnan(repair.function(x * 1e6)).all()


def gaussian_process():
    t = jnp.linspace(0, 3, 12)

    def loss(p):
        kernel = jnp.exp(p["size"] - (t[:, None] - t) ** 2 * jnp.exp(p["rate"]))
        factor = jnp.linalg.cholesky(kernel + jnp.exp(p["noise"]) * jnp.eye(12))
        white = jnp.linalg.solve(factor, jnp.sin(2 * t))
        return white @ white / 2 + jnp.log(jnp.diag(factor)).sum()

    return loss, {"size": jnp.float32(0), "rate": jnp.float32(0.5), "noise": jnp.float32(-1)}


def recurrent():
    return lambda w: ((rnn(w) - 0.2) ** 2).sum(), jnp.eye(4) * 0.5 + 0.1


def quantiser():
    x = jnp.sin(jnp.arange(32.0) ** 2).reshape(8, 4)

    def loss(w):
        rounded = w + lax.stop_gradient(jnp.round(w * 8) / 8 - w)
        return ((x @ rounded - x @ jnp.array([0.9, -0.4, 0.3, 0.6])) ** 2).mean()

    return loss, jnp.array([0.01, 0.02, 0.03, 0.04])


@pytest.mark.slow
@pytest.mark.parametrize("model", [gaussian_process, recurrent, quantiser])
def test_fifty_steps_of_training_follow_jaxs_loss_curve(model):
    loss, start = model()
    optimiser = optax.adam(0.02)

    def curve(gradient):
        @jax.jit
        def step(params, state):
            updates, state = optimiser.update(gradient(params), state)
            return optax.apply_updates(params, updates), state, loss(params)

        params, state, losses = start, optimiser.init(start), []
        for _ in range(50):
            params, state, value = step(params, state)
            losses.append(value)
        return np.array(losses)

    repair = repaired(loss, start)
    ours, theirs = curve(repair.function), curve(jax.grad(loss))
    assert repair.changes and theirs[-1] < theirs[0]
    np.testing.assert_allclose(ours, theirs, atol=1e-3 * np.abs(theirs).max())


@pytest.mark.slow
def test_a_transformer_with_three_faults_gets_three_changes():
    loss, (params, tokens) = models.transformer(middle=models.three_faults)
    repair = repaired(loss, params, tokens)
    assert {(change.finding.kind, change.source) for change in repair.changes} == {
        ("missing-derivative", line_of(models.three_faults, "tan(")),
        ("wrong-gradient", line_of(models.three_faults, "arctanh(")),
        ("dropped-rule", line_of(models.three_faults, "stop_gradient(")),
    }
    assert len(repair.changes) == 3 and repair.remaining == []
    assert_close(repair.function(params, tokens[::-1]), jax.grad(loss)(params, tokens[::-1]))
