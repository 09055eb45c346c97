"""Each error that verify reports on an ordinary program must be borne out by JAX in float64."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from programs import PROGRAMS, arguments, as_loss

ENZYME_CANNOT_DIFFERENTIATE = ("long_fori", "sort", "top_k", "triangular_solve", "while")


def is_confirmed(trace, finding, function):
    """Neither Enzyme's passes nor irlens's tolerances have a part in the expected value."""
    (got,) = trace.final.run(*finding.inputs)
    with jax.enable_x64():
        x, y, i = finding.inputs
        expected = np.asarray(
            function(jnp.asarray(x, float), jnp.asarray(y, float), jnp.asarray(i))
        )
    defined = np.isfinite(expected)
    if finding.kind == "non-finite" and re.search(r"JAX gives \S+ too", finding.in_full):
        return bool((~defined & ~np.isfinite(got)).any())
    return not np.allclose(got[defined], expected[defined], rtol=1e-3, atol=1e-4)


def test_there_are_enough():
    assert len(PROGRAMS) >= 100


def test_a_false_alarm_would_not_be_confirmed():
    def function(x, y, i):
        return x + y

    trace = irlens.trace(function, *arguments())
    alarm = irlens.Finding("wrong-value", "error", "Made up.", inputs=tuple(arguments()))
    assert not is_confirmed(trace, alarm, function)
    assert is_confirmed(trace, alarm, lambda x, y, i: x - y)
    alarm = irlens.Finding("non-finite", "error", "JAX gives NaN too.", inputs=tuple(arguments()))
    assert not is_confirmed(trace, alarm, lambda x, y, i: jnp.sqrt(x))


@pytest.mark.parametrize("ad", [None, "reverse"])
@pytest.mark.parametrize("name", support.slow_except(list(PROGRAMS)[::30], PROGRAMS))
def test_every_error_is_real(name, ad):
    function = as_loss(PROGRAMS[name]) if ad else PROGRAMS[name]
    trace = irlens.trace(function, *arguments(), ad=ad)
    findings = trace.verify()
    print(name, ad, *trace.findings, *findings, sep="\n")
    assert (trace.final is None) == (bool(ad) and name in ENZYME_CANNOT_DIFFERENTIATE)
    if trace.final is None:
        assert findings.verdict == "fails" and findings[0] == trace.findings[0]
        return
    reference = jax.grad(function) if ad else function
    errors = [finding for finding in findings if finding.severity == "error"]
    assert all(is_confirmed(trace, finding, reference) for finding in errors)
    if not findings:
        np.testing.assert_allclose(
            trace.final.run()[0],
            reference(*map(jnp.asarray, arguments())),
            rtol=2e-2 if name == "half" else 1e-3,
            atol=1e-4,
        )
