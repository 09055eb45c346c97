"""What the stand-in for Reactant has in place of Reactant's library: Enzyme 0.0.15, and XLA.

That release reads the spelling that Reactant 0.2.280 reads. The parse goes to its extension
directly, because irlens would mend the syntax.
"""

import importlib.util
import os
import re
import sys
from pathlib import Path

RELEASE = "0.0.15"


def parsed(text):
    (library,) = Path(os.environ["STAND_IN_ENGINES"]).glob(f"*/{RELEASE}/**/enzyme_call*.so")
    spec = importlib.util.spec_from_file_location("enzyme_call", library)
    spec.loader.exec_module(extension := importlib.util.module_from_spec(spec))
    return extension.run_pass_pipeline([], text, "")[1]


def run(folder, passes, *excluded):
    os.environ["IRLENS_ENGINE_DIR"] = os.environ["STAND_IN_ENGINES"]
    import numpy as np

    import irlens

    text = (folder / "module.mlir").read_text()
    head = re.search(r"func\.func @main\((.*?)\)(?: ->| \{$)", text, re.MULTILINE)[1]
    arguments = []
    for number, (sizes, element) in enumerate(re.findall(r"tensor<((?:\d+x)*)(\w+)>", head), 1):
        dtype = bool if element == "i1" else f"{element[0]}{int(element[1:]) // 8}"
        shape = [int(size) for size in sizes.split("x")[:-1]]
        arguments.append(np.fromfile(folder / f"{number}.argument", dtype).reshape(shape))
    trace = irlens.load(text, passes, engine=RELEASE)
    trace = trace.without(*excluded) if excluded else trace
    if trace.final is None:
        sys.exit(str(trace.findings))
    for number, result in enumerate(trace.final.run(*arguments), 1):
        np.asarray(result).tofile(folder / f"{number}.result")


if __name__ == "__main__":
    action, folder, *rest = sys.argv[1:]
    if action == "parse":
        text = parsed(Path(folder, "module.mlir").read_text())
        print(re.sub(r"^#loc.*\n| loc\([^()]*\)", "", text, flags=re.MULTILINE))
    else:
        run(Path(folder), *rest)
