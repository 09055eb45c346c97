"""A saved trace keeps what verify and bisect found."""

import json
import zipfile

import jax.numpy as jnp
import numpy as np
import pytest

import irlens
import support
from irlens.engine.compiler import Compiler
from irlens.session.session import Session

X, Y = np.float32([-2, 3]), np.float32([3, 4])


def shown(trace):
    session = Session(trace)
    session.settle()
    summary = session.summary()
    case = session.ask("case", 0, 0)
    # The Python reaches its own trace, and a saved one has no function to offer.
    case["workarounds"] = [one["blocks"][0] for one in case["workarounds"]]
    return summary["findings"], summary["verified"], case


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    trace = irlens.trace(lambda x, y: jnp.sin(jnp.abs(x * y)), X, Y)
    assert trace.verified is None
    assert trace.bisect().fixes
    path = tmp_path_factory.mktemp("found") / "a"
    trace.save(path)
    return trace, path


def test_they_are_shown_without_a_compiler(found, tmp_path, monkeypatch):
    trace, path = found
    expected = shown(trace), repr(trace.bisect()), trace.bisect().fixes
    monkeypatch.setattr(Compiler, "run", None)
    irlens.load(path).save(tmp_path / "again")
    opened = irlens.load(tmp_path / "again")
    [finding] = opened.verified
    assert finding.kind == "wrong-value"
    np.testing.assert_array_equal(finding.inputs, [X, Y])
    assert opened.verified.covered == trace.verified.covered
    blame = opened.bisect()
    assert (blame.pattern, blame.rewrite.removed) == ("abs_positive_simplify", 1)
    assert (shown(opened), repr(blame), blame.fixes) == expected
    assert "error[wrong-value]" in repr(opened)
    assert "Pattern abs_positive_simplify is at fault" in repr(opened)


@pytest.mark.slow
def test_a_report_goes_on_from_them(found, tmp_path):
    assert irlens.load(found[1]).report(tmp_path / "bug").reproduced


def test_a_fault_with_no_workaround(tmp_path, monkeypatch):
    trace = irlens.load(support.EXAMPLES / "reactant-paste.txt")
    assert trace.bisect().fixes == []
    expected = shown(trace)
    assert "optimise only after AD" in str(expected[2])
    trace.save(tmp_path / "a")
    monkeypatch.setattr(Compiler, "run", None)
    assert shown(irlens.load(tmp_path / "a")) == expected


def test_a_clean_verify_is_kept(tmp_path):
    trace = irlens.trace(jnp.sin, X)
    covered = trace.verify().covered
    trace.save(tmp_path / "a")
    opened = irlens.load(tmp_path / "a")
    assert covered
    assert (opened.verified, opened.verified.covered) == ([], covered)
    assert covered[0] in repr(opened)


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["verified"].update(marks={"0": "fine"}),
        lambda saved: saved["verified"]["findings"][0].update(stage=999),
        lambda saved: saved["verified"]["findings"][0].update(inputs=["tensor<9xf32>"]),
        lambda saved: saved["bisected"][0].update(words=None),
        lambda saved: saved["bisected"][0]["rewrite"].update(stages=[]),
    ],
)
def test_damage_is_named(found, tmp_path, damage):
    with zipfile.ZipFile(found[1]) as old, zipfile.ZipFile(tmp_path / "b", "w") as new:
        name, *others = old.namelist()
        damage(manifest := json.loads(old.read(name)))
        new.writestr(name, json.dumps(manifest))
        for other in others:
            new.writestr(other, old.read(other))
    with pytest.raises(irlens.InputError, match="damaged saved trace"):
        irlens.load(tmp_path / "b")
