"""The user's own enzymexlamlir-opt, or any other mlir-opt."""

import re
import subprocess
from pathlib import Path

from irlens.engine.protocol import Request
from irlens.model.snapshot import Outcome
from irlens.workers.exits import exit_cause


def run(request: Request) -> Outcome:
    """Its diagnostics go to this process's standard error, as the wheel's do."""
    assert request.program is not None
    # The default pipeline is close to the longest argument that Linux takes.
    quoted = re.sub(
        r"""([\s"'\\])""", r"\\\1", f"--pass-pipeline=builtin.module({request.pipeline})"
    )
    Path("arguments").write_text(quoted, encoding="utf-8")
    try:
        done = subprocess.run(
            [
                request.program,
                "@arguments",
                "--allow-unregistered-dialect",
                "--mlir-print-op-on-diagnostic=false",
            ],
            input=request.text.encode(),
            stdout=subprocess.PIPE if request.want_text else subprocess.DEVNULL,
        )
    except OSError as error:
        return Outcome("crashed", cause=str(error))
    if done.returncode in (0, 1):
        text = (done.stdout or b"").decode(errors="replace")
        return Outcome("failed" if done.returncode else "ok", text=text, entry="main")
    return Outcome("crashed", cause=exit_cause(done.returncode))


def pass_names(program: str) -> list[str]:
    manual = subprocess.run(
        [program, "--help"], capture_output=True, text=True, errors="replace"
    ).stdout
    return re.findall(r"^ {6}--([\w-]+) ", manual, re.MULTILINE)
