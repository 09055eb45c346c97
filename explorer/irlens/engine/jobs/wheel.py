"""The compiler inside the enzyme-ad wheel, loaded without JAX."""

import ast
import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from irlens.engine.protocol import ENZYME_MISSING
from irlens.model.errors import EngineError

_BUILDERS = ("full_optimization_pass_pipeline", "optimization_passes")
"""In the order of the fields of Recipes."""


def library() -> Path:
    package = importlib.util.find_spec("enzyme_ad")
    for folder in (package and package.submodule_search_locations) or ():
        for path in Path(folder, "jax").glob("enzyme_call*.so"):
            return path
    raise EngineError(ENZYME_MISSING)


@cache
def enzyme_call() -> ModuleType:
    """The extension alone loads in 0.1 s and lets the process fork; the package does neither."""
    spec = importlib.util.spec_from_file_location("enzyme_call", library())
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def pipeline_builders() -> list[Any]:
    """Enzyme-JAX's own functions that write its pipelines, without the imports around them."""
    path = library().with_name("primitives.py")
    module = ast.parse(path.read_text())
    module.body = [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name in _BUILDERS]
    scope: dict[str, Any] = {"enzyme_call": enzyme_call()}
    exec(compile(module, path, "exec"), scope)
    return [scope[name] for name in _BUILDERS]
