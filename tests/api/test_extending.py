"""What docs/internals/extending.md promises: an addition shows everywhere by itself."""

import pytest

import irlens
import support
from irlens.checks import blame
from irlens.checks.compile import registry
from irlens.checks.run.references import final_stage
from irlens.record.changes import LeaveOut
from irlens.repair.remedies import catalogue
from irlens.repair.remedy import Remedy
from irlens.session.session import Session

pytestmark = pytest.mark.slow
SINE = support.function("%a = stablehlo.sine %x")


def everywhere(trace, folder):
    session = Session(trace)
    session.settle()
    trace.report(folder)
    return [repr(trace.verified), str(session.summary()), (folder / "issue.md").read_text()]


@pytest.mark.parametrize("offset", [0, 1])
def test_a_reference(offset, monkeypatch, tmp_path):
    def reference(trial, stage, sample):
        results = [result + offset for result in trial.runnable(stage).interpret(sample.arrays)]
        return trial.expecting(results, "my way gives", stage, sample)

    monkeypatch.setattr(final_stage, "OTHER_WAYS", [final_stage.OtherWay("my way", reference)])
    trace = irlens.load(SINE, "cse")
    assert trace.verify().verdict == ("fails" if offset else "holds")
    if offset:
        assert all("but my way gives" in text for text in everywhere(trace, tmp_path))
    else:
        assert any("against my way" in what for what in trace.verified.covered)


def test_a_check_and_a_remedy(monkeypatch, tmp_path):
    def check(run):
        ops = [n for n, op in enumerate(run.final.table.ops) if op.name == "stablehlo.tanh"]
        found = irlens.Finding("pass-failure", "error", "No tanh is wanted.")
        return [blame.at(found, run.final, op) for op in ops]

    def propose(problem):
        yield Remedy((LeaveOut(("enzyme-hlo-opt",)),), "It is my own.")

    monkeypatch.setattr(registry, "checks", lambda: [("compiled", check)])
    trace = irlens.load(support.function("%a = stablehlo.tanh %x"), "cse,enzyme-hlo-opt")
    monkeypatch.setattr(catalogue, "CATALOGUE", [(propose, ("finding", *catalogue.USUAL))])
    assert trace.verify()[0].remedies == (
        "Leave out the pass enzyme-hlo-opt. No help: it still fails, with pass-failure on stablehlo.tanh.",
    )
    for text in everywhere(trace, tmp_path):
        assert "No tanh is wanted." in text and "Leave out the pass enzyme-hlo-opt" in text
    assert not (tmp_path / "reproduce.py").exists()
