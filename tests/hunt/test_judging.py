"""Screening, fired patterns and causes, on programs whose faults are known."""

import pytest

import support
from hunting import CROP_THEN_PAD, passes, written
from irlens.engine.compiler import Compiler
from irlens.pipeline import steps
from irlens.report import lit
from irlens.surveys.hunt import causes, firing
from irlens.surveys.hunt.screening import Sieve


def wide(*lines):
    return support.function(*lines).replace("f32", "f64")


SOUND = wide("%s = stablehlo.sine %x", "%p = stablehlo.multiply %s, %y")
ABORTS = wide(
    "%i = stablehlo.iota dim = 0 : tensor<4xi32>",
    "%c = stablehlo.constant dense<4> : tensor<4xi32>",
    "%m = stablehlo.compare EQ, %c, %i : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>",
    "%s = stablehlo.select %m, %x, %y : tensor<4xi1>, tensor<4xf64>",
)
CLAMP = wide(
    "%c = stablehlo.constant dense<0.5> : tensor<f64>",
    "%d = stablehlo.constant dense<1.5> : tensor<f64>",
    "%s = stablehlo.clamp %c, %x, %d : (tensor<f64>, tensor<4xf64>, tensor<f64>) -> tensor<4xf64>",
)


def examined(text, mode="none", known=(), without=()):
    fewer = [steps.without_patterns(without, step) for step in passes()]
    return causes.examine(
        written(text, mode), passes(), Sieve(Compiler(), fewer), known, lit.header
    )


@pytest.mark.parametrize("mode", ["none", "reverse", "forward", "batch"])
def test_only_the_faulty_ones_among_many_are_suspects(mode):
    texts = [SOUND, CROP_THEN_PAD, SOUND, SOUND, ABORTS, SOUND]
    programs = [written(text, mode, draw) for draw, text in enumerate(texts, 9)]
    assert Sieve(Compiler(), passes()).suspects(programs) == [1, 4]


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_wrong_rule_is_a_suspect_and_a_right_complex_one_is_not(mode):
    wrong = wide("%t = stablehlo.tanh %x", "%s = chlo.atanh %t : tensor<4xf64> -> tensor<4xf64>")
    right = SOUND.replace("f64", "complex<f64>")
    assert Sieve(Compiler(), passes()).suspects([written(t, mode) for t in (wrong, right)]) == [0]


def test_a_pattern_has_fired_only_if_it_was_applied():
    twice = wide("%a = stablehlo.negate %x", "%b = stablehlo.negate %a")
    head = passes(support.patterns("pad_pad<1>", "slice_slice<16>", "involution_neg_simplify"))
    programs = [written(text) for text in (SOUND, twice, CROP_THEN_PAD)]
    fired = firing.newly_fired(programs, Compiler(), head, ())
    assert fired == {"involution_neg_simplify": 1, "pad_pad": 2}
    assert firing.newly_fired(programs, Compiler(), head, fired) == {}


def test_a_patterns_fault_under_ad_is_filed_without_ad():
    cause, program = examined(CROP_THEN_PAD, "reverse").caught
    assert (cause.name, cause.kind, cause.op) == ("pad_pad", "wrong-value", "stablehlo.pad")
    assert "enzyme.autodiff" not in program


def test_a_known_pattern_does_not_hide_the_next():
    both = CROP_THEN_PAD.replace(
        "return %b",
        "%p = stablehlo.multiply %x, %y : tensor<4xf64>\n%q = stablehlo.abs %p : tensor<4xf64>\n"
        "%r = stablehlo.atan2 %b, %q : tensor<4xf64>\nreturn %r",
    ).replace("%x: tensor<4xf64>", "%x: tensor<4xf64>, %y: tensor<4xf64>")
    first = examined(both).caught.cause
    second = examined(both, known=[first], without=first.patterns).caught.cause
    assert {first.pattern, second.pattern} == {"pad_pad", "abs_positive_simplify"}


def test_a_missing_rule_is_no_cause():
    outcome = examined(wide("%s = stablehlo.sine %x", "%t = stablehlo.tan %s"), "reverse")
    assert outcome.caught is None and outcome.trait.startswith("stablehlo.tan ")


def test_a_rule_that_crashes_is_one_cause_on_whatever_op():
    outcome = examined(CLAMP, "forward")
    cause = outcome.caught.cause
    assert cause.name == "enzyme-forward-clamp-crash" and outcome.trait.startswith(
        "stablehlo.clamp"
    )
    assert cause._replace(op="stablehlo.while").among([cause]) is cause
    assert cause._replace(op="stablehlo.while", words="other").among([cause]) is None
    assert cause._replace(mode="reverse").among([cause]) is None
