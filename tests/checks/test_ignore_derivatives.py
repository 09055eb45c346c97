"""A derivative that is ignored on purpose is no error, and hides none."""

import numpy as np
import pytest

import irlens

V, N = "tensor<3xf64>", "tensor<i64>"
X = np.array([0.2, -0.5, 0.7])
pytestmark = pytest.mark.filterwarnings("ignore:Stage")


def ignore(result, operand):
    return f"{result} = enzyme.ignore_derivatives {operand} : {V} -> {V}"


def op(text):
    return f"{text} : {V}"


def atanh(result, operand):
    return f"{result} = chlo.atanh {operand} : {V} -> {V}"


def call(result, name, operand):
    return f"{result} = func.call @{name}({operand}) : ({V}) -> {V}"


def function(name, *lines):
    return "\n".join(
        [f"func.func private @{name}(%x: {V}) -> {V} {{", *lines, op("return %y"), "}\n"]
    )


def differentiated(functions, mode="reverse", name="main"):
    request, given, wanted = {
        "reverse": ("autodiff", "active", "activenoneed"),
        "forward": ("fwddiff", "dup", "dupnoneed"),
    }[mode]
    return f"""{functions}func.func @{name}(%x: {V}, %d: {V}) -> {V} {{
  %g = enzyme.{request} @f(%x, %d) <{{activity = [#enzyme.activity<enzyme_{given}>], ret_activity = [#enzyme.activity<enzyme_{wanted}>]}}> : ({V}, {V}) -> {V}
  return %g : {V}
}}
"""


STOP = function("stop", ignore("%y", "%x"))
PLAIN = function(
    "f", op("%s = stablehlo.sine %x"), ignore("%h", "%s"), op("%y = stablehlo.multiply %h, %x")
)
CALLED_TWICE = STOP + function(
    "f",
    call("%a", "stop", "%x"),
    op("%p = stablehlo.multiply %a, %x"),
    call("%b", "stop", "%p"),
    op("%y = stablehlo.multiply %b, %p"),
)
LOOP = function(
    "f",
    *(f"%n{n} = stablehlo.constant dense<{n}> : {N}" for n in (0, 1, 3)),
    f"%end, %y = stablehlo.while(%i = %n0, %v = %x) : {N}, {V} cond {{",
    f"%go = stablehlo.compare LT, %i, %n3 : ({N}, {N}) -> tensor<i1>",
    "stablehlo.return %go : tensor<i1> } do {",
    op("%c = stablehlo.cosine %v"),
    ignore("%h", "%c"),
    op("%w = stablehlo.multiply %h, %v"),
    f"%j = stablehlo.add %i, %n1 : {N}",
    f"stablehlo.return %j, %w : {N}, {V} }}",
)
BRANCH = function(
    "f",
    f"%e = stablehlo.slice %x [0:1] : ({V}) -> tensor<1xf64>",
    "%s = stablehlo.reshape %e : (tensor<1xf64>) -> tensor<f64>",
    "%z = stablehlo.constant dense<0.1> : tensor<f64>",
    "%p = stablehlo.compare GT, %s, %z : (tensor<f64>, tensor<f64>) -> tensor<i1>",
    '%y = "stablehlo.if"(%p) ({',
    ignore("%h", "%x"),
    op("%a = stablehlo.multiply %h, %x"),
    op("stablehlo.return %a") + " }, {",
    op("%b = stablehlo.sine %x"),
    op("stablehlo.return %b") + f" }}) : (tensor<i1>) -> {V}",
)


@pytest.mark.parametrize("mode", ["reverse", "forward"])
@pytest.mark.parametrize(
    "functions", [PLAIN, CALLED_TWICE, LOOP, BRANCH], ids=["plain", "calls", "loop", "branch"]
)
def test_the_operand_is_held_fixed(functions, mode):
    assert irlens.load(differentiated(functions, mode)).verify(X, X) == []


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_wrong_rule_beside_it_is_blamed(mode):
    lines = [
        atanh("%before", "%x"),
        call("%h", "stop", "%before"),
        op("%half = stablehlo.sine %h"),
        atanh("%after", "%half"),
        atanh("%guilty", "%x"),
        op("%y = stablehlo.multiply %after, %guilty"),
    ]
    text = differentiated(STOP + function("f", *lines), mode)
    (found,) = [f for f in irlens.load(text).verify(X, X) if f.severity == "error"]
    line = text.split("\n").index(atanh("%guilty", "%x")) + 1
    assert (found.op, found.source) == ("chlo.atanh", f"<text>:{line}")


def test_where_it_cannot_be_held_nothing_is_claimed():
    blocks = function(
        "f", ignore("%h", "%x"), "cf.br ^next", "^next:", op("%y = stablehlo.multiply %h, %x")
    )
    findings = irlens.load(differentiated(blocks)).verify(X, X)
    assert {f.kind for f in findings} == {"not-checked"}
    assert any("cannot be held fixed" in f.in_full for f in findings)


def test_inside_a_nested_derivative_nothing_is_claimed():
    inner = differentiated(PLAIN, "forward", "g").replace("@f(", "@k(")
    outer = function("f", f"%y = func.call @g(%x, %x) : ({V}, {V}) -> {V}")
    text = differentiated(inner.replace("func.func @g", "func.func private @g") + outer)
    assert {f.kind for f in irlens.load(text).verify(X, X)} == {"not-checked"}
