"""The readers are regular expressions, and `re` had other faults in the first releases of 3.11."""

import re
import subprocess
import sys
import sysconfig

import pytest

import support
from install.test_install import UV, run

FETCHED = support.ROOT / ".tools" / "python-3.11.0" / "bin" / "python"
READERS = ["ir", *(f"inputs/test_{name}.py" for name in ("error_text", "forms", "older_forms", "pastes", "public_forms", "safety", "upgrade"))]  # fmt: skip


def unsafe_repeats(line):
    opened = []
    for token in re.finditer(r"\\.|\[\^?(?:\\.|[^\]])+\]|\((?:\?>)?|\)(?:[*+?]\+)?", line):
        if token[0].startswith("("):
            opened.append(token[0])
        elif token[0].startswith(")") and opened and opened.pop() == "(" and token[0] != ")":
            yield line.strip()


def test_a_group_that_repeats_possessively_is_atomic():
    """Before 3.11.5, `(?:ab)*+` keeps the `a` of a last try that fails. `(?>ab)*+` does not."""
    assert list(unsafe_repeats(r'r"(?:[)]\)b)*+"')) and not list(unsafe_repeats('r"(?>ab)*+"'))
    files = (support.ROOT / "explorer").rglob("*.py")
    lines = (line for file in files for line in file.read_text().splitlines())
    assert [found for line in lines for found in unsafe_repeats(line)] == []


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="it borrows this Python's packages")
def test_the_readers_on_the_oldest_python(tmp_path):
    run(UV, "venv", "--no-project", "--python", FETCHED if FETCHED.exists() else "3.11.0", tmp_path)
    borrow = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    (tmp_path / "lib" / "python3.11" / "site-packages" / "borrowed.pth").write_text(borrow)
    python = tmp_path / "bin" / "python"
    assert run(python, "--version").split() == ["Python", "3.11.0"]
    command = [python, "-m", "pytest", "-q", "-m", "not slow", "-p", "no:cacheprovider", *READERS]
    done = subprocess.run(command, cwd=support.ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
