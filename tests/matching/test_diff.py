"""Diffs are by op."""

import random
import re

import pytest

import irlens
import support
from support import function

UNARY, BINARY = ["sine", "cosine", "negate", "abs"], ["add", "multiply", "subtract"]


def stage(*lines):
    return irlens.load(function(*lines), "none")[0]


def counts(diff):
    return diff.added, diff.removed, diff.changed, diff.moved


def random_lines(rng, count):
    names, lines = ["%x", "%y"], []
    for number in range(count):
        op = rng.choice(UNARY + BINARY)
        operands = rng.choices(names[-6:], k=1 + (op in BINARY))
        lines.append(f"%v{number} = stablehlo.{op} {', '.join(operands)}")
        names.append(f"%v{number}")
    return lines


def test_renumbering_is_no_change():
    # Removing the first op renumbers every value after it.
    trace = irlens.load(
        function("%d = stablehlo.abs %x", "%a = stablehlo.sine %x", "%b = stablehlo.add %a, %y"),
        "canonicalize,cse",
    )
    assert counts(trace.diff(0, 1)) == (0, 1, 0, 0)
    assert [line[0] for line in str(trace.diff(0, 1)).splitlines() if line[0] in "+-"] == ["-"]
    assert not trace.diff(1, 2)
    assert not trace[2].changed


def test_other_names_and_locations_are_no_change():
    a = stage("%a = stablehlo.sine %x", "%b = stablehlo.add %a, %y")
    b = stage(f'%9 = stablehlo.sine %x : {support.T} loc("f.jl":1:1)', "%0 = stablehlo.add %9, %y")
    assert not irlens.diff(a, b)
    assert not irlens.load(a.text, "strip-debuginfo").diff(0, 1)


def test_a_pass_that_only_rewires_an_operand_is_a_change():
    text = function(
        "%a = stablehlo.negate %x",
        "%b = stablehlo.negate %a",
        "%c = stablehlo.add %b, %y",
        "%d = stablehlo.add %a, %c",
    )
    trace = irlens.load(text, support.patterns("involution_neg_simplify<16>"))
    assert counts(trace.diff(0, 1)) == (0, 1, 1, 0)
    assert "+    %1 = stablehlo.add %arg0, %arg1" in str(trace.diff(0, 1))


def test_swapped_operands_are_a_change():
    diff = irlens.diff(
        stage("%a = stablehlo.subtract %x, %y"), stage("%a = stablehlo.subtract %y, %x")
    )
    assert counts(diff) == (0, 0, 1, 0)


def test_a_change_in_a_body_that_is_not_printed_shows_on_its_op():
    text = """func.func @main(%x: tensor<4xf32>, %z: tensor<f32>) -> tensor<f32> {
      %r = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
      return %r : tensor<f32>
    }"""
    a, b = (irlens.load(t, "none")[0] for t in (text, text.replace(".add", ".maximum")))
    assert re.search(r"^\+.*applies stablehlo.maximum", str(irlens.diff(a, b)), re.MULTILINE)


def test_a_moved_op():
    lines = ["%a = stablehlo.sine %x", "%b = stablehlo.abs %y", "%c = stablehlo.add %a, %b"]
    assert counts(irlens.diff(stage(*lines), stage(lines[1], lines[0], lines[2]))) == (0, 0, 0, 1)


@pytest.mark.parametrize("seed", range(12))
def test_one_rewired_operand_is_exactly_one_changed_op(seed):
    rng = random.Random(seed)
    lines = random_lines(rng, 40)
    edited, at = list(lines), rng.randrange(8, 40)
    head, operand = edited[at].rsplit(" ", 1)
    edited[at] = f"{head} {'%x' if operand != '%x' else '%y'}"
    assert counts(irlens.diff(stage(*lines), stage(*edited))) == (0, 0, 1, 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_diff_accounts_for_every_op_and_line_and_agrees_with_changed(seed):
    trace = irlens.load(
        function(*random_lines(random.Random(seed), 60)), "cse,cse,enzyme-hlo-opt,cse"
    )
    for a, b in [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (4, 0)]:
        diff = trace.diff(a, b)
        assert len(trace[a].ops) + diff.added - diff.removed == len(trace[b].ops)
        assert bool(diff) == (trace[a].text != trace[b].text)
        assert b != a + 1 or bool(diff) == trace[b].changed
        for side, index in (("left", a), ("right", b)):
            lines = [getattr(row, side) for row in diff._comparison.rows if getattr(row, side) >= 0]
            assert lines == list(range(len(trace[index].text.splitlines())))
