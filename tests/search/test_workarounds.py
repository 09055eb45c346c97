"""A workaround's Python is pasted below the user's own function, in a process of its own."""

import jax.numpy as jnp
import pytest

import irlens
import support
from irlens.enzyme import jax_lines
from irlens.repair import paste_trial

pytestmark = pytest.mark.slow

GUARDED = """
def f(x):
    safe = jnp.where(x > 0, x, 1.0)
    return jnp.where(x > 0, jnp.sqrt(safe), 0.0).sum()
"""
LOOP = """
def f(x):
    return jax.lax.scan(lambda h, v: (jnp.tanh(x * h + v), None), x, jnp.tile(x, (8, 1)))[0].sum()
"""
START = "import jax, jax.numpy as jnp, numpy as np\nx = jnp.array([-1.0, 4.0])\n"
AS_A_USER = """
from enzyme_ad.jax import enzyme_jax_ir
for use in (jax.grad, jax.value_and_grad, lambda f: lambda x: jax.jvp(f, [x], [x])):
    got, expected = (jax.tree.leaves(use(one)(x)) for one in (f, plain))
    np.testing.assert_allclose(np.hstack(got), np.hstack(expected), rtol=1e-5)
assert jnp.zeros(1).dtype == "float32"
"""
OTHERS_KEEP_THE_FAULT = "assert np.isnan(jax.jit(jax.grad(enzyme_jax_ir()(plain)))(x)[0])"


@pytest.mark.parametrize(
    ("definition", "then"), [(GUARDED, OTHERS_KEEP_THE_FAULT), (LOOP, "")], ids=["pattern", "x64"]
)
def test_the_python_holds_under_every_transformation_and_changes_only_f(definition, then):
    names = {}
    exec(START + definition, names)
    fix = irlens.trace(names["f"], names["x"], ad="reverse").bisect().fixes[0]
    assert "right under jax.jit, jax.grad, jax.value_and_grad and jax.jvp" in fix.title
    done = support.python("-c", f"{START}{definition}plain = f\n{fix.python}\n{AS_A_USER}{then}")
    assert done.returncode == 0, done.stderr


def test_python_that_fails_under_grad_is_not_called_right():
    names = {"jnp": jnp}
    exec(GUARDED, names)
    trace = irlens.trace(names["f"], jnp.array([-1.0, 4.0]), ad="reverse")
    passes = f"{jax_lines.DEFAULT[:-1]}excluded_passes=[{trace.bisect().pattern!r}])"
    verdict = paste_trial.tried(
        jax_lines.with_passes(passes), trace.state.run, trace.state.run.program.arguments
    )
    assert not verdict.is_right
    assert "fails under jax.grad (the derivative is wrong)" in verdict.words
    assert "right under jax.jit" in verdict.words
