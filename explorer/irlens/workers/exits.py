"""How a process ended, in words."""

import signal


def exit_cause(code: int) -> str:
    if code >= 0:
        return f"exit status {code}"
    return signal.Signals(-code).name if -code in signal.valid_signals() else f"signal {-code}"
