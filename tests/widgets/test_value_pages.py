"""What the Values view is told, against numpy."""

import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
from irlens.session.session import Session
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
    assert overview["spot"] == {
        "stage": "0",
        "op": root.index,
        "result": 0,
        "time": 1051,
        "element": [1],
    }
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
    assert (overview["spot"] or {"op": -1})["op"] in (overview["nonFinite"] or [-1])


def falling(x, scan=jax.lax.scan, steps=10):
    """A step's state is 1 less than the one before, so at x = k the slope of step k is infinite."""

    def step(carried, _):
        state, total = carried
        return (state - 1 + 0 * jnp.sin(state), total + jnp.cbrt(state) * total), None

    return scan(step, (x, jnp.ones_like(x)), length=steps)[0][1].sum()


def followed(session, stage):
    """The op, the element and the page that First NaN leads to."""
    spot = session.ask("values", str(stage.index), 0)["spot"]
    page = session.ask("value", spot["stage"], 0, spot["op"], spot["result"], spot["time"])
    return session.trace[int(spot["stage"])].ops[spot["op"] - 1], spot, page


@pytest.mark.slow
def test_a_nan_of_the_gradient_alone_leads_to_the_findings_place():
    with jax.enable_x64():
        trace = irlens.trace(falling, np.array([20.0, 3.0]), ad="reverse")
    session = Session(trace)
    led = [followed(session, stage) for stage in (trace[0], trace.before_ad)]
    (found,) = (finding for finding in trace.verify() if finding.kind == "non-finite")
    assert "at element [1], in iteration 3 of 10" in found.in_full
    for op, spot, page in led:
        assert (int(spot["stage"]), op.line, op.name) == (found.stage, found.line, "stablehlo.cbrt")
        assert (spot["time"], spot["element"]) == (3, [1])
        assert (page["iteration"], page["cells"][0][1]) == ("iteration 3 of 10", "0")
    _, spot, page = followed(session, trace.after_ad)
    assert (spot["time"], spot["element"], page["iteration"]) == (6, [1], "iteration 3 of 10")


OF_THE_STATE = {"stablehlo.sine": np.sin, "stablehlo.cosine": np.cos, "stablehlo.cbrt": np.cbrt}


@pytest.mark.slow
@pytest.mark.parametrize("scan", [jax.lax.scan, irlens.checkpointed(jax.lax.scan, period=5)])
def test_each_loop_gives_a_step_the_same_number(scan):
    with jax.enable_x64():
        trace = irlens.trace(lambda x: falling(x, scan, 30), np.array([100.0]), ad="reverse")
    session, stage = Session(trace), trace.after_ad
    ops = [op for op in stage.ops if op.name in OF_THE_STATE and op.phase]
    assert {op.phase for op in ops} == {"forward", "reverse"}
    for op in ops:
        for time in (0, 7, 29):
            page = session.ask("value", str(stage.index), 0, op.index, 0, time)
            step = np.abs(
                OF_THE_STATE[op.name](100.0 - np.arange(30)) - float(page["cells"][0][0])
            ).argmin()
            assert page["iteration"] == f"iteration {step} of 30"


def test_an_input_that_only_another_run_has_becomes_the_last():
    values, stage = first_stage(lambda x: -x, np.ones(3, np.float32))
    count = len(values.samples)
    assert values.overview(stage.record, count) == values.overview(stage.record, count - 1)
