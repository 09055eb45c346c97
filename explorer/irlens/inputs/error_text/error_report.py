"""What an error message says about a compilation that we did not see."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ErrorReport:
    text: str
    file: str

    @property
    def label(self) -> str:
        """Names it in a list of the things that an input holds."""
        return self.file


def read(text: str, file: str) -> ErrorReport | None:
    """None if the text reports no error, or if it holds a module that can be opened instead."""
    return None
