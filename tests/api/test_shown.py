"""What results say, and that they say it once."""

import inspect
import json
import re
from importlib import metadata

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import models
import support
from irlens.model.document import Code, Columns, Document, Items, Name, Sentence
from irlens.render.writers import html, markdown, text, tree

EXAMPLES = sorted(support.EXAMPLES.iterdir())


def sentences(words):
    return re.split(r"(?<=[.?!]) (?=[A-Z])", words)


@pytest.mark.parametrize("file", support.slow_except(EXAMPLES[-2:], EXAMPLES), ids=str)
def test_a_message_is_one_sentence(file):
    trace = irlens.load(file)
    found = [*trace.findings, *trace.verify()]
    assert found
    for finding in found:
        assert sentences(finding.message) == [finding.message]
        assert finding.op is None or finding.op.rpartition(".")[2] in finding.message


def test_after_a_failure_to_compile_verify_adds_no_note():
    trace = irlens.load(support.TAN)
    assert trace.verify() == trace.findings and trace.verified.verdict == "fails"


def test_a_list_of_findings_prints_as_findings():
    findings = irlens.load(support.TAN).findings
    assert isinstance(findings, list) and repr(findings) == str(findings[0])
    assert "No derivative for stablehlo.tan" in findings._repr_html_()
    assert json.dumps(findings[0].kind) == '"missing-derivative"'
    assert repr([findings[0].kind]) == "['missing-derivative']"


def test_a_kind_from_a_later_release_is_kept():
    assert str(irlens.Finding("not-yet-known", "note", "A.")) == "note[not-yet-known]: A."


@pytest.mark.slow
def test_a_repair_says_its_cost_once():
    def loss(x):
        y = jnp.tan(x)
        return jnp.arctanh(y / 4).sum()

    repair = irlens.trace(loss, np.float32([0.1, 0.2]), ad="reverse").repair()
    assert len(repair.changes) == 2 and repr(repair).count("Rounding error") == 1
    assert repr(repair).count("linear map") == 1
    assert all("Rounding error" in change.cost for change in repair.changes)


def test_many_patterns_that_a_build_lacks_are_one_warning():
    lacking = [f"not_yet_{number}" for number in range(30)]
    header = f"// Pass pipeline:\n// {support.patterns(*lacking)}\n"
    (warning,) = irlens.load(header + support.function("%a = stablehlo.sine %x")).findings
    assert warning.kind == "left-out" and "28 more" in warning.message
    assert re.findall(r"not_yet_\d+", warning.detail) == lacking


def test_the_exported_types_can_be_inspected():
    types = [one for name in irlens.__all__ if inspect.isclass(one := getattr(irlens, name))]
    assert {irlens.Op, irlens.Diff, irlens.Blame, irlens.Repair, irlens.Tape} < set(types)
    assert all(inspect.getmembers(one) and one.__doc__ for one in types)
    assert irlens.__version__ == metadata.version("irlens")
    loss, args = models.mlp()
    trace = irlens.trace(loss, *args, ad="reverse")
    got = [trace.tape(), trace.diff(0, 1), trace[0].ops[0], trace.experiments, trace[0].graph()]
    assert all(type(one) in types for one in got)


def test_every_writer_keeps_text_as_text():
    hostile = "<b>@you #1 [a](http://b) \x1b[2J"
    blocks = [
        Sentence((hostile, Name(hostile)), label="Label"),
        Items([hostile]),
        Code.of(hostile),
        Columns([hostile], [[hostile]]),
        irlens.Finding("crash", "error", hostile).plus(hostile),
    ]
    document = Document(hostile, [Document(hostile, blocks)])
    assert text.plain(document).count("@you") == 10 and "\x1b" not in text.plain(document)
    assert html.html(document).count("&lt;b&gt;@you") == 10
    assert json.dumps(tree.tree(document)).count("@you") == 10
    written = markdown.markdown(document)
    outside_code = re.sub(r"(?s)```.*?```|`[^`]*`", "", written)
    assert written.count("@you") == 10 and not re.search(r"[<@\[\x1b]|http|#1", outside_code)


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("It fails (in dot_general).", "It fails (in `dot_general`)."),
        ("tan (In[1]:7): no rule", "tan (`In[1]:7`): no rule"),
        ("(my_file.py, line 3)", "(`my_file.py`, line 3)"),
        ("(as in concat_to_pad(1)), too", "(as in `concat_to_pad(1)`), too"),
        ("so (a*b)*(c), then", "so `(a*b)*(c)`, then"),
        ("(`irlens check` says so)", "(`irlens check` says so)"),
        ("[link](target)", "`[link](target)`"),
    ],
)
def test_markdown_keeps_a_sentences_parentheses_out_of_its_code(words, written):
    assert markdown.markdown(Document("", [Sentence(words)])) == f"{written}\n"


def test_a_stage_is_asked_for_by_an_index_or_a_name():
    trace = irlens.load(support.function("%a = stablehlo.sine %x"), "cse,canonicalize")
    assert trace[np.int64(1)] is trace["cse"] and trace[-1] is trace["final"]
    with pytest.raises(irlens.InputError, match="an index or a name"):
        trace[1:]
