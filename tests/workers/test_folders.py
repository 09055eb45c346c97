"""No temporary folder outlives its process."""

import os
import subprocess
import sys

BUSY_TO_THE_END = """
import atexit, threading, time
atexit.register(time.sleep, 0.2)  # the first to be registered runs last
from irlens.model.errors import Cancelled
from irlens.workers import folders

def work():
    try:
        while True:
            with folders.scratch():
                began.set()
                time.sleep(0.05)
    except Cancelled:
        pass

began = threading.Event()
threading.Thread(target=work, daemon=True).start()
began.wait()
"""


def test_a_job_that_is_still_running_at_exit_leaves_none(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", BUSY_TO_THE_END],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])
