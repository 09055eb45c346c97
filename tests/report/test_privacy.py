import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import irlens
import support
from irlens.checks.run import wording
from irlens.execute.samples import Sample
from irlens.report.privacy import Scrubber
from irlens.search.run_symptoms import Differs
from support import T, function

REALS = np.float32([-7312.5, 1625.25, 4812.75])
INTEGERS = np.int32([-731259, 162525, 481275])
PADS = support.patterns("pad_pad<1>")


def crop_then_pad(x):
    zero = jnp.zeros((), x.dtype)
    return jax.lax.pad(jax.lax.pad(x, zero, [(-1, 0, 0)]), zero, [(1, 0, 0)])


def leaked(folder, values):
    """Those that some file of the report holds, be it rounded."""
    texts = []
    for path in folder.iterdir():
        if path.suffix == ".npz":
            texts += (str(array.tolist()) for array in np.load(path).values())
        elif path.suffix == ".html":  # less the explorer's own script and the packed data
            page = path.read_text()
            texts.append(support.unpacked(page).removeprefix(page))
        else:
            texts.append(path.read_text())
    numbers = re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?!\w)", "\n".join(texts))
    seen = np.array(numbers, float)
    return [value for value in np.ravel(values).tolist() if (abs(seen - abs(value)) < 1).any()]


@pytest.mark.parametrize("values", [REALS, INTEGERS], ids=["reals", "integers"])
def test_no_file_holds_the_arguments_if_made_up_ones_show_the_fault(values, tmp_path):
    trace = irlens.trace(crop_then_pad, values, pipeline=PADS)
    assert str(values[0]) in trace.verify()[0].in_full
    report = trace.report(tmp_path)
    assert (report.reproduced, report.own_values, leaked(tmp_path, values)) == (True, 0, [])
    assert "own arguments" not in repr(report) + (tmp_path / "issue.md").read_text()


class OnlyOnTheFirstReal(Differs):
    def seen_in(self, case):
        has_it = any(REALS[0] in array for array in case.inputs)
        return super().seen_in(case) if has_it else None


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_value_that_the_fault_needs_is_kept_alone_and_owned_up_to(
    is_stopped, tmp_path, monkeypatch
):
    if is_stopped:
        monkeypatch.setattr("irlens.repair.investigation.Investigation.reduced.__defaults__", (0,))
    trace = irlens.trace(crop_then_pad, REALS, pipeline=PADS)
    report = trace.report(tmp_path, OnlyOnTheFirstReal(gradient=False))
    assert (report.reproduced, report.own_values) == (True, 1)
    assert leaked(tmp_path, REALS) == [REALS[0]]
    assert "1 value taken or computed from your own arguments" in repr(report)
    assert "from the reporter's own arguments" in (tmp_path / "issue.md").read_text()


class OnAnyOnlyIfWhole(OnlyOnTheFirstReal):
    def seen_in(self, case):
        is_whole = any(array.shape == REALS.shape for array in case.inputs)
        return Differs.seen_in(self, case) if is_whole else super().seen_in(case)


def test_a_larger_module_is_better_than_one_that_needs_the_arguments():
    trace = irlens.trace(crop_then_pad, REALS, pipeline=PADS)
    reduced = trace.state.investigation(OnAnyOnlyIfWhole(gradient=False)).reduced()
    assert (reduced.own_values, reduced.case.inputs[0].tolist()) == (0, [1, 2, 3])


@pytest.mark.parametrize("op", ["stablehlo.sine %x", "stablehlo.no_such_op %x"])
def test_a_fault_that_needs_no_inputs_gets_none(op, tmp_path):
    values = [*REALS.tolist(), 9173.5]
    text = f"// ARGUMENT: dense<{values}> : {T}\n{function(f'%a = {op}', arguments='x')}"
    trace = irlens.load(text, "cse")
    trace.report(tmp_path, None if trace.findings else lambda one: "sine" in one[0].text)
    assert (tmp_path / "test.mlir").exists() and leaked(tmp_path, values) == []


@pytest.mark.slow
def test_a_nan_is_explained_without_the_values(tmp_path):
    trace = irlens.trace(
        lambda x: jnp.where(x > 0, jnp.sqrt(x), 3 * x * x).sum(), REALS, ad="reverse"
    )
    finding = next(found for found in trace.verify() if found.kind == "non-finite")
    values, fixes = [*REALS, 6 * REALS[0]], trace.bisect(finding).fixes
    assert "-7312.5" in finding.in_full and "-43875" in str([finding, *fixes])
    trace.report(tmp_path, finding)
    assert leaked(tmp_path, values) == []
    assert "sqrt(…)" in (tmp_path / "issue.md").read_text()


@pytest.mark.parametrize(
    ("said", "public"),
    [
        ("result 0 at [2] is -7.5e-05 but should be 3.", "result 0 at […] is … but should be …."),
        ("it is 1.5-2j, inf+3j or True", "it is ……, inf… or …"),
        (
            "stage 3 at In[1]:3 (m-2.py:14), in float64",
            "stage 3 at In[1]:3 (m-2.py:14), in float64",
        ),
    ],
)
def test_values_go_and_places_stay(said, public):
    scrub = Scrubber(irlens.load("module {}", "cse").state.run, keep_paths=False)
    note = irlens.Finding("not-checked", "note", "No.", evidence=(f"On inputs[0], {said}",))
    assert scrub.finding(note).evidence[0] == f"On inputs[0], {public}"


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
