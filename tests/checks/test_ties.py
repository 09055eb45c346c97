"""At a tie, a side of the kink is a convention, but a gradient that is no subgradient is wrong."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.checks.run import gradients


def errors(verified):
    return [(f.kind, f.op, f.source) for f in verified if f.severity == "error"]


def pooled(x):
    return (jnp.max(jnp.tanh(x), axis=1) ** 2).sum()


def larger(x):
    return jnp.maximum(x[0], x[1])  # the optimiser makes a reduction of it


@pytest.mark.parametrize(
    ("f", "x", "line"), [(pooled, jnp.full((3, 40), 0.3), "max("), (larger, jnp.ones(2), "maximum")]
)
def test_a_maximum_that_is_counted_once_for_each_tie_is_wrong(f, x, line):
    trace = irlens.trace(f, x, ad="reverse")
    # If all elements move alike the function is smooth, so any subgradient has this sum.
    assert trace.final.run()[0].sum() > 1.9 * jax.grad(f)(x).sum()
    assert errors(trace.verify()) == [
        ("wrong-gradient", "stablehlo.reduce", support.line_of(f, line))
    ]


@pytest.mark.slow
def test_a_module_shows_it_without_jax_and_its_report_reproduces_it(tmp_path):
    trace = irlens.load(irlens.trace(jnp.max, jnp.ones(4), ad="reverse")[0].text)
    assert trace.verify(jnp.arange(4.0)).verdict == "holds"
    assert "wrong where elements tie" in trace.verify(jnp.ones(4))[0].message
    assert trace.report(tmp_path).reproduced


def repeated(x):
    y = jnp.exp(jnp.sin(x))
    return jnp.max(jnp.outer(y, y) * (1 - jnp.eye(2)))  # each product is there twice


@pytest.mark.slow
def test_a_tie_that_the_function_makes_is_blamed_reduced_and_repaired(tmp_path):
    x = jnp.array([0.3, 0.7])
    trace = irlens.load(irlens.trace(repeated, x, ad="reverse")[0].text)
    (fault,) = trace.verify(x)
    assert (fault.op, "where elements tie" in fault.message) == ("stablehlo.reduce", True)
    assert trace.report(tmp_path).reproduced
    reduced = (tmp_path / "test.mlir").read_text()
    assert "stablehlo.maximum" in reduced
    assert "stablehlo.sine" not in reduced
    repaired = trace.repair().trace.final.run(x)[0]
    np.testing.assert_allclose(repaired, jax.grad(repeated)(x), rtol=1e-5)


def test_an_infinite_argument_does_not_blind_finite_differences():
    def capped(x, cap):
        return jnp.minimum(x, cap).sum() ** 2

    point = [np.float32([1, 2]), np.float32(np.inf)]
    stage = irlens.trace(capped, *point, ad="reverse")[0].record
    (request,) = gradients.requests(stage)
    given = gradients.operands(stage, request, point)
    assert request.derivative.check(given).status == "agrees"
    doubled = request.derivative._replace(primal=other_primal(lambda x, c: 2 * capped(x, c), point))
    assert doubled.check(given).status == "differs"


def other_primal(f, point):
    (request,) = gradients.requests(irlens.trace(f, *point, ad="reverse")[0].record)
    return request.derivative.primal
