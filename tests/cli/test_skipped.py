"""`irlens check` says what it left out, and what it covered."""

import json
import os

import pytest

import support

SINE = support.function("%s = stablehlo.sine %x")


def notes(folder):
    done = support.command("check", folder, "--pipeline", "cse", "--json")
    rows = json.loads(done.stdout)["findings"]
    assert {(row["kind"], row["severity"]) for row in rows} == {("not-checked", "note")}
    return done.returncode, {os.path.basename(row["file"]): row["message"] for row in rows}


def test_links_and_unknown_files_are_named(tmp_path):
    (tmp_path / "good.mlir").write_text(SINE)
    (tmp_path / "notes.txt").write_text("Buy milk.")
    (tmp_path / "link.mlir").symlink_to(tmp_path / "good.mlir")
    (tmp_path / "circle").symlink_to(tmp_path)
    status, said = notes(tmp_path)
    assert status == 0 and set(said) == {"notes.txt", "link.mlir", "circle"}
    assert "link" in said["circle"] and "no IR" in said["notes.txt"]
    printed = support.command("check", tmp_path, "--pipeline", "cse").stdout
    assert all(name in printed for name in said) and "3 skipped" in printed


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_what_cannot_be_read_is_named_and_the_rest_is_checked(tmp_path):
    (tmp_path / "good.mlir").write_text(SINE)
    (tmp_path / "locked.mlir").touch(0)
    (tmp_path / "shut").mkdir(0)
    status, said = notes(tmp_path)
    (tmp_path / "shut").chmod(0o700)
    assert status == 2 and set(said) == {"locked.mlir", "shut"}
    assert all("Permission denied" in message for message in said.values())


def test_verify_prints_what_it_covered():
    done = support.command("check", "-", "--pipeline", "cse", "--verify", stdin=SINE)
    assert done.returncode == 0 and "inputs with zeros" in done.stdout
