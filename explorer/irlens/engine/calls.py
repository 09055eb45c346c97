"""Call a function of `jobs/` in a worker.

Each job module gets workers of its own, because Enzyme, jaxlib and XLA each bring their own LLVM
and cannot share a process.
"""

from collections.abc import Callable
from typing import Any

from irlens.engine import enzyme_home
from irlens.workers import pool

_JOBS = "irlens.engine.jobs"


def call(
    job: str,
    *arguments: object,
    seconds: float,
    on_event: Callable[[Any], None] = lambda _: None,
    fresh: bool = False,
    release: str | None = None,
    backend: str | None = "cpu",
) -> Any:
    """`job` is `module.function`. A job of the compiler runs in that `release` of Enzyme.

    A job that needs another `backend`, or None for JAX's default, gets a worker that may open it.
    """
    return pool.call(
        f"{_JOBS}.{job}",
        *arguments,
        seconds=seconds,
        on_event=on_event,
        site=enzyme_home.site(release) if job.startswith(("compiler.", "kernel.")) else None,
        opens_accelerator=backend != "cpu",
        fresh=fresh,
    )


def warm(module: str) -> None:
    """Have a worker load this module's libraries in the background."""
    pool.warm(f"{_JOBS}.{module}")
