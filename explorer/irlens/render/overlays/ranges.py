"""The range of each op's values, for one input."""

from irlens.render.overlays.overlay import Mark, MarkedStage, Overlay


def _marks(subject: MarkedStage) -> dict[int, Mark]:
    watched, marks = subject.values(), {}
    for op in range(len(subject.stage.table.ops)):
        if ranges := [str(seen) for seen in watched.of(op) if seen]:
            marks[op] = Mark("range", "", text="; ".join(ranges))
    return marks


OVERLAY = Overlay(
    "ranges", "Run the stage and show each op's range", _marks, depends_on="values", is_on=False
)
