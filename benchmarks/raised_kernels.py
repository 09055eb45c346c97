"""How many of the kernels that Enzyme-JAX's lit tests raise are also run unraised and compared.

make benchmark NAME=raised_kernels ARGS="path/to/Enzyme-JAX/test/lit_tests"
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import irlens
from irlens.checks.run import verify
from irlens.enzyme.lowerings import KERNEL_CALLS, RAISES_KERNELS
from irlens.ir import symbols
from irlens.model.errors import InputError
from irlens.record.run import Run
from irlens.state.opening import Input


def raising_runs(file: Path) -> Iterator[Run]:
    """Each module of the file once, with the first of its RUN lines that raises."""
    opened, seen = Input(file, timeout=120), set()
    for number, choice in enumerate(opened.choices):
        if choice.pipeline and RAISES_KERNELS in choice.pipeline.text and choice.text not in seen:
            seen.add(choice.text)
            trace = irlens.Trace.of(opened.open(number))
            trace.state.run.wait()
            yield trace.state.run


def raised(run: Run) -> list[str]:
    """The kernels that the pass turns into StableHLO. A `gpu_wrapper` counts as one."""
    stage = next((stage for stage in run.stages if stage.name == RAISES_KERNELS), None)
    if stage is None or stage.previous is None:
        return []
    new = set(symbols.functions(stage.table)) - set(symbols.functions(stage.previous.table))
    return sorted(name.removesuffix(symbols.RAISED) for name in new)


def judge(run: Run, kernel: str) -> tuple[str, str]:
    first = run.stages[0].table
    functions = symbols.functions(first)
    is_called = not KERNEL_CALLS.isdisjoint(run.stages[0].counts)
    if not is_called and kernel not in functions:
        return "not compared", "It is a gpu_wrapper."
    focused = run if is_called else run.focused_on(kernel)
    done = verify.verify(focused)
    alarms = [found for found in done.findings if found.severity != "note"]
    if alarms:
        return f"alarm ({alarms[0].kind})", str(alarms[0])
    as_written = any("against" in what and "as they are written" in what for what in done.covered)
    holds = as_written and not done.findings
    return ("agrees", "") if holds else ("not compared", "\n".join(map(str, done.findings)))


def main(folder: str, *only: str) -> None:
    tally: Counter[str] = Counter()
    for file in sorted(Path(folder).rglob("*.mlir")):
        if RAISES_KERNELS not in file.read_text() or (only and file.stem not in only):
            continue
        try:
            for run in raising_runs(file):
                for kernel in raised(run):
                    verdict, why = judge(run, kernel)
                    tally[verdict] += 1
                    print(f"{file.name} @{kernel[:40]}: {verdict}\n{why}".strip(), flush=True)
        except InputError as error:
            print(f"{file.name} was not read: {error}")
    for verdict, count in tally.most_common():
        print(f"{count:4} of {tally.total()}  {verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
