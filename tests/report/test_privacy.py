import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import irlens
import support
from irlens.checks.run import wording
from irlens.execute.samples import Sample
from irlens.report.privacy import Scrubber
from support import T, function


def test_a_report_keeps_symbols_that_look_like_paths(tmp_path):
    names = ('"/enc/layer/f"', '"/dec/layer/f"')
    helpers = [
        function(f"%a = stablehlo.{op} %x", name=n, arguments="x")
        for op, n in zip(("sine", "cosine"), names, strict=True)
    ]
    calls = [
        f'%{r} = call @{n}(%x) : ({T}) -> {T} loc("/home/me/secret/m.py":3:0)'
        for r, n in zip("ab", names, strict=True)
    ]
    text = "".join(helpers) + function(*calls, "%c = stablehlo.add %a, %b")
    irlens.load(text, "cse").report(tmp_path / "r")
    original = (tmp_path / "r" / "original.mlir").read_text()
    assert all(name in original for name in names)
    assert irlens.load(original).findings == []
    assert not any("secret" in file.read_text() for file in (tmp_path / "r").iterdir())
    assert "secret" not in support.unpacked((tmp_path / "r" / "explorer.html").read_text())


def test_overwriting_touches_only_an_earlier_report(tmp_path):
    trace = irlens.load(function("%a = stablehlo.sine %x"), "cse")
    (tmp_path / "inputs.npz").write_text("mine")
    for _ in range(2):
        trace.report(tmp_path, overwrite=True)
        assert (tmp_path / "inputs.npz").read_text() == "mine"

    (tmp_path / "test.mlir").write_text("of an earlier report")
    with (tmp_path / "issue.md").open("a") as issue:
        issue.write("- `test.mlir`: the reduced module\n")
    trace.report(tmp_path, overwrite=True)
    assert not (tmp_path / "test.mlir").exists()

    (tmp_path / "issue.md").unlink()
    with pytest.raises(irlens.InputError, match=r"would replace original\.mlir"):
        trace.report(tmp_path, overwrite=True)


def test_a_report_hides_the_arguments_and_names_the_cell(tmp_path, monkeypatch):
    shell = InteractiveShell()
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    code = "import jax.numpy as jnp\ndef f(x):\n    return jnp.arctanh(x).sum()"
    shell.run_cell(code, store_history=True).raise_error()
    f = shell.user_ns["f"]
    trace = irlens.trace(f, np.float32([0.312345, 0.154321]), ad="reverse")
    finding = trace.verify()[0]
    assert "0.312345" in str(finding)
    assert finding.source == "In[1]:3"

    trace.report(tmp_path, finding)
    page, issue = ((tmp_path / name).read_text() for name in ("explorer.html", "issue.md"))
    assert "Source: `In[1]:3`" in issue
    assert "tried none" in issue
    assert "0.312345" not in issue
    assert "0.312345" not in support.unpacked(page)
    assert not any(f.__code__.co_filename.encode() in p.read_bytes() for p in tmp_path.iterdir())


def test_a_finding_on_no_stage_hides_the_arguments_too():
    run = irlens.load(support.TAN).state.run
    sample = Sample("the given arguments", [np.float32([0.312345])], kind="given")
    found = wording.seen_on(irlens.Kind.WRONG_VALUE, "The whole call differs.", None, sample)
    assert found.inputs is None and "0.312345" in str(found.as_json())
    assert "0.312345" not in str(Scrubber(run, keep_paths=False).finding(found).as_json())


def test_so_does_one_that_an_earlier_release_saved(tmp_path):
    trace = irlens.load(support.ROOT / "tests/released/format-1/investigated.irlens")
    values = wording.in_words(trace.verified[0].inputs)
    assert values and values in trace.verified[0].message
    trace.save_html(tmp_path / "page.html")
    page = support.unpacked((tmp_path / "page.html").read_text())
    assert "on the given arguments" in page and f"arguments {values}" not in page
    assert "On the given arguments:" not in page


def test_a_path_is_cut_wherever_it_stands_in_a_list():
    scrub = Scrubber(irlens.load("module {}", "cse")[0].record.run, keep_paths=False)
    assert scrub.json({"rows": [3, "/srv/lab/tide.py"]}) == {"rows": [3, "tide.py"]}
