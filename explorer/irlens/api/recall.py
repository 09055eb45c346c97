"""Reach a trace from a new cell, whichever variable holds it, if any."""

import re
import secrets
from weakref import WeakValueDictionary

from irlens.api.trace import Trace
from irlens.model.errors import InputError

_TRACES: WeakValueDictionary[str, Trace] = WeakValueDictionary()


def recall(key: str) -> Trace:
    """The trace for which an explorer offered some Python. That code has the `key`.

    A key holds while its explorer is open in this kernel. In a cell that is to be run after a
    restart, write your own variable in place of the call.
    """
    if (found := _TRACES.get(key) if isinstance(key, str) else None) is None:
        raise InputError(
            f"No trace has the key {key!r}: its explorer was closed, or the kernel restarted. "
            "Write the variable that holds the trace in place of irlens.recall(...)."
        )
    return found


def key_of(trace: Trace) -> str:
    """It is random, so that after a restart it cannot stand for another trace."""
    key = next((key for key, known in list(_TRACES.items()) if known is trace), None)
    if key is None:
        title = re.sub(r"[^\w.]+", "-", trace.state.run.program.title).strip("-")[:24]
        key = f"{title}-{secrets.token_hex(3)}"
        _TRACES[key] = trace
    return key
