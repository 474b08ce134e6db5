"""Odd rows and planted entry errors, beside an isolation forest."""

import csv
import gzip
import random
import statistics
import time

from harness import AtLeast, geometric_mean, ratio
from harness.tables import Table, load, read_typed

PLANTED_SHARE = 0.01

TABLES = [
    Table("houses", "price", "workloads", junk=("id",), tuning=True),
    Table("taxis", "total", "workloads", tuning=True),
    Table("concrete", "compressive_strength", "modeldata", tuning=True),
    Table("Vehicle", "Class", "mlbench", tuning=True),
    Table("mlc_churn", "churn", "modeldata"),
    Table("bikes", "rentals", "workloads"),
]


def isolation_forest(csv):
    import time
    import pandas
    from sklearn.ensemble import IsolationForest
    data = pandas.read_csv(csv)
    for name in data.select_dtypes(exclude="number"):
        data[name] = pandas.Categorical(data[name]).codes
    data = data.fillna(data.median()).to_numpy()
    start = time.perf_counter()
    scores = -IsolationForest(random_state=0).fit(data).score_samples(data)
    return {"seconds": time.perf_counter() - start, "scores": scores}


def auc(scores, labels):
    ranks = {}
    for rank, score in enumerate(sorted(scores), 1):
        ranks.setdefault(score, []).append(rank)
    middle = {score: statistics.fmean(tied) for score, tied in ranks.items()}
    odd = sum(labels)
    total = sum(middle[score] for score, label in zip(scores, labels) if label)
    return (total - odd * (odd + 1) / 2) / (odd * (len(labels) - odd))


def average_precision(scores, labels):
    order = sorted(range(len(scores)), key=lambda row: -scores[row])
    ranks = [rank for rank, row in enumerate(order, 1) if labels[row]]
    return statistics.fmean(found / rank for found, rank in enumerate(ranks, 1))


def audit(bench, headings, rows, types):
    """The score and the blamed column of each row, the seconds, and the forest's result."""
    load(bench, "audited", headings, rows, types)
    start = time.perf_counter()
    found = bench.session.rows("SELECT key::int, score, variable "
                               "FROM bn.anomalies('audited', 'row_id') ORDER BY 1")
    seconds = time.perf_counter() - start
    columns = ", ".join(f'"{heading}"' for heading in headings)
    forest = bench.peers.python(
        isolation_forest, csv=bench.export_csv(f"(SELECT {columns} FROM audited ORDER BY row_id)"))
    return [row[1] for row in found], [row[2] for row in found], seconds, forest


def odd_rows(bench):
    results = []
    for place, path in enumerate(sorted((bench.data / "workloads" / "anomalies").iterdir())):
        name = path.name.partition(".")[0]
        if not bench.wanted(name):
            continue
        headings, *rows = csv.reader(gzip.decompress(path.read_bytes()).decode().splitlines())
        labels = [float(row.pop()) > 0 for row in rows]
        scores, _, seconds, forest = audit(bench, headings[:-1], rows, ["float8"] * len(rows[0]))
        results.append([name + "*" * (place % 3 != 2), auc(scores, labels),
                        forest and auc(forest["scores"], labels), seconds,
                        forest and forest["seconds"]])
    bench.table("Odd rows", ["Set", "AUC", "Forest", "anomalies s", "Forest s"], results)
    for sets, chosen in (("all sets", results),
                         ("sets not tuned on", [row for row in results if row[0][-1] != "*"])):
        if chosen:
            bench.target(f"Mean AUC for odd rows, {sets}",
                         statistics.fmean(row[1] for row in chosen), AtLeast(0.81))


def plant(rows, types, kind):
    """Rows with an error in a few measurements, and the column of each error by row."""
    draw = random.Random(3)
    measured = [column for column, cells in enumerate(zip(*rows))
                if types[column] in ("bigint", "float8") and len(set(cells)) > 100]
    rows = [list(row) for row in rows]
    errors = {}
    while len(errors) < max(PLANTED_SHARE * len(rows), 20):
        number, column = draw.randrange(len(rows)), draw.choice(measured)
        old, other = rows[number][column], draw.choice(rows)[column]
        if number in errors or old is None or other is None:
            continue
        new = 10 * float(old) if kind == "ten times" else float(other)
        if new != float(old):
            rows[number][column] = int(new) if types[column] == "bigint" else new
            errors[number] = column
    return rows, errors


def entry_errors(bench):
    results = []
    for table in TABLES:
        content = read_typed(bench, table)
        for kind in ("ten times", "wrong row") if content else ():
            headings, rows, types = content
            rows, errors = plant(rows, types, kind)
            labels = [number in errors for number in range(len(rows))]
            scores, blamed, seconds, forest = audit(bench, headings, rows, types)
            results.append([
                table.name + "*" * table.tuning, kind, average_precision(scores, labels),
                forest and average_precision(forest["scores"], labels),
                statistics.fmean(blamed[row] == headings[column] for row, column in errors.items()),
                seconds])
    bench.table("Planted entry errors",
                ["Table", "Error", "Average precision", "Forest", "Right column", "s"], results)
    for kind in ("ten times", "wrong row") if results else ():
        for tables, ends in (("all tables", ()), ("tables not tuned on", "*")):
            bench.target(f"Average precision over the forest's, {kind}, {tables}",
                         geometric_mean(ratio(row[2], row[3]) for row in results
                                        if row[1] == kind and not row[0].endswith(ends)),
                         AtLeast(2))


def run(bench):
    odd_rows(bench)
    entry_errors(bench)
