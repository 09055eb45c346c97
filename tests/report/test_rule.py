"""The derivative that a report gives for the guilty op."""

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
from irlens.model.errors import Refused
from irlens.repair.jax import counterparts, lone_rule
from support import TAN, function


@pytest.mark.slow
def test_a_report_has_the_rule_for_tan(tmp_path):
    irlens.load(TAN).report(tmp_path)
    rule = (tmp_path / "derivative.mlir").read_text()
    issue = (tmp_path / "issue.md").read_text()
    assert rule.strip() in issue and "agreed with finite differences" in issue
    x, cotangent = np.float32([0.7]), np.float32([2])
    [gradient] = irlens.load(rule, pipeline="none").final.run(x, cotangent)
    np.testing.assert_allclose(gradient, 2 / np.cos(x) ** 2, rtol=1e-5)


def rule_for(line, mode):
    stage = irlens.load(function(line), pipeline="none")[0]
    return lone_rule.verified(stage.record, stage.ops[1].index, mode)


def test_the_forward_rule_takes_a_tangent_for_each_operand():
    rule = irlens.load(rule_for("%a = stablehlo.divide %x, %y", "forward").text, pipeline="none")
    x, y, dx, dy = (np.full(4, number, np.float32) for number in (3, 2, 1, 5))
    np.testing.assert_allclose(rule.final.run(x, y, dx, dy)[0], dx / y - x * dy / y**2, rtol=1e-6)


def test_a_rule_that_does_not_verify_is_not_given(monkeypatch):
    monkeypatch.setattr(counterparts, "of", lambda *_: lambda x: [jnp.sin(x)])
    with pytest.raises(Refused, match="does not agree with finite differences"):
        rule_for("%a = stablehlo.tan %x", "reverse")
