"""Static arguments, and the errors that ask for them."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens

X = np.array([1.0, 2.0, 3.0], np.float32)


def head(x, scale, n, how="sin"):
    return scale * getattr(jnp, how)(x[:n]).sum()


@pytest.mark.parametrize(
    ("f", "args", "message"),
    [
        (head, (X, 2.0, 2, "cos"), "how is a str, not an array; pass static_argnums=3"),
        (head, (X, 2.0, 2), r"value of argument n .*arguments.py:\d+.* pass static_argnums=2"),
        (lambda x, train: x if train else -x, (X, True), "argument train .* static_argnums=1"),
        (lambda a, b, c: jnp.ones((a, c)) * b, (2, 3, 4), r"a, c .* static_argnums=\(0, 2\)"),
        (lambda p: p["x"][: p["n"]], ({"x": X, "n": 2},), r"p\['n'\] .* from among the arrays"),
        (lambda s, x: x if x[0] > 0 else s, (1.0, X), "value of argument x .* jnp.where"),
    ],
)
def test_the_error_names_the_argument_and_the_remedy(f, args, message):
    with pytest.raises(irlens.InputError, match=message):
        irlens.trace(f, *args)


def test_another_error_of_the_function_is_left_as_it_is():
    with pytest.raises(TypeError, match="contracting dimensions"):
        irlens.trace(lambda x, n: x @ jnp.ones(5) * n, X, 2)


def test_a_static_argument_has_no_derivative():
    with pytest.raises(irlens.InputError, match="n is static"):
        irlens.trace(head, X, 2.0, 2, ad="reverse", argnums=2, static_argnums=-1)


def test_a_run_may_repeat_static_arguments_but_not_change_them(tmp_path):
    trace = irlens.trace(head, X, 2.0, 2, "cos", ad="reverse", static_argnums=(2, 3))
    trace.save(tmp_path / "static.irlens")
    for final in (trace.final, irlens.load(tmp_path / "static.irlens").final):
        for args in [(X, 3.0, 2, "cos"), (X, 3.0)]:
            np.testing.assert_allclose(final.run(*args)[0], -3 * np.sin(X) * [1, 1, 0], rtol=1e-5)
        with pytest.raises(irlens.InputError, match="how is static, and was traced as 'cos'"):
            final.run(X, 3.0, 2, "sin")


def test_code_hlo_takes_the_same_options():
    def f(x, n):
        return (x**n).sum(), n

    stage = irlens.code_hlo(f, X, 2, ad="reverse", has_aux=True, static_argnums=1)
    gradient, n = stage.run()
    np.testing.assert_allclose(gradient, 2 * X)
    assert n == 2
