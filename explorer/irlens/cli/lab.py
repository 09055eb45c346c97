"""What irlens ships: `lab` opens a copy of the guides, and `julia` finds the Julia package."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

_TOUR = "01-tour.ipynb"


def shipped(name: str) -> Path:
    """`notebooks` or `share`: inside the package in a wheel, at the top of a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / "_shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parents[1] / name


def copy_guides(folder: Path) -> None:
    """Add the files that are missing. Those that are there may hold the user's edits."""
    for origin, target in (
        (shipped("notebooks"), folder),
        (shipped("share") / "examples", folder / "examples"),
    ):
        target.mkdir(parents=True, exist_ok=True)
        for file in origin.iterdir():
            if file.is_file() and not (target / file.name).exists():
                shutil.copyfile(file, target / file.name)


def julia(options: Namespace) -> int:
    print(shipped("share") / "julia")
    return 0


def lab(options: Namespace) -> int:
    folder = Path(options.dir).resolve()
    copy_guides(folder)
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--config={shipped('share') / 'jupyter' / 'jupyter_lab_config.json'}",
        f"--LabApp.app_settings_dir={shipped('share') / 'jupyter'}",
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{_TOUR}",
        *(["--allow-root"] if os.geteuid() == 0 else []),
        *options.rest,
    ]
    # The kernel is started as `python`, which has to be the one that has irlens.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.execve(sys.executable, command, {**os.environ, "PATH": path})
