"""A report is still written where its script cannot be made, or cannot run."""

import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.render.writers.markdown import markdown
from irlens.report import issue, script
from irlens.search.case import Case
from irlens.search.run_symptoms import WrongBatch


def test_a_wrong_batching_rule_has_no_script():
    run = irlens.load(support.function("%a = stablehlo.sine %x"), "cse").state.run
    run.wait()
    case = Case.at(run.stages[0], run.steps)
    assert script.files(WrongBatch("stablehlo.sine"), case, run, None) == {}


def test_an_opt_tool_with_no_wheel_beside_it(monkeypatch):
    monkeypatch.setattr("irlens.engine.enzyme_home.site", lambda release=None: None)
    facts = issue.Facts(None, Compiler("my-opt"), False, trial=(False, ""))
    text = markdown(issue.document(facts, {}))
    assert "With Python 3.11:\n\n```sh\npip install enzyme-ad jax\n" in text
    assert "The passes ran in `my-opt`." in text
