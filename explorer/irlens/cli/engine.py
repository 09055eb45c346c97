"""`irlens engine`: which Enzyme is in use, and installing one for a Python that has none."""

import platform
import sys
from argparse import Namespace
from importlib import metadata

from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.workers import limits


def engine(options: Namespace) -> int:
    if options.action == "install" and enzyme_home.python() != sys.executable:
        with limits.watched(lambda activity: print(f"{activity}…", file=sys.stderr)):
            enzyme_home.install()
    jax = metadata.version("jax")
    print(
        f"irlens {metadata.version('irlens')} with jax {jax}, on Python {platform.python_version()}"
    )
    if (python := enzyme_home.python()) is None:
        print(f"{enzyme_home.MISSING} Until then, modules and saved traces can be viewed.")
    else:
        where = "this environment" if python == sys.executable else enzyme_home.folder()
        print(f"enzyme-ad {Compiler().versions()['enzyme-ad']}, in {where}")
    return 0
