"""What is kept for the reverse sweep. The expected sizes are worked out by hand."""

import json
import re
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import tapes
from irlens.session.session import Session
from irlens.surveys.bench.suite import MODELS
from support import EXAMPLES, TAN, autodiff, command, function, line_of, slow_except

LOOP = EXAMPLES / "loop-tape-size.mlir"
X = np.linspace(0.1, 0.9, 12).reshape(3, 4)
W = np.linspace(-0.5, 0.6, 16).reshape(4, 4)


def layers(w, x):
    hidden = jnp.sin(x @ w)
    return jnp.sum(jnp.cos(hidden @ w))


def nested(w, x):
    def inner(_, v):
        return jnp.tanh(v @ w)

    def outer(_, v):
        return jax.lax.fori_loop(0, 5, inner, v)

    return jnp.sum(jax.lax.fori_loop(0, 7, outer, x))


def branching(w, x):
    def step(_, v):
        return jax.lax.cond(v[0, 0] > 0.5, lambda v: jnp.sin(jnp.exp(v)), jnp.cos, v)

    return jnp.sum(jax.lax.fori_loop(0, 50, step, x @ w))


def with_outputs(w, x):
    def step(v, _):
        return jnp.sin(v @ w), jnp.sum(v, axis=0)

    return jnp.sum(jnp.sin(jax.lax.scan(step, x, length=20)[1]))


SHAPES = {
    # What sin and cos took, and what the second product took.
    layers: [(3, 4)] * 3,
    # The state at each step. From it the reverse sweep computes the product and tanh again.
    nested: [(7, 5, 3, 4)],
    # The state, and the exp of the one branch.
    branching: [(50, 3, 4)] * 2,
    # The state, and the scan's own output, which the last sin took.
    with_outputs: [(20, 3, 4), (20, 4)],
}


@cache
def traced(loss):
    with jax.enable_x64():
        return irlens.trace(loss, W, X, ad="reverse")


@pytest.fixture(scope="module")
def loop():
    return irlens.load(LOOP)


def edited(old, new):
    assert old in LOOP.read_text()
    return LOOP.read_text().replace(old, new)


def assert_cut_holds(trace, expected):
    cut = tapes.cut(trace)
    assert (cut.forward_ops, cut.unread, cut.extra_products) == ([], [], 0)
    assert cut.bytes == trace.tape().bytes
    for ours, theirs in zip(cut.results, jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)


def test_a_loop_keeps_its_state_for_each_step(loop):
    tape = loop.tape()
    [row] = tape
    assert (row.op.name, row.source) == ("stablehlo.sine", f"{LOOP}:11")
    assert (row.shape, row.element, row.trips) == ((2000, 512), "f64", 2000)
    assert (row.loop.name, row.loop.source) == ("stablehlo.while", f"{LOOP}:6")
    assert tape.bytes == row.bytes == 2000 * 512 * 8
    assert tape.bytes <= tape.xla_bytes < 3 * tape.bytes
    assert tape.jax_bytes is None
    assert "8.19 MB  2000x512xf64  stablehlo.sine  loop-tape-size.mlir:11" in str(tape)
    assert ">2,000 steps at loop-tape-size.mlir:6</td>" in tape._repr_html_()


def test_a_large_tape_is_a_note_on_its_loop(loop):
    [note] = loop.findings
    assert (note.kind, note.severity, note.op) == ("large-tape", "note", "stablehlo.while")
    assert note.source == f"{LOOP}:6"
    assert "8.19 MB" in note.in_full


@pytest.mark.slow
@pytest.mark.parametrize(("steps", "size"), [(200, 512), (90, 51200)], ids=["small", "few steps"])
def test_a_tape_needs_both_size_and_steps_for_a_note(steps, size):
    trace = irlens.load(edited("2000", str(steps)).replace("512", str(size)))
    assert trace.tape().bytes == steps * size * 8
    assert trace.findings == []


@pytest.mark.parametrize("loss", slow_except([layers, nested], SHAPES), ids=lambda f: f.__name__)
def test_the_rows_are_what_the_reverse_sweep_reads(loss):
    trace = traced(loss)
    assert [row.shape for row in trace.tape()] == SHAPES[loss]
    assert trace.tape().bytes == sum(8 * np.prod(shape) for shape in SHAPES[loss])
    with jax.enable_x64():
        assert_cut_holds(trace, jax.jit(jax.grad(loss))(W, X))


def test_the_cut_shows_a_missing_row():
    trace = traced(layers)
    assert tapes.cut(trace, leave_out=trace.tape()[:1]).forward_ops


def test_nested_loops_multiply():
    [row] = traced(nested).tape()
    assert row.source == line_of(nested, "tanh")
    assert [(loop.op.source, loop.trips) for loop in row.loops] == [
        (line_of(nested, "0, 7"), 7),
        (line_of(nested, "0, 5"), 5),
    ]
    assert row.trips == 35


def test_jaxs_figure_is_that_of_its_own_gradient():
    with jax.enable_x64():
        compiled = jax.jit(jax.grad(nested)).lower(W, X).compile()
    assert traced(nested).tape().jax_bytes == compiled.memory_analysis().temp_size_in_bytes


@pytest.mark.slow
def test_a_model_whose_forward_ops_get_the_locations_of_reverse_ones():
    _, loss, arguments = MODELS["fno"].build(False)
    trace = irlens.trace(loss, *arguments, ad="reverse")
    assert_cut_holds(trace, jax.jit(jax.grad(loss))(*arguments))


@pytest.mark.slow
def test_checkpointing_keeps_checkpoints_and_one_stretch():
    marks = "attributes {enzyme.enable_checkpointing = true, enzyme.checkpoint_period = 50 : i64}"
    trace = irlens.load(edited("\n    cond {", f" {marks}\n    cond {{"))
    assert {(row.shape, row.refilled) for row in trace.tape()} == {
        ((50, 512), False),
        ((40, 512), True),
    }
    assert trace.findings == []


def buffers(stage, width):
    """The shapes of the arrays of states that the module's loops carry, read from its text."""
    loops = (line for line in stage.text.splitlines() if "= stablehlo.while" in line)
    return [int(n) for line in loops for n in re.findall(rf"tensor<(\d+)x{width}xf64>", line)]


@pytest.mark.parametrize("period", slow_except([2], [2, 3, 4, 5, 7, 50, 1000, None]))
def test_every_buffer_of_a_checkpointed_loop_is_listed(period):
    number = f", enzyme.checkpoint_period = {period} : i64" if period else ""
    marks = f"attributes {{enzyme.enable_checkpointing = true{number}}}"
    trace = irlens.load(edited("\n    cond {", f" {marks}\n    cond {{"))
    checkpoints, *stretches = carried = buffers(trace.final, 512)
    assert sorted((row.refilled, row.shape[0]) for row in trace.tape()) == [
        (False, checkpoints),
        *((True, steps) for steps in stretches),
    ]
    assert trace.tape().bytes == sum(carried) * 512 * 8
    assert period != 2 or carried == [2, 1000, 1000]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inner", "outer", "kept", "refilled"),
    [
        ({"period": 5}, None, (12, 5, 100), [(8, 100)]),
        ({"binomial": 3}, None, (12, 3, 100), []),
        (None, {"period": 2}, (2, 100), [(6, 40, 100)] * 2),
        (None, {"binomial": 3}, (3, 100), [(40, 100)]),
    ],
)
def test_checkpointing_one_of_two_nested_loops(inner, outer, kept, refilled):
    """The gradient of `ts` is stacked by a reverse loop too, and is no tape."""

    def scan(options):
        return irlens.checkpointed(jax.lax.scan, **options) if options else jax.lax.scan

    def loss(x, ts):
        def sweep(v, _):
            return scan(inner)(lambda v, t: (jnp.sin(v * t), None), v, ts)[0], None

        return scan(outer)(sweep, x, length=12)[0].sum()

    with jax.enable_x64():
        tape = irlens.trace(loss, np.ones(100), np.ones(40), ad="reverse", argnums=(0, 1)).tape()
    states = [row for row in tape if row.shape[-1] == 100]
    assert [row.shape for row in states if not row.refilled] == [kept]
    assert [row.shape for row in states if row.refilled] == refilled


def test_an_unknown_trip_count_gives_no_total():
    text = edited("    %steps = stablehlo.constant dense<2000> : tensor<i64>\n", "")
    text = text.replace("(%u: tensor<512xf64>", "(%steps: tensor<i64>, %u: tensor<512xf64>")
    text = text.replace("@simulate(%u,", "@simulate(%steps, %u,")
    text = text.replace("{activity = [", "{activity = [#enzyme.activity<enzyme_const>, ")
    tape = irlens.load(text.replace("}> : (", "}> : (tensor<i64>, ")).tape()
    [row] = tape
    assert (row.shape, row.bytes, row.trips, tape.bytes) == ((None, 512), None, None, None)
    assert "known only at run time" in str(tape)
    assert "XLA's temporaries: not measured" in str(tape)


@pytest.mark.parametrize(
    ("make", "total", "words"),
    [
        (
            lambda: irlens.load(function("%0 = stablehlo.sine %x"), "cse"),
            0,
            "differentiated nothing",
        ),
        (lambda: irlens.trace(jnp.sin, 1.0, ad="forward"), 0, "Forward mode"),
        (lambda: irlens.trace(jnp.sin, 1.0, ad="reverse"), 0, "nothing but arguments"),
        (lambda: irlens.load(TAN, "only_enzyme"), None, "ended in pass enzyme"),
        (lambda: irlens.load(LOOP, "cse"), None, "no pass that takes"),
        (lambda: irlens.load(LOOP, "enzyme"), None, "enzyme.push"),
    ],
    ids=["no AD", "forward", "arguments", "failed", "not taken", "not lowered"],
)
def test_an_empty_tape_says_why(make, total, words):
    tape = make().tape()
    assert (list(tape), tape.bytes) == ([], total)
    assert words in tape.note


@pytest.mark.slow
def test_derivatives_that_follow_each_other_have_a_tape_each():
    body = ("%0 = stablehlo.sine %x", "%1 = stablehlo.cosine %0")
    callees = [function(*body, name=name, arguments=("x",)) for name in "fg"]
    main = function(autodiff("%0", "f"), autodiff("%1", "g", "%0"))
    tape = irlens.load("".join([*callees, main])).tape()
    assert [(row.op.name, row.bytes) for row in tape] == [("stablehlo.sine", 16)] * 2
    assert "several derivatives" in tape.note


@pytest.mark.slow
def test_forward_over_reverse_counts_the_reverse_derivative_once():
    def loss(x):
        return jnp.sum(jax.lax.fori_loop(0, 30, lambda _, v: jnp.sin(v), x))

    with jax.enable_x64():
        tape = irlens.trace(loss, X, ad="hvp").tape()
    assert [row.shape for row in tape] == [(30, 3, 4)]
    assert "not counted" in tape.note


def test_the_command():
    done = command("tape", LOOP, "--json")
    answer = json.loads(done.stdout)
    [row] = answer["rows"]
    assert (done.returncode, answer["bytes"], row["shape"]) == (0, 8_192_000, [2000, 512])
    assert [(loop["source"], loop["trips"]) for loop in row["loops"]] == [(f"{LOOP}:6", 2000)]
    failed = command("tape", TAN, "--json", "--pipeline", "only_enzyme")
    assert failed.returncode == 2
    assert "No derivative for stablehlo.tan" in json.loads(failed.stdout)["error"]


@pytest.mark.parametrize("stage", slow_except(["input"], ["input", "after-ad", "final"]))
def test_the_overlay(stage):
    lines = command("show", LOOP, "--stage", stage, "--overlay", "tape").stdout.splitlines()
    marked = [line for line in lines if "8.19 MB" in line]
    assert [(line[0], re.findall(r"stablehlo\.(\w+)", line)[0]) for line in marked] == [
        ("↻", "while"),
        ("▣", "sine"),
    ]


def test_the_overlay_is_in_the_graph(loop):
    svg = Session(loop).ask("graph", str(loop.final.index), -1, -1, -1, "", "tape")["svg"]
    assert re.search(r"▣[^<]*sine", svg)
    assert "8.19 MB" in svg
    assert "↻" in svg
