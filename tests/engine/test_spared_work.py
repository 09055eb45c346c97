"""What irlens leaves undone to save time changes no answer."""

import numpy as np
from numpy.testing import assert_allclose

import support
from irlens.engine import runtimes

DRAW = f"""
import sys, irlens
trace = irlens.load({str(support.TAN)!r})
print(trace.findings[0].kind, "<svg" in trace[0].graph().svg, "ml_dtypes" in sys.modules)
"""


def test_graphviz_is_cached_and_ml_dtypes_is_not_imported(monkeypatch, tmp_path):
    folder = tmp_path / 'a "cache" é'
    monkeypatch.setenv("IRLENS_CACHE", str(folder))
    assert support.python("-c", DRAW).stdout.split() == ["missing-derivative", "True", "False"]
    assert max(path.stat().st_size for path in (folder / "graphviz").rglob("*")) > 100_000


def test_an_unoptimised_compile_keeps_values_and_their_edges():
    text = support.function(
        "%e = stablehlo.exponential %x",
        "%l = stablehlo.log %y",
        "%t = stablehlo.tanh %e",
        "%m = stablehlo.maximum %t, %l",
    ).replace("f32", "f64")
    x, y = np.array([0.3, 800, -800, 1]), np.array([0.5, 0, np.inf, -1])
    with np.errstate(all="ignore"):
        expected = np.maximum(np.tanh(np.exp(x)), np.log(y))
    for unoptimised in (False, True):
        ((got,),) = runtimes.run(text, [[x, y]], "cpu", 60, unoptimised)
        assert_allclose(got, expected, rtol=1e-14)
