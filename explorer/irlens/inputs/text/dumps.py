"""Stages that another compiler has already written: a log of IR dumps, or numbered files."""

import re
from pathlib import PurePath
from typing import NamedTuple

from irlens.enzyme import diagnostics
from irlens.inputs.error_text import complaints, crashes
from irlens.inputs.text import modules
from irlens.ir import sketch, symbols
from irlens.model.program import Written
from irlens.model.snapshot import Outcome

_HEADER = re.compile(
    r"^[ \t]*(?://\s*)?(?:-----//|\*\*\*) IR Dump (?P<when>Before|After) (?P<title>.*?)\s*(?://-----|\*\*\*).*$",
    re.MULTILINE,
)
_ARGUMENT = re.compile(r"\(([\w\-]+)\)|: ([\w\-]+)")
_NUMBERED = re.compile(r"(?:[A-Za-z]+[_\-.]?)?(\d+(?:_\d+)*)(?:[_\-.](.*))?")


class Dump(NamedTuple):
    name: str
    """The pass that it comes after."""
    module: Written


class Dumps(NamedTuple):
    stages: list[Dump]
    outcome: Outcome
    failed_pass: str | None = None


def from_log(text: str, file: str) -> Dumps | None:
    """What `--mlir-print-ir-after-all`, or `-before-all`, wrote."""
    headers = list(_HEADER.finditer(text))
    stages: list[Dump] = []
    running = failed = None
    words = [text[: headers[0].start()]] if headers else []
    line, position = 0, 0
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(text)], strict=False):
        line, position = line + text.count("\n", position, header.end()), header.end()
        section = text[position:end]
        extract = next(iter(modules.extracts(section)), None)
        words += [
            said
            for n, said in enumerate(section.split("\n"))
            if not extract or n not in extract.lines
        ]
        argument = _ARGUMENT.search(header["title"])
        if argument:
            name = argument[1] or argument[2]
        else:
            name = header["title"].split(" ")[0].rpartition(":")[2]
        if re.search(r"\bFailed\b", header["title"]):
            failed = name
            if stages or not extract:
                continue
        after = running if header["when"] == "Before" else name
        if extract and (after or not stages):
            _append(stages, after or "input", Written(extract.text, file, line))
        running = name if header["when"] == "Before" else None
    if not stages:
        return None
    log = "\n".join(filter(str.strip, words))
    culprit = failed or running or "unknown"
    if any(crashes.tells_of_death(said.strip()) for said in words):
        return Dumps(stages, Outcome("crashed", log, "as its log shows"), culprit)
    if failed or diagnostics.errors(log) or any(map(complaints.PASSES_FAILED.search, words)):
        return Dumps(stages, Outcome("failed", log), culprit)
    return Dumps(stages, Outcome("ok"))


def from_files(texts: dict[str, str]) -> Dumps | None:
    """Files like `module_003_f_post_all_pm.mlir` or `2_1_cse.mlir`, if all are named so."""
    numbered = []
    for file, text in texts.items():
        found = _NUMBERED.fullmatch(PurePath(file).name.partition(".mlir")[0].removesuffix(".txt"))
        if not found:
            return None
        if extracts := modules.extracts(text):
            order = tuple(int(number[:18]) for number in found[1].split("_"))
            numbered.append((order, found[2] or found[0], Written(extracts[0].text, file)))
    stages: list[Dump] = []
    for _, name, module in sorted(numbered):
        _append(stages, name, module)
    return Dumps(stages, Outcome("ok")) if len(stages) > 1 else None


def _append(stages: list[Dump], name: str, dumped: Written) -> None:
    """After a function pass only that function is dumped, so put it back among the others."""
    body = dumped.text.strip("\n")
    first = re.match(r'(?>[#!].*\n|\s*\n)*+\s*"?\w+\.func\b', body)
    if stages and first:
        table, _ = sketch.sketch(body)
        whole, listing = sketch.sketch(stages[-1].module.text)
        function = symbols.functions(whole).get(next(iter(symbols.functions(table)), ""))
        lines = list(listing.lines)
        start = end = len(lines) - 1 if listing.starts[0] >= 0 else len(lines)
        indent = ""
        if function is not None:
            own = [
                n for n, op in enumerate(listing.owners) if function <= op < whole.ends[function]
            ]
            start, end = own[0], own[-1] + 1
            indent = lines[start][: len(lines[start]) - len(lines[start].lstrip())]
        lines[start:end] = [indent + line for line in body.split("\n")]
        dumped = Written("\n".join(lines), None)  # its lines are no longer those of any file
    stages.append(Dump(name, dumped))
