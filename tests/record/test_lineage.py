"""Where ops come from, and what AD makes of them."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support

X = jnp.array([0.5, 1.0, 2.0])


def loss(x):
    wave = jnp.sin(x)
    grown = jnp.exp(wave)
    return jnp.sum(grown)


def roles(stage):
    return {
        op.name[10:]: (op.phase, op.primal.name[10:]) for op in stage.ops if op.phase and op.primal
    }


@pytest.mark.parametrize(
    "pipeline", ["all", "enzyme,arith-raise,canonicalize,remove-unnecessary-enzyme-ops,inline,cse"]
)
def test_the_sweeps_are_told_apart_to_the_end(pipeline):
    final = irlens.trace(loss, X, ad="reverse", pipeline=pipeline).final
    assert roles(final)["sine"] == ("forward", "sine")
    assert roles(final)["cosine"] == ("reverse", "sine")
    (cosine,) = (op for op in final.ops if op.name == "stablehlo.cosine")
    assert cosine.source == support.line_of(loss, "jnp.sin")
    assert [(step, op.name) for step, op in cosine.history] == [
        ("input", "stablehlo.sine"),
        ("enzyme", "stablehlo.cosine"),
    ]


def test_forward_mode_has_primal_and_tangent_ops():
    found = roles(irlens.trace(loss, X, ad="forward").final)
    assert (found["sine"], found["cosine"]) == (("primal", "sine"), ("tangent", "sine"))


def test_the_ad_step_opens_into_its_inner_passes():
    trace = irlens.trace(loss, X, ad="reverse")
    inner = trace.after_ad.inner
    assert [stage.name for stage in inner[:3]] == [
        "differentiate",
        "arith-raise",
        "enzyme-batch-to-stablehlo",
    ]
    assert "arith.addf" in inner[0].text
    assert "arith.addf" not in inner[1].text

    def derivative(stage):
        return stage.text[stage.text.index("func.func private @diffe") :]

    assert derivative(inner[-1]) == derivative(trace.after_ad)
    assert roles(inner[-1])["cosine"] == ("reverse", "sine")
    assert trace[1].inner == ()


def test_long_constants_are_kept_once_and_come_back_whole():
    weights = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float32)
    trace = irlens.trace(lambda x: jnp.sum(jnp.sin(x * weights)), weights, ad="reverse")
    assert weights.tobytes().hex().upper() in trace[0].text
    assert len(str(trace[0])) < 3000
    assert sum(len(stage.record.snapshot.packed) for stage in trace) < weights.nbytes
    np.testing.assert_allclose(trace.final.run(weights), [np.cos(weights**2) * weights], atol=1e-5)
