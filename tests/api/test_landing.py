"""Where a switch between runs lands. The text of a stage says which side of AD it is on."""

import random
import time

import pytest

import irlens
from irlens.api.trace import Trace
from irlens.engine import calls
from irlens.pipeline import steps, tree
from irlens.session.answers import Position
from irlens.session.session import Session
from irlens.session.workbench import plans
from irlens.session.workbench.landing import near
from support import CYCLE, CYCLE_PIPELINE, autodiff, function

SQUARE = function(
    "%a = stablehlo.multiply %x, %x", "%b = stablehlo.sine %a", name="f", arguments="x"
)
MODULE = SQUARE + function(autodiff("%r", "f"))
AD = 'enzyme{postpasses="canonicalize,remove-unnecessary-enzyme-ops"}'
STEPS = ["cse", "canonicalize", "cse", AD, "cse", "canonicalize", "inline", "cse"]


@pytest.fixture(scope="module")
def first():
    return irlens.load(MODULE, ",".join(STEPS))


def land(old, stage, new, op=-1, view="code"):
    sessions = Session(old), Session(new)
    for session in sessions:
        session.settle()
    return near(Position(stage, op, view), *sessions)


def is_before_ad(stage):
    return "enzyme.autodiff" in stage.text


def test_the_side_of_ad_and_the_landmarks_hold_between_any_two_pipelines(first):
    generator, runs = random.Random(0), [first]
    for _ in range(6):
        chosen = [*generator.choices(["cse", "canonicalize", "sccp"], k=generator.randint(3, 8))]
        chosen.insert(generator.randint(1, len(chosen) - 1), AD)
        runs.append(first[0].apply(",".join(chosen)))
    for old in runs:
        for new in runs:
            landed = [new[land(old, stage.index, new).stage] for stage in old]
            assert list(map(is_before_ad, landed)) == list(map(is_before_ad, old))
            for landmark in ("input", "before-ad", "after-ad", "final"):
                assert landed[old[landmark].index] is new[landmark]


def test_a_step_is_found_again_when_others_are_gone_or_it_has_other_options(first):
    fewer = first.without("canonicalize")
    assert [land(first, at, fewer).stage for at in range(9)] == [0, 1, 1, 2, 3, 4, 4, 5, 6]
    assert [land(fewer, at, first).stage for at in range(7)] == [0, 1, 3, 4, 5, 7, 8]
    chosen = ["sccp", *STEPS[:5], "canonicalize{max-iterations=3}", *STEPS[6:]]
    assert land(first, 6, first[0].apply(",".join(chosen))).stage == 7


def test_an_edit_stands_for_the_stage_that_it_was_made_from(first):
    early, late = (first[at].edit(first[at].text) for at in (2, 6))
    assert [land(one, 0, first).stage for one in (early, late)] == [2, 6]
    assert (land(late, 0, early).stage, land(early, 5, late).stage) == (4, 1)
    assert land(first, 5, early, view="edit") == (3, -1, "edit")
    assert land(first, 4, late, view="ad") == (0, -1, "code")


def test_a_run_that_fails_in_ad_meets_the_mended_one_before_ad():
    failing = irlens.load(MODULE.replace("sine", "tan"), ",".join(STEPS))
    mended = failing[1].edit(failing[1].text.replace("tan", "sine"))
    assert land(failing, 3, mended, view="cause") == (2, -1, "code")
    assert land(failing, 3, mended, view="cost") == (2, -1, "cost")
    stage, op, _ = land(mended, 5, failing)
    assert failing[stage].ops[op - 1].name == "stablehlo.tan"


def test_the_selection_follows_to_its_counterpart_or_is_dropped(first):
    def selected(name, new):
        (op,) = (op for op in first[1].ops if op.name == name)
        stage, landed, _ = land(first, 1, new, op.index)
        return None if landed < 0 else new[stage].ops[landed - 1].text.split(" : ")[0]

    longer = MODULE.replace("%a =", "%n = stablehlo.negate %x : tensor<4xf32>\n%a =")
    longer = first[0].edit(longer.replace("%x, %x", "%n, %x"))
    assert selected("stablehlo.sine", longer) == "%2 = stablehlo.sine %1"
    assert selected("stablehlo.sine", first[0].edit(MODULE.replace("sine", "tanh"))) is None


def test_a_run_that_has_not_reached_ad_yet_is_waited_for(first, monkeypatch):
    before, call = Session(first), calls.call
    before.settle()

    def slowly(*job, on_event=lambda _: None, **options):
        """So small a module may be through AD before the test has looked."""

        def late(event):
            time.sleep(0.1)
            on_event(event)

        return call(*job, on_event=late, **options)

    monkeypatch.setattr(calls, "call", slowly)
    for landmark in ("before-ad", "after-ad"):
        plan = plans.edited(first, first[0].record, MODULE.replace("sine", "cosine"))
        running = Trace.of(first.state.family.carry_out(plan, first.state))
        assert running.state.run.after_ad is None
        at = near(Position(first[landmark].index, -1, "code"), before, Session(running))
        assert running[at.stage] is running[landmark]


def test_an_endless_run_with_no_ad_ahead_is_not_waited_for(first):
    before = Session(first)
    before.settle()
    plan = plans.edited(first, first["after-ad"].record, CYCLE)
    plan = plan.with_steps(steps.split(tree.parse(CYCLE_PIPELINE)), first.state.run)
    running = first.state.family.carry_out(plan, first.state)
    try:
        near(Position(first["after-ad"].index, -1, "code"), before, Session(Trace.of(running)))
        assert running.run.outcome is None
    finally:
        running.run.cancel()
