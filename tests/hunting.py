"""Programs for a hunt that are written by hand, with faults of enzyme-ad 0.0.16."""

import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.inputs import pipelines
from irlens.pipeline import steps, tree
from irlens.surveys.hunt import specimen

CROP_THEN_PAD = """\
func.func @main(%x: tensor<4xf64>) -> tensor<4xf64> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %a = stablehlo.pad %x, %zero, low = [-1], high = [0], interior = [0] : (tensor<4xf64>, tensor<f64>) -> tensor<3xf64>
  %b = stablehlo.pad %a, %zero, low = [1], high = [0], interior = [0] : (tensor<3xf64>, tensor<f64>) -> tensor<4xf64>
  return %b : tensor<4xf64>
}
"""
CONSTANT_CLAMP = """\
func.func @main() -> tensor<2xf64> {
  %x = stablehlo.constant dense<[1.0, 3.0]> : tensor<2xf64>
  %low = stablehlo.constant dense<0.0> : tensor<f64>
  %high = stablehlo.constant dense<2.0> : tensor<f64>
  %y = stablehlo.clamp %low, %x, %high : (tensor<f64>, tensor<2xf64>, tensor<f64>) -> tensor<2xf64>
  return %y : tensor<2xf64>
}
"""
SHORT_LOOP = """\
func.func @main(%x: tensor<2xf64>, %y: tensor<2xf64>) -> tensor<2xf64> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %two = stablehlo.constant dense<2> : tensor<i64>
  %r:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i64>, tensor<2xf64> cond {
    %more = stablehlo.compare LT, %i, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %two : tensor<i64>
    stablehlo.return %next, %y : tensor<i64>, tensor<2xf64>
  }
  return %r#1 : tensor<2xf64>
}
"""
"""XLA takes it for a loop of no steps."""
TWO = support.patterns("pad_pad<1>", "clamp_const_prop")
"""Only 0.0.15 aborts in the second."""


def passes(pipeline="all"):
    return steps.split(tree.parse(pipelines.resolve(pipeline, Compiler()).text))


def written(text, mode="none", draw=1):
    """The module's one function, as a hunt would have made it."""
    function = irlens.load(text, "none")[0].record.draft().module.body.ops[0]
    *ops, end = function.body.ops
    return specimen.specimen(mode, (0, 0), draw, function.body.arguments, ops, end.operands)
