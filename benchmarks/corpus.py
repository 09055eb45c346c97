"""How much of a folder of lit tests irlens can read.

make benchmark NAME=corpus ARGS="path/to/Enzyme-JAX/test/lit_tests [--parse-only] [--verbose]"
"""

import argparse
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import irlens
from irlens.engine.compiler import Compiler
from irlens.inputs.text import reading
from irlens.ir import syntax
from irlens.model.errors import InputError
from irlens.pipeline import tree
from irlens.state.opening import Input


def survey(file: Path, parse_only: bool) -> tuple[list[str], str]:
    """The things that hold for a file, and why it does not parse if it does not."""
    try:
        opened = Input(file, timeout=20)
    except InputError as error:
        return ["files"], f"{file}: {error}"
    modules = {choice.text: number for number, choice in reversed(list(enumerate(opened.choices)))}
    as_they_are = all(Compiler().run(text, ()).status == "ok" for text in modules)
    if as_they_are and parse_only and not any("mhlo.sharding" in text for text in modules):
        # irlens leaves such text alone, and only a sharding could still make it call it invalid.
        return ["files", "parse as they are", "parse in irlens"], ""
    traces = {number: irlens.Trace.of(opened.open(number, "none")) for number in modules.values()}
    errors = [f.message for t in traces.values() for f in t.findings if f.kind == "invalid-ir"]
    facts = ["files"]
    if as_they_are:
        facts.append("parse as they are")
        if not parse_only:
            facts.append(_against_bare(opened))
    if not errors:
        facts.append("parse in irlens")
    return facts, f"{file}: {errors[0]}" if errors else ""


def _against_bare(opened: Input) -> str:
    """Compare the last stage of the first RUN line with that pipeline run without snapshots."""
    try:
        trace = irlens.Trace.of(opened.open())
    except InputError:
        return "  refused without trust"
    bare = _bare(opened.choices[0], trace.pipeline)
    ours = trace.final and _plain(trace.final.text)
    if ours == bare:
        return "  end as the bare pipeline does"
    repeats = all(_bare(opened.choices[0], trace.pipeline) == bare for _ in range(8))
    return f"  end differently: {opened.name}" if repeats else "  are not deterministic when bare"


def _bare(choice: reading.Choice, pipeline: str) -> str | None:
    outcome = Compiler().run(choice.text, tree.parse(pipeline), seconds=20, want_text=True)
    return _plain(outcome.text) if outcome.status == "ok" else None


def _plain(text: str) -> str:
    text = re.sub(r"(private|public) @main\b", "@main", syntax.without_locations(text))
    text = re.sub(r'(@main\b.*)sym_visibility = "private", ', r"\1", text)
    # Aliases that only locations use come and go with them, and renumber the others.
    text = re.sub(r"^#.*|(?<=#)([a-z_]+)\d+\b|(?<=distinct\[)\d+", r"\1", text, flags=re.MULTILINE)
    return " ".join(text.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help="folders or files")
    parser.add_argument("--parse-only", action="store_true", help="run no pipeline")
    parser.add_argument("--verbose", action="store_true", help="say why each file does not parse")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    files = []
    for path in options.paths:
        files += sorted(path.rglob("*.mlir")) if path.is_dir() else [path]
    with ThreadPoolExecutor(2) as threads:
        for facts, why in threads.map(partial(survey, parse_only=options.parse_only), files):
            counts.update(facts)
            if why and options.verbose:
                print(why, flush=True)
    for fact, count in counts.items():
        print(f"{count:5} {count / counts['files']:7.1%}  {fact}")


if __name__ == "__main__":
    main()
