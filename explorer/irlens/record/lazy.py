"""A cached property that threads can share."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Result = TypeVar("Result")


class lazy(Generic[Result]):
    """Like `functools.cached_property`, whose one lock in Python 3.11 covers all instances.

    The explorer computes several stages at once, and none should be computed twice.
    """

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        if instance is None:  # asked of the class, as by `help`
            return cast(Result, self)
        name = self._compute.__name__
        cache = self._cache(instance)
        if name not in cache:
            with cache.setdefault(f"_{name}_lock", threading.RLock()):
                if name not in cache:
                    cache[name] = self._compute(instance)
        result: Result = cache[name]
        return result

    def _cache(self, instance: object) -> dict[str, Any]:
        return vars(instance)
