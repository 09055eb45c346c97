"""What Copy as gives is run: as Python, as a lit test, and Julia's passes without irlens."""

import json
import random
import re

import pytest

import irlens
import support
from irlens.session.answers import Position
from irlens.session.workbench.branches import Workbench
from support import autodiff, bare, function, patterns, plain

MODULE = function(
    "%a = stablehlo.multiply %x, %x", "%b = stablehlo.abs %a", "%c = stablehlo.sine %b",
    "%d = stablehlo.sine %b", "%e = stablehlo.add %c, %d", name="f", arguments="x",
) + function(autodiff("%r", "f"))  # fmt: skip
AD = 'enzyme{postpasses="canonicalize,remove-unnecessary-enzyme-ops,enzyme-simplify-math"}'
PATTERNS = patterns("abs_positive_simplify", "add_simplify<16>", "mul_simplify<16>")
STEPS = [
    "canonicalize{max-iterations=1}", PATTERNS, "func.func(cse)", AD,
    "arith-raise{stablehlo=true}", "inline{default-pipeline=cse}", "canonicalize", "cse",
    PATTERNS, "inline", "symbol-dce",
]  # fmt: skip
NAMES = ["cse", "canonicalize", "inline", "abs_positive_simplify", "add_simplify", "sccp"]


class Editor:
    """One experiment, changed as the explorer does it."""

    def __init__(self, first):
        self.bench = Workbench(first)
        self.shown = self.bench.own

    @property
    def trace(self):
        return self.shown.session.trace

    def ask(self, *question):
        return self.bench.ask(self.bench.overview(self.shown)["key"], *question)

    def do(self, *change):
        key = self.bench.overview(self.shown)["key"]
        self.shown, _ = self.bench.change(self.shown, key, Position(0, -1, "code"), *change)

    def change_at_random(self, generator):
        pipeline, name = self.ask("pipeline"), generator.choice(NAMES)
        steps, left_out = pipeline["steps"], pipeline["leftOut"]
        stage, at = str(generator.randrange(len(self.trace))), generator.randrange(len(steps) or 1)
        match generator.choice(["edit", "apply", "add", "leave out", "bare", "off", "move"]):
            case "edit":
                text = self.ask("editable", stage)["text"]
                return self.do("edit", stage, text.replace(".sine", ".tanh", 1))
            case "apply":
                return self.do("apply", stage, generator.choice(left_out or NAMES))
            case "add":
                steps.insert(at, {"passes": name, "origin": None, "on": True, "typed": True})
            case "leave out":
                left_out = sorted({*left_out} ^ {name, "patterns" if at == 1 else "cse"})
            case "bare" if steps and steps[at]["name"] != "patterns":
                steps[at] |= {"passes": steps[at]["name"], "origin": None}
            case "off" if steps:
                steps[at]["on"] = not steps[at]["on"]
            case "move" if steps:
                steps.insert(generator.randrange(len(steps)), steps.pop(at))
        return self.do("rearrange", steps, left_out)


def run_as_python(editor, first):
    exec(editor.ask("recipe", "python")["text"], names := {"trace": "another one"})
    return names["experiment"]


def job_of_julia(trace, first):
    """The module and passes of a line that gives its passes as a string."""
    try:
        passes = re.search(r'optimize=("(?:[^"\\]|\\.)*")', trace.recipe("julia"))
    except irlens.InputError as error:
        assert "Julia has no line" in str(error)
        return None
    return passes and (first[0].text, json.loads(passes[1]))


def test_a_pass_whose_options_were_removed_stays_without_them():
    editor = Editor(first := irlens.load(MODULE, f"{AD},cse"))
    ad, cse = editor.ask("pipeline")["steps"]
    editor.do("rearrange", [ad | {"passes": "enzyme", "origin": None}, cse], [])
    (expected,) = bare((MODULE, "enzyme,cse"))
    assert plain(run_as_python(editor, first).final.text) == plain(expected)
    assert plain(expected) != plain(first.final.text)


@pytest.mark.parametrize("seed", support.slow_except([0], range(5)))
def test_every_recipe_ends_in_the_experiments_final_module(seed):
    generator, first = random.Random(seed), irlens.load(MODULE, ",".join(STEPS))
    editor, jobs, finals = Editor(first), [], []
    for _ in range(10):
        editor.change_at_random(generator)
        trace = editor.trace
        for again in (run_as_python(editor, first), irlens.load(trace.recipe("lit"))):
            assert again.steps == trace.steps
            assert [plain(again[at].text) for at in (0, -1)] == [
                plain(trace[at].text) for at in (0, -1)
            ]
        if trace.final and (job := job_of_julia(trace, first)):
            jobs.append(job), finals.append(plain(trace.final.text))
    assert list(map(plain, bare(*jobs))) == finals


@pytest.mark.slow
@pytest.mark.parametrize("pipeline", ["all", "reactant:all"])
def test_the_steps_of_a_named_pipeline_are_copied_as_they_are(pipeline):
    editor = Editor(first := irlens.load(MODULE, pipeline))
    editor.do("rearrange", editor.ask("pipeline")["steps"][1:], ["abs_positive_simplify"])
    editor.do("apply", "0", "abs_positive_simplify")
    again = run_as_python(editor, first)
    assert again.steps == editor.trace.steps and again.final.text == editor.trace.final.text
    assert len(editor.trace.recipe()) < 400
