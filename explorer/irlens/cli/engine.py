"""`irlens engine`: which Enzyme is in use, and installing releases of it."""

import platform
import sys
from argparse import Namespace
from importlib import metadata

import irlens
from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.workers import limits


def engine(options: Namespace) -> int:
    came_along = enzyme_home.site() == enzyme_home.ENVIRONMENT
    if options.action == "install" and (options.release or not came_along):
        with limits.watched(lambda activity: print(f"{activity}…", file=sys.stderr)):
            enzyme_home.install(options.release)
    jax = metadata.version("jax")
    print(f"irlens {irlens.__version__} with jax {jax}, on Python {platform.python_version()}")
    if (site := enzyme_home.site()) is None:
        print(f"{enzyme_home.MISSING} Until then, modules and saved traces can be viewed.")
    else:
        where = "this environment" if came_along else enzyme_home.folder()
        print(f"enzyme-ad {Compiler().versions()['enzyme-ad']}, in {where}")
    if others := [name for name, own in enzyme_home.releases().items() if own != site]:
        print(f"Beside it, for --engine and `irlens versions`: {', '.join(others)}")
    return 0
