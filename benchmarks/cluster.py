"""Whether `irlens check` finds the same here and on a Dask cluster that loses a worker midway.

make benchmark NAME=cluster ARGS="FOLDER"
"""

import json
import os
import signal
import subprocess
import sys
import time

from distributed import Client, LocalCluster


def start(folder: str, *options: str) -> subprocess.Popen:
    command = [sys.executable, "-m", "irlens", "check", folder, "--json", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def findings(process: subprocess.Popen) -> list[dict]:
    """Without the compiler's own text, which can hold addresses."""
    found = json.loads(process.communicate()[0])["findings"]
    return [{**finding, "detail": None} for finding in found]


def main(folder: str) -> None:
    began = time.monotonic()
    here = findings(start(folder))
    seconds = time.monotonic() - began
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        process = start(folder, "--scheduler", cluster.scheduler_address)
        time.sleep(seconds / 3)
        assert process.poll() is None
        os.kill(victim, signal.SIGKILL)
        there = findings(process)
    print(f"{len(here)} findings here, {len(there)} there; the same: {here == there}")
    for finding in [f for f in here if f not in there] + [f for f in there if f not in here]:
        print(finding["file"], finding["message"][:200])


if __name__ == "__main__":
    main(sys.argv[1])
