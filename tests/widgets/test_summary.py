"""What the explorer is told about its trace."""

import irlens
import support
from irlens.checks.run.verify import Verification
from irlens.model.finding import Finding
from irlens_widgets.explorer.widget import Explorer


def test_a_verification_from_another_cell_comes_with_its_findings(monkeypatch):
    wrong = Finding("wrong-gradient", "error", "The gradient is wrong.")
    monkeypatch.setattr("irlens.checks.run.verify.verify", lambda *_, **__: Verification([wrong]))
    monkeypatch.setattr("irlens_widgets.explorer.widget.warm", lambda _: None)
    trace = irlens.load(
        support.function(f"%r = stablehlo.add %x, %y : {support.T}"), pipeline="cse"
    )
    explorer = Explorer(trace)
    assert explorer._settling.wait(60)
    assert explorer.state["summary"]["findings"] == []

    trace.verify()
    trace.experiments["again"] = trace
    assert [one["kind"] for one in explorer.state["summary"]["findings"]] == ["wrong-gradient"]
    explorer.close()
