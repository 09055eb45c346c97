"""The text of the issue."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import PurePath
from typing import NamedTuple

from irlens.engine.compiler import Compiler
from irlens.model.document import Block, Code, Document, Items, Name, Sentence
from irlens.model.finding import Finding
from irlens.model.snapshot import without_marks
from irlens.model.words import plural
from irlens.repair.workarounds import Workarounds
from irlens.report.rule import VerifiedRule
from irlens.search.bisect import Bisection

MOST_CHARACTERS = 65_536
_ROOM = {"module": 34_000, "output": 6_000, "rewrite": 6_000, "fix": 1_500, "finding": 2_500}
_LONGEST_RULE = 4_000
CONTENTS = {
    "issue.md": "this text",
    "test.mlir": "the reduced module as a lit test, with its pipeline and any inputs",
    "reproduce.py": "the script; it reads `case.json`",
    "case.json": "the pipeline, and what the script looks for",
    "inputs.npz": "inputs for the module that the script runs",
    "expected.npz": "the right results: the interpreter's, unoptimised XLA's or a loop's",
    "primal.mlir": "the reduced function in float64, for finite differences",
    "runnable.mlir": "what the script runs of the reduced module, with any values that it lacks",
    "derivative.mlir": "JAX's rule for the guilty op, which was verified",
    "original.mlir": "the whole module with all its constants, and its pipeline",
    "before-ad.mlir": "the whole module before AD",
    "before-failing-pass.mlir": "the whole module before the guilty pass, or with none the input",
    "workarounds.txt": "each workaround, for Enzyme-JAX and for Reactant",
    "explorer.html": "every stage of the whole module, as a page that opens offline",
}
CONTENTS_TITLE = "What this report holds"


class Facts(NamedTuple):
    """Its findings are without the user's arguments, unless those may be shown."""

    finding: Finding | None
    compiler: Compiler
    keeps_paths: bool
    others: Sequence[Finding] = ()
    small: Finding | None = None
    """The same as `finding`, as the reduced module shows it."""
    bisection: Bisection | None = None
    test: str | None = None
    trial: tuple[bool, str] | None = None
    workarounds: Workarounds | None = None
    rule: VerifiedRule | None = None
    releases: str = ""
    """Under which releases of Enzyme the fault shows."""
    sizes: str = ""
    """How many ops the module had, and has when reduced."""
    own_values: int = 0
    """How many elements of the reduced inputs come from the user's arguments."""


def document(facts: Facts, contents: Mapping[str, str]) -> Document:
    privacy = "Paths are cut down to file names, and no source code is included."
    if facts.keeps_paths:
        privacy = "Paths and lines of source code are included."
    files = Items([(Name(name), f": {about}") for name, about in contents.items()])
    sections = [
        Document("Symptom", _symptom(facts)),
        Document("Cause", _cause(facts.bisection)) if facts.bisection else None,
        Document("Reduced module", [Sentence(facts.sizes), _code(facts.test, "mlir", "module")])
        if facts.test
        else None,
        facts.rule and Document("A derivative that verifies", _rule(facts.rule)),
        Document("To reproduce", _trial(facts.trial, facts.compiler)),
        facts.workarounds and Document("Workarounds", _workarounds(facts.workarounds)),
        Document(
            "Versions", [_versions(facts.compiler), facts.releases and Sentence(facts.releases)]
        ),
        Document(CONTENTS_TITLE, [files, Sentence(privacy)]),
    ]
    return Document(_title(facts.finding, facts.bisection), sections)


def on_own_values(count: int, whose: str) -> str:
    return (
        "No made-up inputs were found that show the fault, so the reduced inputs hold "
        f"{plural(count, 'value')} taken or computed from {whose} own arguments."
    )


def _code(text: str, language: str, room: str) -> Code:
    if len(text) > _ROOM[room]:
        text = text[: _ROOM[room]] + "\n[cut short; the attached files have all of it]"
    return Code.of(text, language)


def _said(finding: Finding) -> str:
    return str(replace(finding, source=None, excerpt=None))


def _title(finding: Finding | None, found: Bisection | None) -> tuple[str, ...]:
    words = [finding.kind.replace("-", " ").capitalize() if finding else "Report"]
    if found and found.op:
        words += [" on ", Name(found.op)]
    for number, pattern in enumerate(found.patterns[:3] if found else ()):
        words += [" and " if number else " from ", Name(pattern)]
    if found and found.pass_name and not found.patterns:
        words += [" in ", Name(found.pass_name)]
    return tuple(words)


def _symptom(facts: Facts) -> list[Block]:
    finding, blocks = facts.finding, list[Block]()
    if facts.own_values:
        blocks.append(Sentence(on_own_values(facts.own_values, "the reporter's")))
    if finding:
        shown = facts.small or finding
        seen = [*shown.evidence] if facts.small and shown.inputs is not None else []
        actual = without_marks("\n".join(filter(None, [*seen, shown.detail])))
        blocks += [
            _code(_said(finding), "text", "finding"),
            Sentence(
                "The results that the reporter gave."
                if finding.is_unexpected
                else finding.kind.expected or "It does not show.",
                label="Expected",
            ),
            Sentence("", label="Actual"),
            _code(actual or shown.in_full, "text", "output"),
        ]
    elif facts.bisection:
        blocks.append(Sentence("The reporter's own test holds for the module below."))
        blocks.append(Sentence("It does not.", label="Expected"))
    else:
        blocks.append(Sentence("irlens found no error in compiling or running this module."))
    if others := [one for one in facts.others if one != finding and not facts.bisection]:
        listed = _code("\n".join(map(_said, others)), "text", "output")
        blocks += [Sentence("Other findings:" if finding else "Warnings and notes:"), listed]
    return blocks


def _cause(found: Bisection) -> list[Block]:
    patterns = ", ".join(found.patterns)
    rows = {"Pass": found.pass_name, "Pattern": patterns, "Op": found.op, "Source": found.source}
    blocks: list[Block] = [Items([(f"{k}: ", Name(v) if v else "none") for k, v in rows.items()])]
    blocks.append(Sentence(found.words))
    if found.rewrite:
        lines = "\n".join(map("".join, found.rewrite.unified(1)))
        blocks += [
            Sentence("The rewrite, in the original module:"),
            _code(lines, "diff", "rewrite"),
        ]
    return blocks


def _rule(rule: VerifiedRule) -> list[Block]:
    if rule.module is None:
        return [Sentence(("There is none to give: ", Name(rule.words)))]
    is_short = len(rule.module) < _LONGEST_RULE
    module = Code.of(rule.module, "mlir") if is_short else Sentence("See `derivative.mlir`.")
    return [Sentence(rule.words), module]


def _workarounds(found: Workarounds) -> list[Block]:
    each = (fix.document(_ROOM["fix"], "See `workarounds.txt`.") for fix in found.fixes[:4])
    return [block for one in each for block in one.blocks] or [Sentence(found.why_none or "")]


def _trial(trial: tuple[bool, str] | None, compiler: Compiler) -> list[Block]:
    if trial is None:
        return [Sentence("There is no script, because Enzyme and JAX alone cannot show this.")]
    engine = Compiler(release=compiler.release).versions()
    python = engine.get("Python", "3.11")  # with the user's own opt tool, there may be no wheel
    force = "" if python == "3.11" else " --ignore-requires-python"
    wheels = f"enzyme-ad=={engine['enzyme-ad']} jax=={engine['jax']}" if engine else "enzyme-ad jax"
    outcome = "reproduced the fault" if trial[0] else "did NOT reproduce the fault"
    return [
        Sentence(f"With Python {python}:"),
        Code.of(f"pip install{force} {wheels}\npython reproduce.py", "sh"),
        Sentence(f"When this report was made, the script {outcome}:"),
        _code(trial[1], "text", "output"),
    ]


def _versions(compiler: Compiler) -> Sentence:
    names = [f"{name} {metadata.version(name)}" for name in ("jax", "jaxlib", "irlens")]
    names.append(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    engine = Compiler(release=compiler.release).versions()
    names[:0] = [f"enzyme-ad {engine['enzyme-ad']}"] if engine else []
    own = (" The passes ran in ", Name(PurePath(compiler.program or "").name), ".")
    return Sentence((f"{', '.join(names)}.", *(own if compiler.program else ())))
