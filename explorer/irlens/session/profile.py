"""The profile, for the Cost tab: taking it, showing it, and following one of its lines."""

from collections.abc import Callable
from functools import partial

from irlens.analyses.profile.results import Cost, LineAgainst, Profiled
from irlens.api.trace import Trace
from irlens.model.document import Block, Document, Sentence
from irlens.model.errors import InputError
from irlens.model.sizes import duration, size
from irlens.model.table import NONE
from irlens.record import source_files
from irlens.record.sources import Source
from irlens.render import memory_course
from irlens.render import profile as words
from irlens.render.writers.tree import Section, tree
from irlens.session import answers
from irlens.session.stages import id_of
from irlens.state import profiling

_JAX = "JAX"


class Profiles:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._state = trace, trace.state
        self._blames: dict[tuple[int, Source], Section] = {}

    @property
    def latest(self) -> Profiled | None:
        return self._state.profiling.profiled if self._state.profiling else None

    @property
    def blames(self) -> int:
        return len(self._blames)

    def others(self) -> dict[str, Callable[[], Trace | None]]:
        """What it can be set against, by name. None stands for JAX."""
        state, family = self._state, self._state.family
        found: dict[str, Callable[[], Trace | None]] = {}
        if family.first is not state:
            found["the first run"] = partial(Trace.of, family.first)
        if profiling.can_ask_jax(state.run):
            found[_JAX] = lambda: None
        for name, one in list(family.named.items()):
            if one is not state:
                found[name] = partial(self._trace.experiments.__getitem__, name)
        return found

    def take(self, against: str = "") -> None:
        if not against:
            self._trace.profile()
        elif other := self.others().get(against):
            trace = other()
            self._trace.profile(against="jax" if trace is None else trace)
        else:
            raise InputError(f"There is no run {against!r} any more.")

    def bisect(self, number: int) -> None:
        """`number` is a line's place among those that were compared."""
        profile, profiled, version = self._trace.profiled, self.latest, self._state.profiles
        assert profile is not None and profiled and profiled.against
        line = profiled.against.lines[number].source
        blame = profile.bisect(str(line))
        blocks: list[Block] = [Sentence(blame.summary)]
        if blame.pattern:
            fixes = [fix.document(longest=0) for fix in blame.fixes]
            blocks += fixes or [Sentence(blame.why_no_fix or "")]
        self._blames[version, line] = tree(Document("", blocks))

    def answer(self) -> answers.Profile:
        if (profiled := self.latest) is None:
            raise InputError("There is no profile yet.")
        final, memory, against = self._state.run.stages[-1], profiled.memory, profiled.against
        picture = memory_course.picture(memory)
        return answers.Profile(
            stage=id_of(final) if final.snapshot else None,
            headline=words.headline(profiled),
            isTimed=profiled.seconds is not None,
            sweeps=words.sweeps(profiled),
            notes=profiled.notes,
            lines=self._lines(profiled),
            ops=[_op(cost) for cost in profiled.costs],
            memory=words.memory_headline(memory),
            course=picture.svg if picture else "",
            peak=[
                answers.Held(
                    op=buffer.site.op if buffer.site else NONE,
                    bytes=buffer.bytes,
                    cells=words.buffer_cells(buffer),
                )
                for buffer in memory.peak
            ],
            against=against and (against.name, words.against_headline(profiled, against)),
            slower=[
                self._slower(line)
                for line in (against.lines if against else ())
                if line.verdict == "slower"
            ],
        )

    def _place(self, source: Source) -> tuple[int, int]:
        """Its file's place in the source pane, and its line."""
        run = self._state.run
        names = [run.program.cells.get(file.name, file.name) for file in source_files.of_run(run)]
        return names.index(source.file) if source.file in names else NONE, source.line

    def _lines(self, profiled: Profiled) -> list[answers.LineCost]:
        return [
            answers.LineCost(
                at=self._place(source),
                seconds=seconds,
                time=duration(seconds or None),
                share=words.share(seconds, profiled.seconds),
                other=duration(other.other_seconds or None) if other else "",
                verdict=other.verdict if other else "same",
                ratio=words.verdict(other) if other else "",
            )
            for source, seconds, _, other in profiled.lines
            if source
        ]

    def _slower(self, line: LineAgainst) -> answers.SlowerLine:
        where = f", mostly in {line.where}" if line.site else ""
        return answers.SlowerLine(
            at=self._place(line.source),
            label=line.source.label,
            words=f"{words.verdict(line)}{where}",
            blame=self._blames.get((self._state.profiles, line.source)),
        )


def _op(cost: Cost) -> answers.OpCost:
    return answers.OpCost(
        ops=[site.op for site in cost.sites],
        seconds=cost.seconds or 0.0,
        bytes=cost.bytes,
        time=duration(cost.seconds or None),
        size=size(cost.bytes) if cost.bytes else "",
        name=words.op_of(cost),
        source=cost.site.place,
        sweep=cost.site.phase or "",
        fused=words.fused_in(cost),
    )
