"""What Reduce says of its module, in the explorer, the offline page and the report."""

import json
import re

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.report.privacy import Scrubber
from irlens.session import offline
from irlens.session.session import Session
from irlens.workers import limits


def ops_in(text):
    """Each op of these modules has a line of its own."""
    return len(re.findall(r"^ +(?:%\w+ = |func\.func |return )", text, re.MULTILINE))


def reduced_section(trace, keep_paths):
    page = offline.contents(trace, Scrubber(trace.state.run, keep_paths))
    (case,) = (one for key, one in page["answers"].items() if json.loads(key)[0] == "case")
    return case["reduced"]


@pytest.mark.slow
def test_the_counts_are_those_of_the_module_shown(monkeypatch, tmp_path):
    said = []
    monkeypatch.setattr(limits, "report", said.append)
    trace = irlens.load(support.TAN)
    session = Session(trace)
    session.settle()
    session.faults.reduce(session.findings[0])
    section = session.faults.case(session.findings[0])["reduced"]
    shown = section["copies"]["Copy"]
    sentence = f"From {ops_in(support.TAN.read_text())} ops to {ops_in(shown)}."
    counts = [int(n) for n in re.findall(r"Down to (\d+) ops", "\n".join(said))]
    assert counts[-1] == ops_in(shown)
    assert counts == sorted(counts, reverse=True)
    assert section["blocks"][0]["words"].startswith(sentence)
    trace.report(tmp_path / "bug")
    assert sentence in (tmp_path / "bug" / "issue.md").read_text()
    assert ops_in((tmp_path / "bug" / "test.mlir").read_text()) == ops_in(shown)
    assert sentence in support.command("reduce", support.TAN).stderr


@pytest.mark.slow
def test_the_page_has_a_module_that_was_reduced_from_python_but_not_its_arguments():
    def f(x):
        return jnp.where(x > 0, jnp.sqrt(jnp.where(x <= 0, 1, x)), 0.0).sum()

    trace = irlens.trace(f, np.array([-1.0, 4.0], "f4"), ad="reverse")
    small = trace.reduce()
    private, whole = (reduced_section(trace, keep_paths) for keep_paths in (False, True))
    for section in (private, whole):
        assert small[0].text.strip() in section["copies"]["Copy"]
    assert "ARGUMENT" in json.dumps(whole)
    assert "ARGUMENT" not in json.dumps(private)
    start = trace[int(re.search(r"began at stage (\d+)", json.dumps(whole))[1])]
    assert f"which has {len(start.ops)}." in whole["blocks"][0]["words"]
