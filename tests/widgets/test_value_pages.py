"""What the Values view is told, against numpy."""

import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
from irlens.session.values import StageValues


def first_stage(f, *args):
    trace = irlens.trace(f, *args, pipeline="none")
    return StageValues(trace.state.run), trace[0]


def op_named(stage, name):
    return next(op for op in stage.ops if op.name == f"stablehlo.{name}")


@pytest.mark.parametrize("shape", [(), (130,), (65, 3), (3, 50, 70), (0, 4)])
def test_the_pages_hold_each_element_once(shape):
    x = np.arange(math.prod(shape), dtype=np.float32).reshape(shape) + 1
    values, stage = first_stage(lambda x: -x, x)
    op, shown = op_named(stage, "negate").index, []
    across = math.ceil(shape[-1] / 64) if shape else 1
    for number in range(math.ceil(math.prod(shape[:-1]) / 64) * across):
        page = values.value(stage.record, 0, op, 0, number)
        json.dumps(page, allow_nan=False)
        for label, cells in zip(page["rows"], page["cells"], strict=True):
            leading = [int(part) for part in label.split(", ") if part]
            for column, cell in enumerate(cells, number % across * 64):
                assert float(cell) == -x[(*leading, column)[: len(shape)]]
                shown.append(-float(cell))
    assert sorted(shown) == x.ravel().tolist()


@pytest.mark.slow
def test_iterations_beyond_those_kept():
    def countdown(x):
        return jax.lax.fori_loop(0, 1100, lambda _, c: (c[0] - 1, c[1] + jnp.sqrt(c[0])), (x, x))[1]

    x = np.array([5000, 1050], np.float32)
    values, stage = first_stage(countdown, x)
    root = op_named(stage, "sqrt")
    overview = values.overview(stage.record, 0)
    assert (overview["firstBad"], overview["spot"]["time"]) == (root.index, 1051)
    page = values.value(stage.record, 0, root.index, 0, 1051)
    assert (page["cells"], page["bad"]) == ([[f"{math.sqrt(3949):.6g}", "NaN"]], [1])
    firsts = [array[0] for array in stage.values().of(root)]
    np.testing.assert_allclose(firsts, np.sqrt(5000 - np.arange(1100)), rtol=1e-6)


@pytest.mark.parametrize(
    ("f", "x", "is_bad"),
    [
        (jnp.sin, [1, np.nan], True),
        (lambda x: x, [1, np.inf], True),
        (lambda x: jnp.exp(jnp.where(x > 1, x, -jnp.inf)), [1.0, 2.0], True),
        (jnp.sin, [1.0, 2.0], False),
    ],
)
def test_no_nan_is_said_only_if_there_is_none(f, x, is_bad):
    values, stage = first_stage(f, np.array(x, np.float32))
    overview = values.overview(stage.record, 0)
    assert overview["hasNonFinite"] == is_bad == bool(overview["notes"])
    assert overview["firstBad"] in (overview["nonFinite"] or [-1])
