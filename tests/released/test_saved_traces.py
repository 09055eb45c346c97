"""Traces that the release saved open whole. What the release showed for them is the reference."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import irlens
from released import shown

FOLDER = Path(__file__).with_name("format-1")
RUNNABLE = ["gradient", "long-constant", "sharded"]
NAMES = [*RUNNABLE, "failed", "pasted", "unparsable", "dumps"]


def expected(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@pytest.mark.parametrize("name", NAMES)
def test_it_shows_what_the_release_showed(name):
    assert shown.contents(irlens.load(FOLDER / f"{name}.irlens")) == expected(name)["contents"]


@pytest.mark.parametrize("name", NAMES)
def test_saving_it_again_loses_nothing(name, tmp_path):
    irlens.load(FOLDER / f"{name}.irlens").save(tmp_path / "again")
    assert shown.contents(irlens.load(tmp_path / "again")) == expected(name)["contents"]


@pytest.mark.parametrize("name", RUNNABLE)
def test_it_runs_on_its_saved_arguments(name):
    results = shown.results(irlens.load(FOLDER / f"{name}.irlens"))
    np.testing.assert_allclose(results, expected(name)["results"], rtol=1e-5, atol=1e-5)


def test_verify_bisect_and_experiments_come_back_also_after_saving_again(tmp_path):
    irlens.load(FOLDER / "investigated.irlens").save(tmp_path / "again")
    for path in (FOLDER / "investigated.irlens", tmp_path / "again"):
        assert shown.investigation(irlens.load(path)) == expected("investigated")["investigation"]


def test_its_input_can_be_compiled_afresh():
    trace = irlens.load(FOLDER / "gradient.irlens", pipeline="only_enzyme")
    assert "patterns" not in [stage.name for stage in trace]
    np.testing.assert_allclose(trace.final.run(), expected("gradient")["results"], atol=1e-5)


def test_the_files_are_still_of_format_1():
    for name in NAMES:
        with zipfile.ZipFile(FOLDER / f"{name}.irlens") as archive:
            assert json.loads(archive.read("irlens-trace.json"))["version"] == 1
