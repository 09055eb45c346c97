"""Does `irlens.grad` give JAX's gradient in other libraries?  Usage: libraries.py [LIBRARY ...]

Each model is repaired under `jit`, so on generated inputs alone, with an empty cache. It counts if
the gradient then equals `jax.grad` on five other inputs. A second process then times its first
call, against JAX's first. The libraries are the dependency group `libraries` of pyproject.toml.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings

import jax
import numpy as np
from library_models import MODELS


def first_call(grad, loss, args):
    began = time.monotonic()
    function = jax.jit(grad(loss))
    jax.block_until_ready(function(*args))
    return function, time.monotonic() - began


def measure(library, who):
    loss, inputs = MODELS[library][1]()
    random = np.random.default_rng(2024)
    args = inputs(random)
    if who == "jax":
        return {"seconds": first_call(jax.grad, loss, args)[1]}
    import irlens

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ours, seconds = first_call(lambda f: irlens.grad(f), loss, args)
    said = [str(one.message) for one in caught if str(one.message).startswith("JAX computes")]
    theirs, error = jax.jit(jax.grad(loss)), 0.0
    for args in (inputs(random) for _ in range(5)):
        got, want = (
            np.concatenate(list(map(np.ravel, jax.tree.leaves(f(*args))))) for f in (ours, theirs)
        )
        error = np.maximum(error, np.abs(got - want).max() / np.abs(want).max())
    return {"seconds": seconds, "why": "".join(said), "error": float(error)}


def in_a_new_process(library, who, cache):
    command = [sys.executable, __file__, "--measure", library, who]
    environment = os.environ | {"IRLENS_CACHE": cache}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main(chosen):
    print("| library | model | by | first call | next process | JAX's first | difference |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    reasons, right, by_enzyme = [], 0, 0
    for library in chosen or MODELS:
        with tempfile.TemporaryDirectory() as cache:
            first, again, theirs = (
                in_a_new_process(library, who, cache) for who in ("irlens", "irlens", "jax")
            )
        times = " | ".join(f"{run['seconds']:.1f} s" for run in (first, again, theirs))
        error = max(first["error"], again["error"])
        by = "JAX" if first["why"] else "Enzyme"
        print(f"| {library} | {MODELS[library][0]} | {by} | {times} | {error:.0e} |", flush=True)
        reasons += [f"{library}: {first['why']}"] * bool(first["why"])
        right += error < 1e-3
        by_enzyme += error < 1e-3 and by == "Enzyme"
    print(f"\n{right} give JAX's gradient, {by_enzyme} of them by Enzyme.", *reasons, sep="\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(sys.argv[1:])
