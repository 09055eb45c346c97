"""How many of StableHLO's interpreter tests meet their own `check` ops through irlens.

make benchmark NAME=expected_values ARGS="path/to/stablehlo/tests/interpret"
"""

import argparse
from collections import Counter
from pathlib import Path

import irlens
from irlens.execute import running
from irlens.model.errors import EngineError
from irlens.state.opening import Input


def outcome(file: Path, pipeline: str) -> str:
    opened = Input(file)
    on_xla = True
    for module in range(len(opened)):
        trace = irlens.Trace.of(opened.open(module, pipeline))
        try:
            if trace.final is None:
                raise EngineError(trace.findings[0].message)
            _, notes = running.run(trace.final.record, (), None)
        except EngineError as error:
            print(f"{file.name}, module {module}: {error}"[:300])
            return "miss"
        on_xla &= not any("interpreter" in note for note in notes)
    return "meet them on XLA alone" if on_xla else "meet them, in part on the interpreter"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pipeline", default="none")
    options = parser.parse_args()
    files = sorted(options.folder.glob("*.mlir"))
    single = [file for file in files if "interpreter.run_parallel" not in file.read_text()]
    counts = Counter(outcome(file, options.pipeline) for file in single)
    print(f"{len(single)} of {len(files)} files use one device. Of those:")
    for what, count in counts.most_common():
        print(f"{count:5} {count / len(single):7.1%}  {what}")


if __name__ == "__main__":
    main()
