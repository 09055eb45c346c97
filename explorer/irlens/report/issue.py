"""The text of the issue, in Markdown that GitHub takes."""

import platform
import re
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import PurePath
from typing import NamedTuple

from irlens.engine.compiler import Compiler
from irlens.execute.samples import GIVEN
from irlens.model.finding import Finding, inert
from irlens.model.snapshot import without_marks
from irlens.report.rule import Rule
from irlens.search.bisect import Verdict
from irlens.search.workarounds import Fix

MOST_CHARACTERS = 65_536
_ROOM = {"module": 36_000, "output": 6_000, "rewrite": 6_000, "fix": 1_500, "line": 1_000}
_LONGEST_RULE = 4_000

_EXPECTED = {
    "missing-derivative": "The module is differentiated.",
    "unraised-op": "The pipeline leaves only StableHLO and CHLO ops.",
    "unbatchable-op": "The function is batched.",
    "not-compilable": "XLA compiles the pipeline's result.",
    "timeout": "The pipeline ends.",
    "wrong-value": "The module computes the same before and after the pipeline.",
    "wrong-gradient": "The derivative agrees with finite differences, and no pass changes it.",
}


CONTENTS = {
    "issue.md": "this text",
    "test.mlir": "the reduced module as a lit test, with its pipeline and any inputs",
    "reproduce.py": "the script; it reads `case.json`",
    "case.json": "the pipeline, and what the script looks for",
    "inputs.npz": "inputs for the reduced module, which may be cut from the reporter's own data",
    "expected.npz": "the reference interpreter's results",
    "primal.mlir": "the reduced function in float64, for finite differences",
    "runnable.mlir": "the reduced module with values for its elided constants",
    "derivative.mlir": "JAX's rule for the guilty op, which was verified",
    "original.mlir": "the whole module **with all its constants**, and its pipeline",
    "before-ad.mlir": "the whole module before AD",
    "before-failing-pass.mlir": "the whole module before the guilty pass",
    "workarounds.txt": "each workaround, for Enzyme-JAX and for Reactant",
    "explorer.html": "every stage of the whole module, as a page that opens offline",
}
CONTENTS_HEADING = "## What this report holds"


class Facts(NamedTuple):
    finding: Finding | None
    small: Finding | None
    """The same, as the reduced module shows it."""
    verdict: Verdict | None
    test: str | None
    trial: tuple[bool, str] | None
    fixes: Sequence[Fix]
    contents: Mapping[str, str]
    compiler: Compiler
    keeps_paths: bool
    others: Sequence[Finding] = ()
    without_fix: str = ""
    """Why there is no workaround, if there is none."""
    rule: Rule | None = None
    releases: str = ""
    """Under which releases of Enzyme the fault shows."""


def code(text: str) -> str:
    """Inline code, so that no name becomes a link, a mention or markup."""
    text = " ".join(inert(text).split())[: _ROOM["line"]]
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def block(text: str, language: str, room: str) -> str:
    text = inert(text).strip("\n")
    if len(text) > _ROOM[room]:
        text = text[: _ROOM[room]] + "\n[cut short; the attached files have all of it]"
    text = re.sub("`{12,}", "```", text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text}\n{fence}"


def markdown(facts: Facts) -> str:
    finding, verdict = facts.finding, facts.verdict
    parts = [f"# {_title(finding, verdict)}", "## Symptom"]
    if finding:
        parts.append(
            block(f"{finding.severity}[{finding.kind}]: {finding.message}", "text", "line")
        )
        parts.append(
            f"**Expected:** {_EXPECTED.get(finding.kind, 'The pipeline runs without an error.')}"
        )
        shown = facts.small or finding
        ran = shown.message if facts.small and shown.inputs is not None else ""
        # Without the reduced module's own finding, the detail would list the user's arguments.
        detail = shown.detail if ran or shown.inputs is None else None
        actual = without_marks("\n".join(filter(None, [ran, detail])))
        actual = actual.replace(GIVEN, "the reduced inputs")
        parts += ["**Actual:**", block(actual or shown.message, "text", "output")]
    elif verdict:
        parts.append(
            "The reporter's own test holds for the module below. **Expected:** it does not."
        )
    else:
        parts.append("irlens found no error in compiling or running this module.")
    if facts.others and not verdict:
        others = "\n".join(f"{f.severity}[{f.kind}]: {f.message}" for f in facts.others)
        parts += ["Warnings and notes:", block(others, "text", "output")]
    if verdict:
        parts += ["## Cause", *_cause(verdict)]
    if facts.test:
        parts += ["## Reduced module", block(facts.test, "mlir", "module")]
    if facts.rule:
        parts += ["## A derivative that verifies", *_rule(facts.rule)]
    parts += ["## To reproduce", *_trial(facts.trial, facts.compiler)]
    if verdict:
        parts.append("## Workarounds")
        if not facts.fixes:
            parts.append(facts.without_fix)
    for fix in facts.fixes[:4]:
        language, text = fix.for_host
        short = len(text) < _ROOM["fix"]
        parts += [
            code(fix.title),
            block(text, language, "fix") if short else "See `workarounds.txt`.",
        ]
    parts += ["## Versions", _versions(facts.compiler)]
    parts += [*filter(None, [facts.releases]), CONTENTS_HEADING]
    parts.append("\n".join(f"- `{name}`: {about}" for name, about in facts.contents.items()))
    parts.append(
        "Paths and lines of source code are included."
        if facts.keeps_paths
        else "Paths are cut down to file names, and no source code is included."
    )
    return "\n\n".join(parts) + "\n"


def _title(finding: Finding | None, verdict: Verdict | None) -> str:
    words = [finding.kind.replace("-", " ").capitalize() if finding else "Report"]
    if verdict and verdict.op:
        words.append(f"on {code(verdict.op)}")
    if verdict and verdict.patterns:
        words.append(f"from {' and '.join(map(code, verdict.patterns[:3]))}")
    elif verdict and verdict.pass_name:
        words.append(f"in {code(verdict.pass_name)}")
    return " ".join(words)


def _cause(verdict: Verdict) -> list[str]:
    rows = {
        "Pass": verdict.pass_name,
        "Pattern": ", ".join(verdict.patterns),
        "Op": verdict.op,
        "Source": verdict.source,
    }
    parts = [
        "\n".join(f"- {key}: {code(value) if value else 'none'}" for key, value in rows.items())
    ]
    if verdict.rewrite:
        lines = "\n".join(map("".join, verdict.rewrite.unified(1)))
        parts += ["The rewrite, in the original module:", block(lines, "diff", "rewrite")]
    return parts


def _rule(rule: Rule) -> list[str]:
    if rule.module is None:
        return [f"There is none to give: {code(rule.words)}"]
    is_short = len(rule.module) < _LONGEST_RULE
    return [
        rule.words,
        block(rule.module, "mlir", "module") if is_short else "See `derivative.mlir`.",
    ]


def _trial(trial: tuple[bool, str] | None, compiler: Compiler) -> list[str]:
    if trial is None:
        return ["There is no script, because there is no fault that a script could see."]
    engine = Compiler(release=compiler.release).versions()
    python = engine.get("Python", "3.11")  # with the user's own opt tool, there may be no wheel
    force = "" if python == "3.11" else " --ignore-requires-python"
    wheels = f"enzyme-ad=={engine['enzyme-ad']} jax=={engine['jax']}" if engine else "enzyme-ad jax"
    outcome = "reproduced the fault" if trial[0] else "**did not reproduce** the fault"
    return [
        f"With Python {python}:",
        f"```sh\npip install{force} {wheels}\npython reproduce.py\n```",
        f"When this report was made, the script {outcome}:",
        block(trial[1], "text", "output"),
    ]


def _versions(compiler: Compiler) -> str:
    names = [f"{name} {metadata.version(name)}" for name in ("jax", "jaxlib", "irlens")]
    names.append(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    engine = Compiler(release=compiler.release).versions()
    names[:0] = [f"enzyme-ad {engine['enzyme-ad']}"] if engine else []
    own = f" The passes ran in {code(PurePath(compiler.program).name)}." if compiler.program else ""
    return f"{', '.join(names)}.{own}"
