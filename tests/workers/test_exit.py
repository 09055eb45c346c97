"""Background work at exit: it is ended, and leaves no temporary folder."""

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


def test_a_job_is_cancelled_and_waited_for_at_exit():
    program = """
import time
from irlens.workers import job, limits

def work():
    try:
        while True:
            limits.report("working")
            time.sleep(0.01)
    finally:
        time.sleep(0.1)
        print("ended")

job.Job(work).start()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "ended\n", "")
