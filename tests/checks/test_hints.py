"""What a finding adds to the op and the user's line."""

import re

import jax
import jax.numpy as jnp
import optax
from numpyro import distributions

import irlens
from broken_programs import rnn
from support import line_of

X = jnp.array([0.2, 0.7])


def test_a_finding_inside_a_library_names_the_users_line_and_the_librarys():
    def loss(x):
        return distributions.Cauchy().icdf(x).sum()

    [found] = irlens.trace(loss, X, ad="reverse").findings
    assert found.source == line_of(loss, "icdf")
    line = line_of(distributions.Cauchy.icdf, "tan(").rpartition(":")[2]
    assert found.evidence == (f"It is inside numpyro/distributions/continuous.py:{line}.",)
    [own] = irlens.trace(lambda x: jnp.tan(x).sum(), X, ad="reverse").findings
    assert "inside" not in own.in_full


def test_so_does_a_rule_that_a_library_calls():
    def loss(x):
        return (optax.scale_gradient(x, 0.5) ** 2).sum()

    [found] = irlens.trace(loss, X, ad="reverse").verify()
    assert (found.kind, found.source) == ("dropped-rule", line_of(loss, "scale_gradient"))
    assert re.search(r"^It is inside optax/[\w/]+\.py:\d+\.$", found.evidence[-1])


def test_a_crash_names_a_cure_that_works():
    def traced():
        return irlens.trace(lambda w: rnn(w).sum(), jnp.eye(4, dtype="float32"), ad="reverse")

    [crash] = traced().findings
    assert crash.kind == "crash" and "jax_enable_x64" in crash.in_full
    with jax.enable_x64(True):
        assert traced().findings == []
