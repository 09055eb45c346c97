"""Releases in irlens's own folder. No test here needs the network."""

import importlib.util
import sys

from irlens.engine import enzyme_home


def test_the_newest_release_is_used_and_a_whole_environment_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("IRLENS_ENGINE_DIR", str(tmp_path))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    (tmp_path / "current" / "bin").mkdir(parents=True)
    (tmp_path / "current" / "bin" / "python").touch()
    sites = tmp_path / sys.implementation.cache_tag
    (sites / "0.0.15").mkdir(parents=True)
    assert (enzyme_home.site(), enzyme_home.site("0.0.15")) == (None, str(sites / "0.0.15"))
    for release in ("0.0.100", "0.0.16"):
        (sites / release).mkdir()
    assert enzyme_home.site() == str(sites / "0.0.100")
