"""Answers that are made before they are asked for."""

import gc

import irlens
import support
from irlens.session.preparing import Preparer
from irlens.session.session import Session


def test_each_large_stage_is_worked_out_once_whoever_comes_first():
    sines = [f"%v{n + 1} = stablehlo.sine %v{n}" for n in range(1000)]
    text = support.function("%dead = stablehlo.abs %x", "%v0 = stablehlo.cosine %x", *sines)
    session, computed = Session(irlens.load(text, "symbol-dce,cse")), []

    def compute(*asked):
        computed.append(asked)
        return session.ask(*asked)

    preparer, thresholds = Preparer(compute), gc.get_threshold()
    assert "stablehlo.abs" in "".join(preparer.answer(["code", "0"])["lines"])
    preparer.work_ahead(session.run)
    expected = [("code", "0"), ("diff", "0", "0"), ("code", "2"), ("diff", "0", "2")]
    assert computed == expected
    assert preparer.answer(["diff", "0", "2"])["counts"]["removed"] == 1
    assert "stablehlo.abs" not in "".join(preparer.answer(["code", "2"])["lines"])
    assert computed == expected
    assert gc.get_threshold() == thresholds
