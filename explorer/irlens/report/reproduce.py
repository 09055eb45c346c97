"""Reproduce the fault that issue.md describes. It needs only enzyme-ad and jax.

    python reproduce.py

Exit status: 1 if the fault shows, 0 if it does not, 2 if that could not be told.
It reads case.json and the files that this names, from its own folder.
"""

import json
import re
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# Enzyme may abort or never end, so it gets a process of its own.
COMPILE = """
import importlib.machinery, importlib.util, json, os, signal, sys
import enzyme_ad
# The compiler alone loads much faster than enzyme_ad.jax.
spec = importlib.machinery.PathFinder.find_spec("enzyme_call", [enzyme_ad.__path__[0] + "/jax"])
spec.loader.exec_module(enzyme_call := importlib.util.module_from_spec(spec))
text, pipeline, seconds = json.load(sys.stdin)
result = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
signal.alarm(seconds)
result.write(enzyme_call.run_pass_pipeline([], text, pipeline)[1])
result.close()
"""
TIMED_OUT = -14


def attempt(text: str, pipeline: str, seconds: int = 600) -> "subprocess.CompletedProcess[str]":
    job = json.dumps([text, pipeline, seconds])
    command = [sys.executable, "-c", COMPILE]
    done = subprocess.run(command, input=job, capture_output=True, text=True, errors="replace")
    if "ModuleNotFoundError" in done.stderr:
        raise RuntimeError("enzyme-ad is not installed for this Python; see issue.md.")
    return done


def compiled(text: str, *pipelines: str) -> str:
    done = attempt(text, ",".join(filter(None, pipelines)))
    if done.returncode:
        raise RuntimeError(f"The module does not compile:\n{done.stderr[-2000:]}")
    return done.stdout


def executable(text: str) -> Any:
    """The module as a function from a list of arrays to a list of arrays, on XLA's CPU."""
    import jax
    import numpy as np
    from jax._src import compiler, xla_bridge
    from jax._src.interpreters import mlir
    from jaxlib import xla_client
    from jaxlib.mlir import ir

    jax.config.update("jax_enable_x64", True)
    if "lapack_" in text:
        jax.numpy.linalg.cholesky(np.eye(1))  # makes JAX load LAPACK
    client = xla_bridge.get_backend("cpu")
    device = client.devices()[0]
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        module = ir.Module.parse(text)
        entry = ir.SymbolTable(module.operation)["main"]
        entry.attributes["sym_visibility"] = ir.StringAttr.get("public")
        options = compiler.get_compile_options(1, 1)
        loaded = client.compile_and_load(module, xla_client.DeviceList((device,)), options)
    return lambda arrays: [
        np.array(result) for result in loaded.execute([jax.device_put(a, device) for a in arrays])
    ]


def interpret() -> list[Any]:
    """runnable.mlir, on StableHLO's reference interpreter."""
    import numpy as np
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    with mlir.make_ir_context():
        results = stablehlo.eval_module(ir.Module.parse((HERE / "runnable.mlir").read_text()), [])
        return [np.array(ir.DenseElementsAttr(result)) for result in results]


def arrays(case: dict[str, Any], name: str) -> list[Any]:
    import jax.numpy as jnp
    import numpy as np

    with np.load(HERE / f"{name}.npz") as saved:
        pairs = zip(saved.files, case[name], strict=True)
        return [saved[key].view(jnp.dtype(dtype)) for key, dtype in pairs]


def fails(case: dict[str, Any], text: str) -> bool:
    done = attempt(text, case["pipeline"], case["seconds"])
    if case["check"] == "unreadable" and not done.returncode:
        print("The pipeline's result, as it is printed, is read again.")
        done = attempt(done.stdout, "")
    print(done.stderr.partition("Traceback (most recent")[0].strip()[-3000:])
    if case["check"] == "hangs":
        print("The compiler", "did not end" if done.returncode else "ended", "in time.")
        return done.returncode == TIMED_OUT
    if done.returncode < 0:
        print(f"The compiler died of signal {-done.returncode}.")
    died = done.returncode < 0 and done.returncode != TIMED_OUT
    ended_alike = {"crashes": died, "complains": True}.get(case["check"], done.returncode > 0)
    return ended_alike and all(words in done.stderr for words in case["words"])


def ends_badly(case: dict[str, Any], function: str, *arguments: object) -> bool:
    """A function of this file that may abort is called in a process of its own."""
    job = (
        f"import json, runpy, sys; runpy.run_path(sys.argv[1])[{function!r}](*json.load(sys.stdin))"
    )
    command, given = [sys.executable, "-c", job, __file__], json.dumps(arguments)
    done = subprocess.run(command, input=given, capture_output=True, text=True, errors="replace")
    print(done.stderr.strip()[-2000:])
    return done.returncode != 0 and all(words in done.stderr for words in case["words"])


def refused(case: dict[str, Any], text: str) -> bool:
    return ends_badly(case, "executable", compiled(text, case["pipeline"]))


def aborts(case: dict[str, Any], text: str) -> bool:
    return ends_badly(case, "interpret")


def non_finite(case: dict[str, Any], text: str) -> bool:
    import numpy as np

    inputs = arrays(case, "inputs")
    results = executable(compiled(text, case["pipeline"], case["lower_after"]))(inputs)
    print(f"inputs:  {inputs}\nresults: {results}")
    return not all(np.isfinite(result.astype(complex)).all() for result in results)


def interpreted(case: dict[str, Any], text: str) -> bool:
    plain, inputs = compiled(text, case["lower_after"]), arrays(case, "inputs")
    return parted(case, inputs, executable(plain)(inputs), interpret())


def survives(case: dict[str, Any], text: str) -> bool:
    generic = compiled(text, case["pipeline"])
    lines = [
        line for line in generic.splitlines() if re.search(rf"\b{re.escape(case['op'])}\b", line)
    ]
    print(*(line.partition(" loc(")[0][:200] for line in lines[:5]), sep="\n")
    return bool(lines)


def differs(case: dict[str, Any], text: str) -> bool:
    inputs = arrays(case, "inputs")
    after = executable(compiled(text, case["pipeline"], case["lower_after"]))(inputs)
    if "expected" in case:
        before = arrays(case, "expected")
    else:
        before = executable(compiled(text, case["lower_before"]))(inputs)
    return parted(case, inputs, before, after)


def parted(case: dict[str, Any], inputs: list[Any], before: list[Any], after: list[Any]) -> bool:
    import numpy as np

    print(f"inputs:   {inputs}\nexpected: {before}\nactual:   {after}")
    if case["at"] is None:
        return [result.shape for result in before] != [result.shape for result in after]
    expected, actual = (
        complex(side[case["result"]][tuple(case["at"])]) for side in (before, after)
    )
    return not np.isclose(actual, expected, rtol=0, atol=case["tolerance"], equal_nan=True)


def wrong_derivative(case: dict[str, Any], text: str) -> bool:
    """Both modes give <weights, J direction> for the Jacobian J, as a central difference does."""
    import numpy as np

    inputs = arrays(case, "inputs")
    results = executable(compiled(text, case["pipeline"], case["lower_after"]))(inputs)
    primal = executable((HERE / "primal.mlir").read_text())
    point = [inputs[position] for position in case["primals"]]
    point = [
        x.astype(np.promote_types(x.dtype, float)) if wide else x
        for x, wide in zip(point, case["inexact"], strict=True)
    ]
    lane = (0,) if case["width"] > 1 else ()
    given = {key: inputs[position][lane].astype(complex) for key, position in case["given"]}
    derived = {key: results[position][lane].astype(complex) for key, position in case["derived"]}
    random = np.random.default_rng(0)
    free = {key: random.uniform(0.5, 1, value.shape) for key, value in derived.items()}
    direction, weights = (free, given) if case["mode"] == "reverse" else (given, free)

    def moved(step: float) -> float:
        change = {
            i: step * (d if np.iscomplexobj(point[i]) else d.real) for i, d in direction.items()
        }
        there = [x + change[i] if i in change else x for i, x in enumerate(point)]
        # With ignore_derivatives, the primal also takes the point at which to hold those values.
        outputs = primal([*point, *there] if case["held"] else there)
        return float(sum(np.vdot(w, outputs[key]).real for key, w in weights.items()))

    expected = (moved(1e-6) - moved(-1e-6)) / 2e-6
    actual = float(sum(np.vdot(free[key], derived[key]).real for key in derived))
    print(
        f"inputs: {inputs}\nalong one direction, finite differences: {expected}\nEnzyme: {actual}"
    )
    return bool(np.isfinite(expected)) and not np.isclose(
        actual, expected, rtol=case["tolerance"], atol=1e-7
    )


def main() -> int:
    case = json.loads((HERE / "case.json").read_text(encoding="utf-8"))
    text = (HERE / case["module"]).read_text(encoding="utf-8")
    checks = {
        "survives": survives,
        "refused": refused,
        "aborts": aborts,
        "differs": differs,
        "derivative": wrong_derivative,
        "non-finite": non_finite,
        "interpreted": interpreted,
    }
    try:
        shows = checks.get(case["check"], fails)(case, text)
    except Exception:  # noqa: BLE001 (exit status 1 means that the fault showed)
        traceback.print_exc()
        return 2
    print(f"Reproduced: {case['fault']}" if shows else "The fault did not show.")
    return int(shows)


if __name__ == "__main__":
    sys.exit(main())
