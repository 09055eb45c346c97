"""The table of op coverage. A click on a cell opens its probe in an explorer."""

from irlens.api.op_table import OpTable
from irlens.session import tables
from irlens.session.answers import Question
from irlens_widgets.explorer.widget import Explorer
from irlens_widgets.tables.table import TableView


class OpTableView(TableView):
    def __init__(self, table: OpTable) -> None:
        self._table = table
        super().__init__("ops", {"rows": tables.op_rows(table)}, self._handle)
        self.table.publish(self.table.state, is_active=False)

    def _handle(self, question: Question) -> str | None:
        match question:
            case ["probe", op, column]:
                self.open_below(lambda: self._probe(op, column))
            case ["close"]:
                self.close_below()
            case ["markdown", ops, columns]:
                return tables.op_checklist(self._table, ops, columns)
        return None

    def _probe(self, op: str, column: str) -> Explorer:
        trace = self._table.probe(op, column)
        if getattr(self._table[op], column).verdict == "wrong":
            trace.verify()
        return trace.widget()
