"""The table of op coverage. A click on a cell opens its probe in an explorer."""

from irlens.api.op_table import OpTable
from irlens.session import tables
from irlens.session.answers import Json
from irlens_widgets.explorer.widget import Explorer
from irlens_widgets.tables.table import TableView


class OpTableView(TableView):
    def __init__(self, table: OpTable) -> None:
        self._table = table
        super().__init__("tables/ops.js", {"rows": tables.op_rows(table)}, self._receive)

    def _receive(self, message: Json) -> None:
        if message["type"] == "probe":
            self.open_below(lambda: self._probe(message["op"], message["column"]))
        else:
            checklist = tables.op_checklist(self._table, message["ops"], message["columns"])
            self.table.send({"markdown": checklist})

    def _probe(self, op: str, column: str) -> Explorer:
        trace = self._table.probe(op, column)
        if getattr(self._table[op], column).verdict == "wrong":
            trace.verify()
        return trace.widget()
