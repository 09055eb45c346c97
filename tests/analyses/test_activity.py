"""Activity, against the adjoints that Enzyme really makes and against modules written by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from adjoints import disagreements, sides
from irlens.analyses import activity
from irlens.engine.compiler import Compiler
from programs import PROGRAMS, arguments, as_loss

T = "tensor<f32>"
FUNCTIONS = f"""
func.func private @g(%a: {T}, %b: {T}) -> ({T}, {T}) {{
  %0 = stablehlo.sine %a : {T}
  %1 = stablehlo.cosine %b : {T}
  return %0, %1 : {T}, {T}
}}
func.func @f(%x: {T} loc("x"), %k: {T} loc("k"), %unused: {T}) -> ({T}, {T}) {{
  %aux = stablehlo.log %x : {T}
  %hidden = stablehlo.negate %x : {T}
  %held = enzyme.ignore_derivatives %hidden : {T} -> {T}
  %after = stablehlo.abs %held : {T}
  %first:2 = call @g(%x, %k) : ({T}, {T}) -> ({T}, {T})
  %w:2 = stablehlo.while(%p = %first#0, %q = %k) : {T}, {T} cond {{
    %c = stablehlo.compare LT, %p, %q : ({T}, {T}) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }} do {{
    %u = stablehlo.tan %p : {T}
    %v = stablehlo.sqrt %q : {T}
    stablehlo.return %u, %v : {T}, {T}
  }}
  %second:2 = call @g(%w#0, %w#1) : ({T}, {T}) -> ({T}, {T})
  %y = stablehlo.multiply %second#0, %after : {T}
  return %y, %aux : {T}, {T}
}}
"""


def kinds(*names):
    return "[" + ", ".join(f"#enzyme.activity<enzyme_{name}>" for name in names) + "]"


def asking(op, ins, outs, operands, results):
    types = ", ".join([T] * operands), ", ".join([T] * results)
    return f"""{FUNCTIONS}
    func.func @main(%x: {T}) -> {T} {{
      %r:{results} = "enzyme.{op}"({", ".join(["%x"] * operands)})
        <{{fn = @f, activity = {kinds(*ins.split())}, ret_activity = {kinds(*outs.split())}}}>
        : ({types[0]}) -> ({types[1]})
      return %r#0 : {T}
    }}"""


REQUESTS = {
    "autodiff": (
        asking("autodiff", "active const active", "activenoneed constnoneed", 4, 2),
        "enzyme",
    ),
    "fwddiff": (asking("fwddiff", "dup const dup", "dupnoneed constnoneed", 5, 1), "enzyme"),
    "wrap": (
        FUNCTIONS,
        "enzyme-wrap{infn=f outfn= argTys=enzyme_dup,enzyme_const,enzyme_dup "
        "retTys=enzyme_dup,enzyme_const mode=ForwardMode}",
    ),
}


@pytest.fixture(scope="module")
def failed():
    """AD fails on it, since `tan` has no derivative."""
    return irlens.load(*REQUESTS["fwddiff"])


def named(stage, name):
    return next(op for op in stage.ops if op.name.endswith(f".{name}"))


def names(ops):
    return [op.name.partition(".")[2] for op in ops]


@pytest.mark.parametrize("request_", REQUESTS)
def test_in_loops_and_calls_even_though_ad_fails(request_):
    trace = irlens.load(*REQUESTS[request_])
    assert trace.after_ad is None
    assert {op.active for op in trace.before_ad.ops} == {True, False}
    active = names(op for op in trace.before_ad.ops if op.active)
    assert active == ["sine", "call", "while", "tan", "call", "multiply"]


def test_a_missing_derivative_has_a_path(failed):
    path = failed.activity()
    assert names(path.path) == ["call", "tan", "while", "call", "multiply"]
    assert str(path).startswith("active, through x\n   argument x\n")
    assert str(path) == str(failed.activity(failed.findings[0]))


def test_a_path_leaves_a_function_by_the_call_that_entered_it(failed):
    path = failed.activity(named(failed.before_ad, "sine")).path
    assert names(path) == ["sine", "call", "while", "call", "multiply"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("sqrt", "it depends on no differentiated argument"),
        ("cosine", "it depends on no active argument of its function"),
        ("log", "it reaches no differentiated result"),
        ("ignore_derivatives", "it passes no derivative on"),
        ("negate", "it reaches no differentiated result, except through enzyme.ignore_derivatives"),
        ("abs", "it depends on no differentiated argument, except through enzyme.ignore_deriv"),
        ("fwddiff", "it is in no function that is differentiated"),
    ],
)
def test_why_an_op_is_inactive(failed, name, reason):
    found = failed.activity(named(failed.before_ad, name))
    assert (found.active, found.path) == (False, [])
    assert found.reason.startswith(reason)
    assert ("except" in found.reason) == ("except" in reason)


@pytest.mark.parametrize("piece", [1, 3])
def test_pieces_give_what_the_whole_gives(failed, piece):
    stage = failed.before_ad.record
    assert activity.judge(stage, piece) == activity.judge(stage)


def test_a_saved_trace_keeps_it(failed, tmp_path, monkeypatch):
    failed.save(tmp_path / "saved")
    expected = [str(failed.activity(op)) for op in failed.before_ad.ops]
    monkeypatch.setattr(Compiler, "run", None)
    opened = irlens.load(tmp_path / "saved")
    assert [str(opened.activity(op)) for op in opened.before_ad.ops] == expected


def test_the_terminal_marks_inactive_ops(tmp_path):
    (tmp_path / "m.mlir").write_text(REQUESTS["fwddiff"][0])
    options = ["--pipeline", "enzyme", "--stage", "before-ad", "--overlay", "activity"]
    shown = support.command("show", tmp_path / "m.mlir", *options).stdout.splitlines()
    marked = "\n".join(line for line in shown if line.startswith("·"))
    assert "stablehlo.sqrt" in marked
    assert "stablehlo.tan" not in marked


SAMPLE = [("causal", "reverse"), ("gru", "reverse"), ("floor", "forward"), ("cond", "reverse")]


@pytest.mark.parametrize(
    ("name", "mode"),
    [SAMPLE[0], *(pytest.param(*one, marks=pytest.mark.slow) for one in SAMPLE[1:])],
)
def test_active_ops_are_those_that_get_adjoints(name, mode):
    trace = irlens.trace(as_loss(PROGRAMS[name]), *arguments(), ad=mode, argnums=0)
    compared, lacking, extra = disagreements(trace)
    assert compared > 5
    assert (lacking, extra) == ([], [])
    assert {op in trace.activity(op).path for op in trace.before_ad.ops if op.active} == {True}


def loss(w, unused, x):
    return jnp.sum(jnp.exp(jnp.tanh(x @ w)) * jnp.sin(x))


ONES = np.ones((4, 4), np.float32)


@pytest.fixture(scope="module")
def small():
    return irlens.trace(loss, ONES, ONES, ONES, ad="reverse", argnums=(0, 1))


def test_only_the_module_that_ad_gets_has_activity(small):
    assert {op.active for stage in (small[0], small.after_ad) for op in stage.ops} == {None}
    with pytest.raises(irlens.InputError, match="AD does not get that module"):
        small.activity(small.final.ops[1])
    with pytest.raises(irlens.InputError, match="takes an op"):
        small.activity()


def test_the_graph_dims_inactive_ops(small):
    dim = [line for line in small.before_ad.graph().dot.splitlines() if '"dim ' in line]
    assert len(dim) == 1
    assert "sine" in dim[0]


def test_a_zero_gradient_is_noted_and_an_unused_argument_is_not(small):
    def rounded(x):
        return jnp.sum(jnp.round(2 * x) ** 2)

    assert not jax.grad(rounded)(ONES).any()
    [note] = irlens.trace(rounded, ONES, ad="reverse").findings
    assert (note.kind, note.severity) == ("zero-gradient", "note")
    assert note.op == "stablehlo.round_nearest_even"
    assert small.findings == []


def test_sweeps_stand_side_by_side_with_the_kept_values_between(small):
    graph = small.after_ad.graph(layout="sweeps")
    forward, reverse = sides(graph)
    assert forward[1] < reverse[0]
    kept = [line for line in graph.dot.splitlines() if "kept: 4x4xf32" in line]
    assert any("sine" in line for line in kept)
    assert all(" fwd " in line for line in kept)
    with pytest.raises(irlens.InputError, match="has no sweeps"):
        small.before_ad.graph(layout="sweeps")
    with pytest.raises(irlens.InputError, match="no layout 'round'"):
        small.after_ad.graph(layout="round")
