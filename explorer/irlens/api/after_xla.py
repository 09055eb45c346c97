"""What XLA makes of a trace's final stage."""

from typing import NamedTuple

from irlens.api.op import Op
from irlens.api.stage import Stage


class XlaStages(list[Stage]):
    """With XLA's estimates for the last of them. `memory` and `bytes_accessed` are in bytes."""

    def __init__(self, stages: list[Stage], **estimates: float | None) -> None:
        super().__init__(stages)
        self.flops, self.memory = estimates["flops"], estimates["memory"]
        self.bytes_accessed = estimates["bytes_accessed"]


class Collective(NamedTuple):
    kind: str
    type: str
    bytes: int
    """Of its result on each device, each time that it runs."""
    op: Op | None
    """The op of the final stage that caused it."""
