"""Blame that is finer than a pass. Each fault here is a real one of the installed Enzyme."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import irlens
import support
from irlens.search import built_in
from irlens.session.session import Session
from support import T, autodiff, function

HLO_OPT = "inline,enzyme-hlo-opt"
X = np.array([[1.0, 2.0], [4.0, 8.0]], np.float32)


def padded_sums(x):
    wider = lax.pad(jnp.sin(x), 3.0, [(0, 0, 0), (1, 0, 0)])
    return lax.reduce(wider, 0.0, lax.add, [0])


def test_the_pattern_inside_hlo_opt(tmp_path):
    trace = irlens.trace(padded_sums, X, pipeline=HLO_OPT)
    assert not np.allclose(trace.final.run(X)[0], padded_sums(X))
    blame = trace.bisect()
    assert (blame.pass_name, blame.part, blame.pattern) == (built_in.PASS, "pattern", "reduce_pad")
    assert (blame.op, blame.source) == ("stablehlo.reduce", support.line_of(padded_sums, "reduce"))
    assert "inferred" in blame.summary and blame.rewrite
    trace.save(tmp_path / "saved.irlens")
    assert irlens.load(tmp_path / "saved.irlens").bisect().part == "pattern"


@pytest.mark.slow
@pytest.mark.parametrize(
    "later", ["", "," + support.patterns("reduce_pad")], ids=["alone", "twice"]
)
def test_a_switch_of_hlo_opt_is_the_workaround(later):
    trace = irlens.trace(padded_sums, X, pipeline=HLO_OPT + later)
    (fix,) = trace.bisect().fixes
    assert "enzyme-hlo-opt{passses=24573}" in fix.pipeline
    assert ("leave out the pattern reduce_pad" in fix.title) == bool(later)
    fixed = irlens.trace(padded_sums, X, pipeline=fix.pipeline)
    np.testing.assert_allclose(fixed.final.run(X)[0], padded_sums(X), rtol=1e-6)
    assert trace.reduce().pipeline == "enzyme-hlo-opt"


def test_a_pattern_that_fails_in_another_way_is_only_a_lead():
    trace = irlens.trace(lambda x: (x @ x.T)[3:, 2::2], np.ones((5, 1), "f4"), pipeline=HLO_OPT)
    blame = trace.bisect()
    assert (blame.pass_name, blame.part, blame.pattern) == (built_in.PASS, None, None)
    assert "slice_dot_general goes wrong here in another way" in blame.summary


def corner(x):
    x = jnp.tanh(x) + 1
    square = x @ x.T
    doubled = 2 * square
    part = doubled[3::2, 2::2]
    return jnp.exp(part)


def test_the_op_of_a_crash_with_no_location():
    trace = irlens.trace(corner, np.ones((4, 1), "f4"), pipeline=HLO_OPT)
    (crash,) = trace.findings
    assert (crash.kind, crash.op, crash.source) == ("crash", None, None)
    assert "bisect" in " ".join(crash.advice)
    blame = trace.bisect()
    assert (blame.op, blame.source) == ("stablehlo.slice", support.line_of(corner, "part ="))
    assert "stablehlo.dot_general" in blame.summary
    assert "tanh" not in blame.summary and "exponential" not in blame.summary


def checking(request, expected, read="%got"):
    """A main that holds one of its values to a constant."""
    return f"""\
func.func @main() {{
  %x = stablehlo.constant dense<0.5> : {T}
  %y = stablehlo.constant dense<1.0> : {T}
  {request}
  %want = stablehlo.constant dense<{expected:e}> : {T}
  stablehlo.custom_call @check.expect_almost_eq({read}, %want) {{has_side_effect = true}} : ({T}, {T}) -> ()
  return
}}
"""


ATANH = function(f"%a = chlo.atanh %x : {T} -> {T}", name="f", arguments=("x",))


def test_the_derivative_rule_behind_a_failed_check():
    trace = irlens.load(ATANH + checking(autodiff("%got", "f"), 1 / (1 - 0.5**2)), "only_enzyme")
    check = next(f for f in trace.verify() if f.op == "stablehlo.custom_call")
    blame = trace.bisect(check)
    assert (blame.pass_name, blame.part) == ("enzyme", "derivative rule")
    assert (blame.op, blame.source) == ("chlo.atanh", "<text>:2")


def test_a_wrong_rule_that_the_check_does_not_read_is_not_blamed():
    trace = irlens.load(ATANH + checking(autodiff("%got", "f"), 2, read="%x"), "only_enzyme")
    found = trace.verify()
    assert "chlo.atanh" in [f.op for f in found]
    blame = trace.bisect(next(f for f in found if f.op == "stablehlo.custom_call"))
    assert (blame.pass_name, blame.part, blame.op) == (None, None, None)


ROWS = np.arange(8.0).reshape(2, 4)
ROTATED = f"""\
// RUN: enzymexlamlir-opt %s --enzyme-batch
func.func private @f(%x: {T}) -> {T} {{
  %l, %m = "enzymexla.multi_rotate"(%x) <{{dimension = 0 : i32, left_amount = 1 : i32, right_amount = 0 : i32}}> : ({T}) -> ({T}, {T})
  return %l : {T}
}}
func.func @main() {{
  %rows = stablehlo.constant dense<{ROWS.tolist()}> : tensor<2x4xf32>
  %got = "enzyme.batch"(%rows) <{{fn = @f, batch_shape = array<i64: 2>}}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %want = stablehlo.constant dense<{np.roll(ROWS, -1, axis=1).tolist()}> : tensor<2x4xf32>
  stablehlo.custom_call @check.expect_eq(%got, %want) {{has_side_effect = true}} : (tensor<2x4xf32>, tensor<2x4xf32>) -> ()
  return
}}
"""


def test_the_batching_rule_behind_a_failed_check():
    trace = irlens.load(ROTATED)
    assert trace.verify()[0].op == "stablehlo.custom_call"
    blame = trace.bisect()
    assert (blame.pass_name, blame.part) == ("enzyme-batch", "batching rule")
    assert (blame.op, blame.source) == ("enzymexla.multi_rotate", "<text>:3")
    faults = Session(trace).faults
    assert faults.can_follow(trace.verify()[0])
    assert blame.summary in json.dumps(faults.case(trace.verify()[0])["cause"])


@pytest.mark.slow
def test_the_report_of_a_batching_rule_has_a_script(tmp_path):
    assert irlens.load(ROTATED).report(tmp_path / "report").reproduced


def doubling(steps_before):
    """The counter ends at 10. Checkpointing takes it to end at the limit, 9."""

    def loss(x):
        if steps_before:
            x = irlens.checkpointed(lax.fori_loop)(0, steps_before, lambda _, h: h + h, x)
        loop = irlens.checkpointed(lax.while_loop)
        count, y = loop(lambda s: s[0] < 9, lambda s: (s[0] + 2, s[1] + s[1]), (0, x))
        return (y * count).sum()

    return loss


def traced(loss):
    with jax.enable_x64():
        pipeline = "inline,only_enzyme,arith-raise{stablehlo=true}"
        return irlens.trace(loss, jnp.array([0.01, 0.02]), ad="reverse", pipeline=pipeline)


@pytest.mark.slow
def test_checkpointing_of_one_loop_among_two():
    loss = doubling(steps_before=4)
    trace, right = traced(loss), 2**4 * 2**5 * 10
    assert trace.final.run()[-1][0] != right
    blame = trace.bisect()
    assert (blame.pass_name, blame.part, blame.op) == ("enzyme", "checkpointing", "stablehlo.while")
    assert blame.source == support.line_of(loss, "count, y")
    assert blame.summary.count("stablehlo.while") == 1


@pytest.mark.slow
def test_a_repair_turns_checkpointing_off():
    repaired = traced(doubling(steps_before=0)).repair()
    assert "checkpointing off" in repr(repaired)
    np.testing.assert_allclose(repaired.trace.final.run()[-1], 2**5 * 10)


@pytest.mark.slow
def test_checkpointing_is_not_blamed_for_a_wrong_rule_in_its_loop():
    def loss(x):
        return irlens.checkpointed(lax.fori_loop)(
            0, 5, lambda _, h: jnp.arctanh(20 * h) / 20, x
        ).sum()

    blame = traced(loss).bisect()
    assert (blame.part, blame.op) == ("derivative rule", "chlo.atanh")


def extremes(x):
    groups = jnp.array([0, 0, 1, 1])
    high = jax.ops.segment_max(jnp.sin(x), groups, num_segments=2)
    low = jax.ops.segment_min(x, groups, num_segments=2)
    return (high * low).sum()


def test_a_reduced_module_keeps_the_users_op():
    trace = irlens.trace(extremes, jnp.arange(4.0), ad="reverse")
    combiners = {
        support.line_of(extremes, f"segment_{end}"): f"stablehlo.{end}imum"
        for end in ("max", "min")
    }
    assert {finding.source for finding in trace.findings} == set(combiners)
    for finding in trace.findings:
        names = {op.name for op in trace.reduce(finding)[0].ops}
        assert names & set(combiners.values()) == {combiners[finding.source]}


@pytest.mark.slow
def test_the_report_names_the_repair(tmp_path):
    trace = irlens.trace(extremes, jnp.arange(4.0), ad="reverse")
    issue = (trace.report(tmp_path / "report").path / "issue.md").read_text()
    workarounds = issue.partition("## Workarounds")[2].partition("##")[0].strip()
    assert workarounds.startswith("A repair works around it")
    assert "scatter-max" in workarounds and "verify finds no error" in workarounds


@pytest.mark.slow
def test_a_pattern_whose_mistake_xla_makes_too(tmp_path):
    def window(x, start, offset):
        wide = lax.dynamic_slice(x, [start], [4], allow_negative_indices=False)
        return lax.dynamic_slice(wide, [offset], [2], allow_negative_indices=False)

    trace = irlens.trace(window, np.arange(6, dtype="f4"), 3, 1, pipeline=HLO_OPT)
    blame = trace.bisect()
    assert blame.pattern == "dynamic_slice_dynamic_slice"
    assert blame.fixes == [] and "--xla_disable_hlo_passes=algsimp" in blame.why_no_fix
    assert trace.report(tmp_path / "report").reproduced
