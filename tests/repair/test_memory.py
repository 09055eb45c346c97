"""Verified repairs on disk."""

import os
import shutil
import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest

import irlens
from irlens.engine.compiler import Compiler
from irlens.repair import memory
from irlens.repair.jax import function
from repair.gradients import assert_same, searches

X = jnp.array([0.1, 0.5, -0.9])

SCRIPT = """
import irlens, jax, jax.numpy as jnp, psutil
print(*jax.jit(irlens.grad(lambda x: jnp.tan(x).sum()))(jnp.zeros(2)), len(psutil.Process().children()))
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("IRLENS_CACHE", str(tmp_path / "cache"))


@pytest.mark.slow
def test_the_next_process_starts_no_compiler():
    first, second = (subprocess.check_output([sys.executable, "-c", SCRIPT]).split() for _ in "12")
    assert first[:2] == second[:2] == [b"1.0", b"1.0"]
    assert int(first[2]) > 0 == int(second[2])


def scaled(factors, slope):
    f = jax.custom_jvp(lambda x: x * factors)
    f.defjvp(lambda p, t: (f(*p), slope * factors * t[0]))
    return lambda x: f(x).sum()


@pytest.mark.slow
@pytest.mark.filterwarnings("error:JAX computes")
def test_a_constant_or_a_rule_is_part_of_the_key_and_the_files_may_be_lost():
    def repairs_anew(loss):
        function._programs.clear()
        with searches() as made:
            assert_same(irlens.grad(loss)(X), jax.grad(loss)(X))
        return bool(made)

    assert [repairs_anew(scaled(X, slope)) for slope in (2.0, 2.0, 3.0)] == [True, False, True]
    for path in memory.folder().iterdir():
        path.write_bytes(path.read_bytes()[:-20])
    assert repairs_anew(scaled(X, 2.0))
    shutil.rmtree(memory.folder().parent)
    assert repairs_anew(scaled(X, 2.0))
    assert repairs_anew(scaled(-X, 2.0))


def test_another_compiler_has_another_key():
    assert memory.key(Compiler(), "q") != memory.key(Compiler(release="0.0.15"), "q")


def test_it_is_bounded_and_keeps_what_was_used_last(monkeypatch):
    monkeypatch.setattr(memory, "MOST_FILES", 3)
    for age, key in enumerate("abc"):
        memory.remember(key, key * 2)
        os.utime(memory.folder() / f"{key}.mlir.gz", (age, age))
    assert memory.recall("a") == "aa"
    memory.remember("d", "dd")
    assert list(map(memory.recall, "abcd")) == ["aa", None, "cc", "dd"]
    monkeypatch.setattr(memory, "MOST_BYTES", 1000)
    memory.remember("e", os.urandom(2000).hex())
    assert memory.recall("e") is None and memory.recall("d") == "dd"


def test_without_a_folder_to_write_to_nothing_is_kept(tmp_path):
    (tmp_path / "cache").write_text("a file")
    memory.remember("a", "text")
    assert memory.recall("a") is None
