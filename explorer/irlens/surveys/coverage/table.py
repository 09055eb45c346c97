"""Every op's row: from the cache where this compiler has been measured, else measured now."""

import contextlib
import json
from collections.abc import Iterable
from functools import partial
from importlib import metadata

from irlens.engine import tools
from irlens.engine.compiler import Compiler
from irlens.ir import generic
from irlens.model.errors import InputError
from irlens.record import saving
from irlens.surveys.coverage import measure
from irlens.surveys.coverage.measure import Cell
from irlens.surveys.coverage.probe import COLUMNS, Column
from irlens.workers import folders, limits, parallel

DIALECTS = ("stablehlo", "chlo", "enzymexla")

Rows = dict[str, dict[Column, Cell]]


class Coverage:
    def __init__(self, compiler: Compiler, refresh: bool = False) -> None:
        self.compiler = compiler
        versions = [metadata.version(name) for name in ("irlens", "jaxlib")]
        key = generic.digest([compiler.identity(), *versions, repr(measure.PROBES)])
        self._file = folders.cache() / f"ops-{key}.json"
        self.names: list[str] = []
        self._rows: Rows = {}
        if not refresh:
            self._read()
        self.names = self.names or self._list()

    def rows(self, wanted: Iterable[str]) -> Rows:
        """What has been measured is kept, also after a Cancel."""
        wanted = list(wanted)
        missing = [op for op in wanted if op not in self._rows]
        try:
            work = partial(measure.row, compiler=self.compiler)
            for count, (op, row) in enumerate(parallel.as_done(work, missing), 1):
                self._rows[op] = row
                limits.report(f"Measured {count} of {len(missing)} ops: {op}")
        finally:
            if missing:
                self._write()
        return {op: self._rows[op] for op in wanted}

    def _list(self) -> list[str]:
        """jaxlib's bindings list two of the dialects, but the compiler may have newer ops."""
        limits.report("Listing the ops")
        known = set(tools.op_names(DIALECTS[:2]))
        others = sorted(set(self.compiler.dotted_names(DIALECTS)) - known)
        real = parallel.each(partial(measure.exists, compiler=self.compiler), others)
        found = known | {op for op, exists in zip(others, real, strict=True) if exists}
        return sorted(found, key=lambda op: (DIALECTS.index(op.partition(".")[0]), op))

    def _read(self) -> None:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            saved = json.loads(self._file.read_text(encoding="utf-8"))
            self._rows = {
                op: {c: Cell(*row[c]) for c in COLUMNS} for op, row in saved["rows"].items()
            }
            self.names = saved["names"]

    def _write(self) -> None:
        lasting = {
            op: row for op, row in self._rows.items() if all(c.lasting for c in row.values())
        }
        with contextlib.suppress(OSError, InputError):  # a lost cache costs time only
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with saving.replacing(self._file) as stream:
                stream.write(json.dumps({"names": self.names, "rows": lasting}).encode())
