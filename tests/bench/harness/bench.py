"""The object that each topic's `run` receives: workloads, a session, the peers and the report."""

import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from psycopg import sql

from .report import print_table
from .session import Session


@dataclass
class Sample:
    """A table of text columns drawn from a network."""

    bench: "Bench"
    table: str
    model: str
    columns: list
    rows: int

    @cached_property
    def csv(self):
        return self.bench.export_csv(self.table)


class Bench:
    def __init__(self, data, scratch, peers, pattern):
        self.data = data
        self.scratch = scratch
        self.peers = peers
        self.session = Session()
        self.targets = []
        self._pattern = pattern

    def wanted(self, workload):
        """Whether the user's WORKLOADS pattern, if any, selects a workload of this name."""
        return self._pattern.search(workload) is not None

    def network_file(self, name):
        return self.data / "networks" / f"{name}.bif"

    def network(self, name):
        """The name of a model: one that a topic made under this name, or else a standard one."""
        if not self._exists(name):
            self.session.rows("SELECT bn.import(%s, %s)", name, self.network_file(name).read_text())
        return name

    def sample(self, network, rows, seed=1, nulls=0.0):
        """Draws from a network, with the columns shuffled and a share `nulls` of the cells NULL."""
        model = self.network(network)
        table = f"{network}_{rows}_{seed}_{round(nulls * 100)}"
        columns = sorted(name for name, in
                         self.session.rows("SELECT variable FROM bn.variables(%s)", model))
        random.Random(seed).shuffle(columns)
        if not self._exists(table):
            cell = "CASE WHEN random() >= {1} THEN {0}::text END AS {0}" if nulls else "{0}::text"
            cells = sql.SQL(", ").join(sql.SQL(cell).format(sql.Identifier(column), nulls)
                                       for column in columns)
            self.session.rows("SELECT bn.sample_into('draws', %s, %s, seed => %s), setseed(0.5)",
                              model, rows, seed)
            self.session.rows(sql.SQL("CREATE TABLE {} AS SELECT {} FROM draws; DROP TABLE draws")
                              .format(sql.SQL(table), cells))
            self._settle(table)
        return Sample(self, table, model, columns, rows)

    def real_table(self, name):
        """Loads tables/NAME.csv into the table NAME, as text, after a row number `row_id`."""
        if not self._exists(name):
            text = (self.data / "tables" / f"{name}.csv").read_text()
            columns = [f'"{heading}"' for heading in text.partition("\n")[0].split(",")]
            self.session.rows(f"CREATE TABLE {name} (row_id serial PRIMARY KEY, "
                              f"{', '.join(column + ' text' for column in columns)})")
            with self.session.connection.cursor().copy(
                    f"COPY {name} ({', '.join(columns)}) FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(text)
            self._settle(name)
        return name

    def export_csv(self, source):
        """A new CSV file, for the peers, of a table or of a query in parentheses."""
        path = Path(self.scratch, f"{len(list(self.scratch.iterdir()))}.csv")
        with path.open("wb") as file, self.session.connection.cursor().copy(
                f"COPY {source} TO STDOUT (FORMAT csv, HEADER)") as copy:
            file.writelines(copy)
        return path

    def table(self, title, headings, rows):
        print_table(title, headings, rows)

    def target(self, what, measured, goal):
        """Adds a line to the closing table. `goal` is AtLeast(x) or AtMost(x)."""
        verdict = "not measured" if measured is None else "yes" if goal.holds(measured) else "NO"
        self.targets.append([what, goal, measured, verdict])

    def _exists(self, name):
        return self.session.value("SELECT to_regclass(%s) IS NOT NULL", name)

    def _settle(self, table):
        """Keeps hint bits, autovacuum and checkpoints out of the timings that follow."""
        self.session.rows(f"VACUUM (FREEZE, ANALYZE) {table}")
        self.session.rows("CHECKPOINT")
