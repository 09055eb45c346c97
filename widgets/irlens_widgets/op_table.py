"""The table of op coverage. A click on a cell opens its probe in an explorer."""

from typing import Any

from irlens.api.op_table import OpTable
from irlens.coverage import measure
from irlens.coverage.probe import COLUMNS
from irlens_widgets.explorer import Explorer
from irlens_widgets.tables import TableView


class OpTableView(TableView):
    def __init__(self, table: OpTable) -> None:
        self._table = table
        rows = [
            {**row, "probed": [column for column in COLUMNS if measure.applies(row["op"], column)]}
            for row in table._json()
        ]
        super().__init__("ops.js", {"rows": rows}, self._receive)

    def _receive(self, message: dict[str, Any]) -> None:
        if message["type"] == "probe":
            self.open_below(lambda: self._probe(message["op"], message["column"]))
        else:
            self.table.send({"markdown": self._table.only(message["ops"]).markdown()})

    def _probe(self, op: str, column: str) -> Explorer:
        trace = self._table.probe(op, column)
        if getattr(self._table[op], column).verdict == "wrong":
            trace.verify()
        return trace.widget()
