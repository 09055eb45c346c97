"""Write a trace that was verified, bisected and experimented on, and what its irlens shows for it.

It was written by commit bdedf76, with its `explorer` and `widgets` on PYTHONPATH. Never write it
again with a later irlens.
"""

import json
import sys
from pathlib import Path

import shown
from jax.extend import source_info_util
from write_traces import HERE, model

import irlens

MODEL = """\
import jax
import jax.numpy as jnp

x = jnp.array([1.0, 2.0, 3.0])


def loss(x):
    cropped = jax.lax.pad(jnp.sin(x), 0.0, [(-1, 0, 0)])
    return jnp.sum(jax.lax.pad(cropped, 0.0, [(1, 0, 0)]) ** 2)
"""


def main(folder):
    for ours in (Path(irlens.__file__).parent, HERE):  # their frames would hold the writer's paths
        source_info_util.register_exclusion(str(ours))
    m = model(MODEL)
    trace = irlens.trace(m["loss"], m["x"])
    assert trace.bisect(trace.verify()[0]).fixes
    first = trace[0]
    trace.experiments["no pad_pad"] = trace.without("pad_pad")
    trace.experiments["applied"] = first.apply("inline, cse")
    trace.experiments["edited"] = first.edit(first.text.replace(".sine ", ".cosine "))
    trace.save(path := folder / "investigated.irlens")
    expected = {"investigation": shown.investigation(irlens.load(path))}
    assert expected["investigation"] == shown.investigation(trace)
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
