"""Save a run as one file, and open it without a compiler. See docs/reference/saved-traces.md."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from irlens.engine.compiler import Compiler
from irlens.inputs import files, safety
from irlens.inputs.text import brackets
from irlens.ir import generic, tensors
from irlens.model.errors import InputError
from irlens.model.finding import SEVERITIES, Finding
from irlens.model.program import (
    FromDumps,
    FromFunction,
    FromText,
    Origin,
    Program,
    SourceFile,
    StaticArgument,
    Written,
)
from irlens.model.snapshot import Outcome, Snapshot
from irlens.model.table import INPUT_FILE, Listing
from irlens.pipeline import tree
from irlens.pipeline.steps import Step
from irlens.record import derivatives, saving, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord, listing_of
from irlens.workers import parallel

FORMAT = "irlens-trace"
VERSION = 1
_MANIFEST = f"{FORMAT}.json"
_MOST_NESTING = 2 * brackets.MOST_NESTING + 20
"""The generic form opens two brackets for a region, and a few more for a module and attributes."""

Json = dict[str, Any]
Members = dict[str, str | bytes]


_EXPLANATIONS = ("evidence", "arguments", "checked", "remedies", "advice")
"""A finding's fields that have a member of their own, where an earlier reader does not look."""


class Opened(NamedTuple):
    """One run of a saved trace."""

    run: Run
    findings: list[Finding]
    saved: Json
    reader: "Reader"


def is_saved_trace(data: bytes) -> bool:
    """The manifest comes first, so that even a file that was cut short is recognised."""
    return files.is_zip(data) and (
        _MANIFEST.encode() in data[:200] or _MANIFEST.encode() in data[-(1 << 20) :]
    )


def save(path: Path, program: Program, keys: Json, members: Members) -> None:
    """`keys` are those of `describe` and others. All its runs have the program's arguments."""
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "arguments": _describe_arguments(program, members),
        "static": [one._asdict() for one in program.static],
        **keys,
    }
    with (
        saving.replacing(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        for name, content in {_MANIFEST: json.dumps(manifest, indent=1), **members}.items():
            archive.writestr(name, content)


def describe(run: Run, findings: list[Finding], home: str, members: Members) -> Json:
    """Its members are added, with names that begin with `home`."""
    inner = {index: derivatives.inner_run(run, index) for index in run.raw_derivatives}
    for part in (run, *inner.values()):
        part.wait()
        parallel.each(lambda stage: stage.listing, {s.base for s in part.stages}, local=True)
    members |= {f"literals/{key}": value for key, value in run.literals.items()}
    return {
        "findings": [
            describe_finding(finding, f"{home}findings/{number}", members)
            for number, finding in enumerate(findings)
        ],
        "input_lines": run.stages[0].remember(sources.input_lines) if run.program.file else [],
        "causes": [(finding.cause, finding.signal) for finding in findings],
        "run": _describe(run, f"{home}run", members),
        "inner": {at: _describe(part, f"{home}inner/{at}", members) for at, part in inner.items()},
    }


def describe_finding(finding: Finding, folder: str, members: Members) -> Json:
    fields = finding.as_json()
    explained = {name: fields.pop(name) for name in _EXPLANATIONS}
    members[f"{folder}/explained.json"] = json.dumps(explained)
    return fields


def _describe_arguments(program: Program, members: Members) -> list[str | None]:
    given = enumerate(program.arguments)
    members |= {f"arguments/{n}": array.tobytes() for n, array in given if array is not None}
    return [None if array is None else tensors.type_of(array) for array in program.arguments]


def read_array(type_: str, data: bytes) -> tensors.Array:
    if (tensor := tensors.parse(type_)) is None:
        raise ValueError(f"no array can hold a {type_}")
    return np.frombuffer(data, tensor.dtype).reshape([size or 0 for size in tensor.shape])


def _describe(run: Run, folder: str, members: Members) -> Json:
    run.wait()
    assert run.outcome is not None
    program = run.program
    members[f"{folder}/input.mlir"] = program.text
    for index, text in run.raw_derivatives.items():
        members[f"{folder}/{index}.raw.mlir"] = text
    return {
        "title": program.title,
        "file": program.file,
        "mode": program.mode,
        "pipeline": program.pipeline,
        "pipeline_choice": program.pipeline_choice,
        "host": program.host,
        "sources": {
            name: {"label": source.label, "lines": source.lines}
            for name, source in program.sources.items()
        },
        "made_from": dict(program.made_from),
        "input_name": run.input_name,
        "steps": [{"name": step.name, "passes": str(step)} for step in run.steps],
        "outcome": {key: getattr(run.outcome, key) for key in ("status", "log", "cause")},
        "raw": list(run.raw_derivatives),
        "stages": [
            describe_stage(stage, f"{folder}/{stage.index}", members) for stage in run.stages
        ],
    }


def describe_stage(stage: StageRecord, stem: str, members: Members) -> Json:
    if stage.snapshot is None:
        members[f"{stem}.mlir"] = stage.written.text
        return {"form": "written", "file": stage.written.file, "skipped": stage.written.skipped}
    facts = {"first_row": stage.snapshot.first_row, "seconds": stage.snapshot.seconds}
    if stage.base is not stage:
        return {"form": "unchanged", **facts}
    members[f"{stem}.generic.mlir"] = stage.generic
    members[f"{stem}.mlir"] = "\n".join(stage.listing.lines)
    members[f"{stem}.starts.json"] = json.dumps(stage.listing.starts)
    return {"form": "snapshot", **facts}


@contextmanager
def naming_damage(file: files.File) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*files.DAMAGE, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{file.name} is a damaged saved trace: {cause}.") from None


def open_saved(file: files.File, compiler: Compiler, trust: bool) -> Opened:
    with naming_damage(file):
        members = {
            m.name[len(file.name) + 1 :]: m.data
            for m in files.members(file, files.Budget(file.name))
        }
        manifest = json.loads(members[_MANIFEST])
        if manifest["version"] > VERSION:
            raise InputError(
                f"{file.name} is a saved trace of version {manifest['version']}, and this irlens "
                f"reads up to version {VERSION}; upgrade irlens to open it."
            )
        arguments = tuple(
            type_ and read_array(type_, members[f"arguments/{number}"])
            for number, type_ in enumerate(manifest["arguments"])
        )
        static = tuple(
            StaticArgument(int(one["position"]), str(one["name"]), str(one["value"]))
            for one in manifest.get("static", ())
        )
        return Reader(file.name, members, compiler, trust, arguments, static).opened(manifest)


class Reader:
    def __init__(
        self,
        name: str,
        members: dict[str, bytes],
        compiler: Compiler,
        trust: bool,
        arguments: tuple[Any, ...],
        static: tuple[StaticArgument, ...],
    ) -> None:
        self._arguments, self._static = arguments, static
        self._name, self.members, self._compiler, self.trust = name, members, compiler, trust
        literals = (name for name in members if name.startswith("literals/"))
        self._literals = {name.partition("/")[2]: members[name] for name in literals}

    def within(self, home: str) -> "Reader":
        """For a run whose members are in a folder."""
        reader, own = copy(self), (name for name in self.members if name.startswith(home))
        reader.members = {name.removeprefix(home): self.members[name] for name in own}
        return reader

    def opened(self, saved: Json) -> Opened:
        run = self.run(saved["run"], "run", None)
        run.stages[0].know(sources.input_lines, [int(line) for line in saved["input_lines"]])
        run.literals |= self._literals
        for index, inner in saved["inner"].items():
            run.inner[int(index)] = self.run(inner, f"inner/{index}", run.stages[int(index) - 1])
        findings = [self.finding(f, f"findings/{n}", run) for n, f in enumerate(saved["findings"])]
        for number, (cause, signal) in enumerate(saved.get("causes", ())):
            findings[number] = replace(findings[number], cause=cause, signal=signal)
        return Opened(run, findings, saved, self)

    def finding(self, fields: Json, folder: str, run: Run) -> Finding:
        explained = json.loads(self.members.get(f"{folder}/explained.json", "{}"))
        arguments = explained.pop("arguments", None)
        known = (name for name in _EXPLANATIONS if name in explained)
        fields = fields | {name: tuple(map(str, explained[name])) for name in known}
        found = Finding(**fields, arguments=arguments and str(arguments))
        if found.severity not in SEVERITIES or not isinstance(found.message, str):
            raise ValueError("a finding is malformed")
        if found.stage is not None:
            stage = run.stages[found.stage]
            if found.line is not None and not 0 < found.line <= len(stage.listing.lines):
                raise ValueError("a finding points past its stage")
        return found

    def _origin(self, saved: Json) -> Origin:
        if saved["file"] is None:
            return FromFunction(static=self._static)
        is_dumped = any(one.get("file") not in (None, INPUT_FILE) for one in saved["stages"][:1])
        return FromDumps(saved["file"]) if is_dumped else FromText(saved["file"])

    def _module(self, member: str) -> str:
        """Nothing runs now, but a stage may be run or searched later."""
        text = self.members[member].decode()
        brackets.check(text, f"{self._name}/{member}", _MOST_NESTING)
        if not self.trust:
            safety.check_module(text, self._name)
        return text

    def check_pipeline(self, passes: str) -> None:
        if not self.trust:
            safety.check_pipeline(passes, f"The pipeline in {self._name}")

    def run(self, saved: Json, folder: str, outer: StageRecord | None) -> Run:
        self.check_pipeline(",".join([saved["pipeline"], *(s["passes"] for s in saved["steps"])]))
        known = {
            name: SourceFile(source["label"], {int(n): line for n, line in source["lines"].items()})
            for name, source in saved["sources"].items()
        }
        text = self._module(f"{folder}/input.mlir")
        program = Program(
            text,
            saved["pipeline"],
            saved["title"],
            self._origin(saved),
            saved["mode"],
            known,
            host=saved.get("host"),
            arguments=self._arguments,
            pipeline_choice=saved.get("pipeline_choice", ""),
            made_from={name: str(text) for name, text in dict(saved.get("made_from", {})).items()},
            is_trusted=self.trust,
        )
        done = [Step(step["name"], tree.parse(step["passes"])) for step in saved["steps"]]
        stages = self._stages(saved["stages"], folder, None)
        outcome = Outcome(**saved["outcome"])
        run = Run.finished(
            program,
            self._compiler,
            done,
            stages,
            outcome,
            outer=outer,
            input_name=saved["input_name"],
        )
        run.raw_derivatives |= {i: self._module(f"{folder}/{i}.raw.mlir") for i in saved["raw"]}
        self.add_listings(run, folder)
        return run

    def snapshots(self, saved: list[Json], folder: str, outer: StageRecord) -> list[Snapshot]:
        stages = self._stages(saved, folder, outer.snapshot)
        snapshots = [stage for stage in stages if isinstance(stage, Snapshot)]
        if len(snapshots) < len(stages):
            raise ValueError(f"{folder} lacks a snapshot")
        return snapshots

    def add_listings(self, run: Run, folder: str) -> None:
        for record in run.stages:
            if record.snapshot and record.snapshot.packed:
                record.know(listing_of, self._listing(f"{folder}/{record.index}", record.op_count))

    def _stages(
        self, saved: list[Json], folder: str, before: Snapshot | None
    ) -> list[Snapshot | Written]:
        stages: list[Snapshot | Written] = []
        for index, stage in enumerate(saved):
            stages.append(self._stage(stage, f"{folder}/{index}", stages[-1] if stages else before))
        if not stages:
            raise ValueError("it has no stages")
        return stages

    def _stage(
        self, saved: Json, stem: str, before: Snapshot | Written | None
    ) -> Snapshot | Written:
        if saved["form"] == "written":
            return Written(self._module(f"{stem}.mlir"), saved["file"], int(saved["skipped"]))
        first_row, seconds = int(saved["first_row"]), float(saved["seconds"])
        if saved["form"] == "unchanged":
            if not isinstance(before, Snapshot):
                raise ValueError(f"{stem} repeats a stage that is not there")
            return replace(before, packed=b"", first_row=first_row, seconds=seconds)
        text = self._module(f"{stem}.generic.mlir")
        module = generic.parts(text)
        packed, counts = zlib.compress(text.encode(), 1), generic.op_counts(module.body)
        return Snapshot(packed, generic.fingerprint(module), counts, first_row, seconds)

    def _listing(self, stem: str, op_count: int) -> Listing:
        lines = tuple(self.members[f"{stem}.mlir"].decode().split("\n"))
        starts = tuple(map(int, json.loads(self.members[f"{stem}.starts.json"])))
        if len(starts) != op_count + 1 or not all(0 <= at < len(lines) for at in starts):
            raise ValueError(f"{stem}.starts.json does not fit its stage")
        return Listing(lines, starts)


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"it has a {type(value).__name__} in place of a text")
    return value
