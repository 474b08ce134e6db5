"""Real tables, from DATA and from the R packages among the peers."""

import csv
import random
import re
from dataclasses import dataclass


@dataclass
class Table:
    name: str
    target: str
    # A folder of DATA, or the R package that ships it.
    origin: str = "tables"
    # What a person would drop before giving the table to the peers.
    junk: tuple = ()
    # Whether the defaults were chosen on it.
    tuning: bool = False


def read_rows(bench, table):
    """The headings and the rows that have a target, shuffled; None without the table."""
    if (bench.data / table.origin).is_dir():
        lines = (bench.data / table.origin / f"{table.name}.csv").read_text().splitlines()
    else:
        lines = bench.peers.r("data(list = name, package = package)\n"
                              "capture.output(write.csv(get(name), row.names = FALSE, na = ''))",
                              name=table.name, package=table.origin)
    if lines is None:
        return None
    headings, *rows = csv.reader(lines)
    rows = [[cell.strip() or None for cell in row] for row in rows]
    rows = [row for row in rows if row[headings.index(table.target)]]
    random.Random(1).shuffle(rows)
    return headings, rows


def load(bench, name, headings, rows, types=None):
    """Makes a table of the rows, after a row number `row_id`. Without types, all is text."""
    columns = ", ".join(f'"{heading}" {sql_type}' for heading, sql_type
                        in zip(headings, types or ["text"] * len(headings)))
    bench.session.rows(f"DROP TABLE IF EXISTS {name}; "
                       f"CREATE TABLE {name} (row_id int PRIMARY KEY, {columns})")
    with bench.session.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
        for number, row in enumerate(rows):
            copy.write_row([number, *row])


def export_without_junk(bench, name, headings, table):
    columns = ", ".join(f'"{heading}"' for heading in headings if heading not in table.junk)
    return bench.export_csv(f"(SELECT {columns} FROM {name} ORDER BY row_id)")


def column_type(cells):
    """The SQL type that a person would give a column of these texts."""
    patterns = {"bigint": r"-?\d+", "float8": r"-?\d*\.?\d+(e[-+]?\d+)?",
                "date": r"\d{4}-\d\d-\d\d", "timestamp": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"}
    values = set(cells) - {None}
    return next((name for name, pattern in patterns.items()
                 if all(re.fullmatch(pattern, value, re.I) for value in values)), "text")


def read_typed(bench, table):
    """The headings, rows and SQL types of a table without its junk; None without the table."""
    content = bench.wanted(table.name) and read_rows(bench, table)
    if not content:
        return None
    kept = [column for column, heading in enumerate(content[0]) if heading not in table.junk]
    headings, *rows = ([row[column] for column in kept] for row in [content[0], *content[1]])
    return headings, rows, [column_type(cells) for cells in zip(*rows)]
