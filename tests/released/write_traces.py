"""Write the saved traces of this folder, and what the irlens that wrote them shows for each.

They were written by commit 6aaface, with its `explorer` and `widgets` on PYTHONPATH. Never write
them again with a later irlens: a new format gets a new folder.
"""

import contextlib
import json
import linecache
import shutil
import sys
import tempfile
from pathlib import Path

import jax
import shown
from jax.extend import source_info_util

import irlens

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "share" / "examples"

MODEL = """\
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

TABLE = np.linspace(0, 1, 2048, dtype=np.float32).reshape(4, 512)
w = jnp.linspace(-1, 1, 12).reshape(3, 4)
x = jnp.linspace(-1, 2, 6).reshape(2, 3)
mesh = Mesh(np.array(jax.devices()), ("rows",))
rows = jax.device_put(w.T, NamedSharding(mesh, PartitionSpec("rows")))


def loss(w, x):
    hidden = jnp.tanh(x @ w)
    return jnp.sum(hidden * hidden)


def steep(w):
    return jnp.tan(w).sum()


def looked_up(w):
    return (w @ TABLE).sum(axis=1)


def column_sums(rows):
    return jnp.sin(rows).sum(axis=0)
"""

MODULE = """\
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {{
  %a = {op} %x : tensor<4xf32>
  return %a : tensor<4xf32>
}}
"""


def model(text=MODEL):
    """Under a made-up file name, so that no path of the writer's machine is saved."""
    name, names = "/project/model.py", {}
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), names)
    return names


def traces():
    m = model()
    shutil.copy(EXAMPLES / "reactant-paste.txt", "paste.txt")
    Path("broken.mlir").write_text("\n\n" + MODULE.format(op="nope.op"))
    Path("dumps.log").write_text(
        "".join(
            f"// -----// IR Dump After X ({name}) //----- //\n{MODULE.format(op=op)}"
            for name, op in [("first", "stablehlo.sine"), ("second", "stablehlo.cosine")]
        )
    )
    yield "gradient", irlens.trace(m["loss"], m["w"], m["x"], ad="reverse")
    yield "failed", irlens.trace(m["steep"], m["w"], ad="reverse", pipeline="only_enzyme")
    yield "pasted", irlens.load("paste.txt", "only_enzyme")
    yield "unparsable", irlens.load("broken.mlir", "cse")
    yield "dumps", irlens.load("dumps.log")
    yield "long-constant", irlens.trace(m["looked_up"], m["w"], pipeline="canonicalize")
    yield "sharded", irlens.trace(m["column_sums"], m["rows"], pipeline="sdy-propagation-pipeline")


def main(folder):
    jax.config.update("jax_num_cpu_devices", 2)
    for ours in (Path(irlens.__file__).parent, HERE):  # their frames would hold the writer's paths
        source_info_util.register_exclusion(str(ours))
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name, trace in traces():
            trace.save(folder / f"{name}.irlens")
            opened = irlens.load(folder / f"{name}.irlens")
            expected = {"contents": shown.contents(opened)}
            if name in ("gradient", "long-constant", "sharded"):
                expected["results"] = shown.results(opened)
            (folder / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
