"""What irlens costs beside the compiler itself, and how quickly the explorer answers.

make benchmark NAME=speed ARGS="[PART ...] [--model-explorer PYTHON]"

The parts are load, explorer, verify, again, constants, scale, applicable and full.
PYTHON has ai-edge-model-explorer installed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import in_browser
import jax.numpy as jnp
import numpy as np

import irlens
import models
from irlens.pipeline import steps, tree
from irlens.record import recent
from irlens.session.session import Session
from irlens.surveys.bench import suite
from irlens.workers import pool

BARE = """
import json, os, sys, time
from irlens.engine.jobs import wheel
enzyme_call = wheel.enzyme_call()
text = open(sys.argv[1]).read()
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
start = time.perf_counter()
for pipeline in json.load(sys.stdin):
    try:
        text = enzyme_call.run_pass_pipeline([], text, pipeline)[1]
    except (RuntimeError, ValueError):
        break
    text = text.replace("func.func private @main", "func.func @main")
print(time.perf_counter() - start)
"""

VIEW = """
import json, sys, threading, time, psutil, irlens
from irlens.session.session import Session
def view(file, pipeline, *questions):
    answers = Session(irlens.load(file, pipeline))
    answers.settle()
    for name, *arguments in questions:
        json.dumps(answers.ask(name, *arguments))
    return answers.trace
questions = json.loads(sys.argv[3])
view("func.func @main() { return }", "all", ["code", "0"], ["graph", "0", -1, -1, -1, ""])
me, peak, disk = psutil.Process(), [0], [0]
def watch():
    while True:
        peak[0] = max(peak[0], me.memory_info().rss)
        disk[0] = max(disk[0], psutil.disk_usage(sys.argv[4]).used)
        time.sleep(0.01)
before, used = me.memory_info().rss, psutil.disk_usage(sys.argv[4]).used
threading.Thread(target=watch, daemon=True).start()
start = time.perf_counter()
trace = view(sys.argv[1], sys.argv[2], *questions)
trace.findings
print(json.dumps([time.perf_counter() - start, peak[0] - before, max(0, disk[0] - used)]))
if sys.argv[5:]:
    trace.save(sys.argv[5])
"""


def python(script: str, *arguments: object, stdin: str = "") -> str:
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def bare(file: Path, *pipelines: str) -> float:
    return float(python(BARE, file, stdin=json.dumps(pipelines)))


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def afresh() -> None:
    """Forget earlier runs, and push the last file out of the reader's memory."""
    recent.forget()
    irlens.load("func.func @main() { return }", "none").stages  # noqa: B018


def written(folder: Path, name: str, loss: Callable[..., object], args: tuple) -> Path:
    trace = irlens.trace(loss, *args, ad="reverse", pipeline="none")
    file = folder / f"{name}.mlir"
    file.write_text(trace[0].record.whole(trace.state.run.program.text))
    return file


def transformer(folder: Path, layers: int) -> Path:
    return written(folder, f"transformer-{layers}", *models.transformer(layers))


def load(folder: Path) -> None:
    print(
        "| module | most ops | load / bare | load / (1.3 bare + 0.2 s) | load / one call a step |"
    )
    vit = written(folder, "ViT tiny", *suite.vit(True)[1:])
    for file in (*(transformer(folder, layers) for layers in (1, 11, 46)), vit):
        trace = irlens.load(file)
        singles = [str(step) for step in steps.split(tree.parse(trace.pipeline))]
        most = max(stage.record.op_count for stage in trace)
        rounds = [
            (
                afresh() or timed(lambda file=file: irlens.load(file).findings),
                bare(file, trace.pipeline),
                bare(file, *singles),
            )
            for _ in range(3)
        ]
        ours, whole, each = map(statistics.median, zip(*rounds, strict=True))
        ratios = (ours / whole, ours / (1.3 * whole + 0.2), ours / each)
        print(
            f"| {file.stem} | {most:,} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |",
            flush=True,
        )


def scale(folder: Path) -> None:
    """Enzyme's own time grows faster than the module, so this is of one cheap pass."""
    questions = json.dumps(
        [["code", "0"], ["code", "1"], ["diff", "0", "1"], ["graph", "1", -1, -1, -1, ""]]
    )
    small, large = (
        json.loads(python(VIEW, transformer(folder, layers), "cse", questions, folder))
        for layers in (72, 720)
    )
    print(
        f"Ten times 12,000 ops: {large[0] / small[0]:.1f} times the time, "
        f"{large[1] / small[1]:.1f} times the memory"
    )


def constants(folder: Path) -> None:
    random = np.random.default_rng(0)
    weights = [random.standard_normal((1024, 1024), np.float32) / 32 for _ in range(24)]
    firsts = {
        "as they are": lambda x: x @ weights[0],
        "one is folded": lambda x: x @ jnp.asarray(weights[0].ravel()).reshape(1024, 1024),
        "a pass fails": lambda x: jnp.tan(x @ weights[0]),
    }
    for name, first in firsts.items():

        def loss(x, first=first):
            x = first(x)
            for weight in weights[1:]:
                x = jnp.tanh(x @ weight)
            return x.sum()

        file, saved = written(folder, "weights", loss, (np.ones((8, 1024), "f"),)), folder / "saved"
        viewed = python(VIEW, file, "all", '[["code", "0"]]', folder, saved)
        seconds, memory, disk = json.loads(viewed)
        whole = bare(file, irlens.load("module {}\n").pipeline)
        print(
            f"100 MB of constants, {name}: {seconds / whole:.2f} times the bare time; "
            f"{disk >> 20} MB on disk, {saved.stat().st_size >> 20} MB saved; "
            f"the process grew by {memory >> 20} MB",
            flush=True,
        )


def verify(_: Path) -> None:
    def with_a_new_xla(work: Callable[[], object]) -> float:
        pool.stop_idle()
        irlens.trace(jnp.sin, 1.0, ad="reverse").verify()
        return timed(work)

    models_ = {"MLP": models.mlp(), **{f"{n} layers": models.transformer(n) for n in (1, 11)}}
    for name, (loss, args) in models_.items():
        trace = irlens.trace(loss, *args, ad="reverse")
        trace.findings  # noqa: B018
        checking, final = with_a_new_xla(trace.verify), with_a_new_xla(trace.final.run)
        print(f"verify, {name}: {checking / final:.1f} times final.run", flush=True)


def full(_: Path) -> None:
    """Verify the suite's largest models, at the sizes of Reactant's benchmarks."""
    for name in ("lu", "vit", "vgg11"):
        label, loss, args = suite.MODELS[name].build(True)
        trace = irlens.trace(loss, *args, ad="reverse")
        if trace.final is None:
            print(f"{label}: {trace.findings[0].message}", flush=True)
            continue
        final, checking = timed(trace.final.run), timed(trace.verify)
        print(f"{label}: {checking / final:.1f} times final.run's {final:.0f} s")
        print(trace.verified, flush=True)


def again(folder: Path) -> None:
    """From the call to the diff of AD, as the explorer gets it."""

    def to_first_diff(begin: Callable[[], irlens.Trace]) -> None:
        session = Session(trace := begin())
        session.settle()
        stages = [
            str(stage.base.index) for stage in (trace.state.run.before_ad, trace.state.run.after_ad)
        ]
        for question in (["code", stages[0]], ["code", stages[1]], ["diff", *stages]):
            json.dumps(session.ask(*question))

    def traced(layers: int) -> irlens.Trace:
        loss, args = models.transformer(layers)
        return irlens.trace(loss, *args, ad="reverse")

    for layers in (1, 11, 46):
        file, ratios = transformer(folder, layers), []
        for begin in (partial(irlens.load, file), partial(traced, layers)):
            afresh()
            first, second = (timed(partial(to_first_diff, begin)) for _ in range(2))
            ratios.append(second / first)
        print(f"Again, {layers} layers: load {ratios[0]:.2f}, trace {ratios[1]:.2f}", flush=True)


def save(folder: Path) -> None:
    file, ratios = transformer(folder, 11), []
    for _ in range(3):
        afresh()
        loading = timed(lambda: irlens.load(file).findings)
        ratios.append(timed(lambda: irlens.load(file).save(folder / "saved")) / loading)
    print(f"Saving 11 layers, against loading them: {min(ratios):.1f} to {max(ratios):.1f}")


def applicable(folder: Path) -> None:
    file, ratios = transformer(folder, 1), []
    for _ in range(4):  # the first also learns the compiler's patterns
        afresh()
        trace = irlens.load(file)
        ratios.append(timed(trace.after_ad.applicable) / bare(file, trace.pipeline))
    print(
        f"What applies to {len(trace.after_ad.ops)} ops: {statistics.median(ratios[1:]):.1f} times "
        f"the bare pipeline; {ratios[0]:.1f} the first time"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--model-explorer", metavar="PYTHON")
    options = parser.parse_args()

    def explorer(folder: Path) -> None:
        in_browser.measure(transformer(folder, 46), folder, options.model_explorer)

    every = (load, explorer, verify, again, save, constants, scale, applicable, full)
    parts = {part.__name__: part for part in every}
    for part in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder))


if __name__ == "__main__":
    main()
