import random

import pytest

from irlens import InputError
from irlens.pipeline import steps, tree
from irlens.pipeline.tree import Nest, Pass


def random_pipeline(rng, depth=0):
    def element():
        if depth < 3 and rng.random() < 0.25:
            return Nest(rng.choice(["func.func", "any"]), random_pipeline(rng, depth + 1))
        made = Pass(
            rng.choice(["cse", "enzyme", "a-b-2"]),
            rng.choice(["", "flag", "n=1 l=a,b", "patterns=p<1>(2);q"]),
        )
        if depth < 3 and rng.random() < 0.3:
            inner = random_pipeline(rng, depth + 1)
            made = made.with_option("postpasses", tree.unparse(inner))
            assert tree.parse(made.option("postpasses")) == inner
        return made

    return tuple(element() for _ in range(rng.randint(1, 4)))


@pytest.mark.parametrize("seed", range(100))
def test_pipeline_text_round_trips(seed):
    pipeline = random_pipeline(random.Random(seed))
    assert tree.parse(tree.unparse(pipeline)) == pipeline
    assert list(tree.passes(steps.join(steps.split(pipeline)))) == list(tree.passes(pipeline))


def test_a_pattern_run_is_one_step_and_an_anchor_is_split():
    text = "any(cse , func.func(a,b{x=1}),enzyme-hlo-generate-td{patterns=p;q},transform-interpreter,enzyme-hlo-remove-transform,)"
    found = steps.split(tree.parse_for_module(text))
    assert [step.name for step in found] == ["cse", "a", "b", "patterns"]
    assert str(found[2]) == "func.func(b{x=1})"


@pytest.mark.parametrize("text", ["a{b", "f(a", "a)", "{x}", "a b", "f(" * 99])
def test_a_malformed_pipeline_names_the_place(text):
    with pytest.raises(InputError, match=r"at character \d+"):
        tree.parse(text)


def test_an_option_that_is_given_twice_is_set_or_removed_whole():
    twice = Pass("enzyme-wrap", "infn=f mode=ForwardMode infn=g")
    assert twice.with_option("infn", "main").options == "infn=main mode=ForwardMode"
    assert twice.with_option("infn", None).options == "mode=ForwardMode"
