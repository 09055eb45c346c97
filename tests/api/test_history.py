"""Undo and Redo, on plans that are never run."""

import random

import pytest

from irlens import InputError
from irlens.session.workbench.history import History
from irlens.surveys.experiment.plan import Plan


def typed(text):
    return Plan((), text=text)


def history_of(**experiments):
    history = History()
    for name, texts in experiments.items():
        for text in texts:
            history = history.changed(name, typed(text))
    return history


def texts(history):
    return {name: plan.text for name, plan in history.plans.items()}


def reachable(history):
    """Every text that pressing Undo and Redo shows, on any run."""
    while history.undoes(None):
        history, _ = history.undone(None)
    found = set()
    for name in history.plans:
        while history.undoes(name):
            history, _ = history.undone(name)
        found.add(history.plans[name].text)
        while history.redoes(name) and name in history.redone(name).plans:
            history = history.redone(name)
            found.add(history.plans[name].text)
    return found


def test_undo_and_redo_touch_only_the_experiment_on_show():
    history, shown = history_of(a="12", b="34").undone("a")
    assert (shown, texts(history)) == ("a", {"a": "1", "b": "4"})
    assert (history.undoes("a"), history.undoes("b")) == (None, "the last change to b")
    assert (history.redoes("a"), history.redoes("b")) == ("the undone change to a", None)
    assert texts(history.redone("a")) == {"a": "2", "b": "4"}
    for step, name in ((history.undone, "a"), (history.redone, "b"), (history.undone, None)):
        with pytest.raises(InputError, match="nothing to"):
            step(name)


def test_a_change_after_undo_keeps_what_was_undone():
    history = history_of(a="123").undone("a")[0].changed("a", typed("4"))
    assert history.redoes("a") is None
    seen = ""
    while history.undoes("a"):
        history, _ = history.undone("a")
        seen += history.plans["a"].text
    assert seen == "231"


def test_a_deletion_is_undone_from_a_run_with_no_name_and_can_be_redone():
    history = history_of(a="12", b="3").deleted("a")
    assert (history.undoes(None), history.undoes("b")) == ("deleting a", None)
    history, shown = history.undone(None)
    assert (shown, texts(history)) == ("a", {"a": "2", "b": "3"})
    assert history.redoes("a") == "deleting a"
    assert texts(history.redone("a")) == {"b": "3"}
    assert history.changed("a", typed("4")).redoes("a") is None


def test_an_experiment_whose_name_was_taken_comes_back_under_another():
    history, shown = history_of(a="1", b="2").deleted("a").renamed("b", "a").undone(None)
    assert (shown, texts(history)) == ("experiment 1", {"a": "2", "experiment 1": "1"})


def test_what_a_cell_replaces_or_deletes_can_be_undone():
    history = history_of(a="1", b="2").following({"a": typed("3")})
    assert texts(history) == {"a": "3"} and reachable(history) == set("123")


@pytest.mark.parametrize("seed", range(20))
def test_no_sequence_of_actions_loses_a_plan_or_touches_another_experiment(seed):
    generator, history, shown, written = random.Random(seed), History(), None, set()
    actions = ["change", "undo", "redo"] * 2 + ["delete", "rename", "duplicate", "switch"]
    for turn in range(120):
        action, before, was_shown = generator.choice(actions), texts(history), shown
        if action == "change":
            written.add(str(turn))
            shown = shown or history.new_name()
            history = history.changed(shown, typed(str(turn)))
        elif action == "undo" and history.undoes(shown):
            history, shown = history.undone(shown)
            assert texts(history.redone(shown)) == before
        elif action == "redo" and history.redoes(shown):
            history = history.redone(shown)
            shown = shown if shown in history.plans else None
            assert texts(history.undone(shown)[0]) == before
        elif action == "delete" and shown:
            history, shown = history.deleted(shown), None
        elif action == "rename" and shown and (name := generator.choice("abc")) not in before:
            history, shown = history.renamed(shown, name), name
        elif action == "duplicate" and shown:
            plan, shown = history.plans[shown], history.new_name()
            history = history.changed(shown, plan)
        elif action == "switch":
            shown = generator.choice([None, *before])
        others = {name: text for name, text in before.items() if name != was_shown}
        assert others.items() <= texts(history).items()
        assert reachable(history) == written
