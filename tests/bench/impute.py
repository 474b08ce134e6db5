"""Imputation on real tables, beside an iterated random forest."""

import math
import random
import re
import statistics
import time
from datetime import date

from harness import AtLeast, AtMost, geometric_mean, ratio
from harness.tables import Table, export_without_junk, load, read_rows

HIDDEN_SHARE = 0.1

TABLES = [
    Table("adult", "income", tuning=True),
    Table("penguins", "Sex", junk=("Individual ID", "Region", "Stage"), tuning=True),
    Table("telco", "Churn", junk=("customerID",), tuning=True),
    Table("titanic", "survived", junk=("name", "ticket", "cabin"), tuning=True),
    Table("credit_data", "Status", "modeldata", tuning=True),
    Table("Vehicle", "Class", "mlbench", tuning=True),
    Table("Soybean", "Class", "mlbench", tuning=True),
    Table("attrition", "Attrition", "modeldata"),
    Table("hpc_data", "class", "modeldata"),
    Table("mlc_churn", "churn", "modeldata"),
    Table("stackoverflow", "Remote", "modeldata"),
    Table("BreastCancer", "Class", "mlbench", junk=("Id",)),
    Table("HouseVotes84", "Class", "mlbench"),
    Table("Glass", "Type", "mlbench"),
]


def iterated_forest(csv, numeric):
    """missForest: 100 trees for each column in turn, until the filled values stop settling."""
    import os
    import time
    import numpy
    import pandas
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    data = pandas.read_csv(csv, dtype=str, keep_default_na=False, na_values=[""])
    labels = {name: pandas.Categorical(data[name]) for name in data if name not in numeric}
    filled = pandas.DataFrame({name: labels[name].codes if name in labels
                               else data[name].astype(float) for name in data}).astype(float)
    gaps = data.isna()
    for name in data:
        known = filled.loc[~gaps[name], name]
        filled.loc[gaps[name], name] = known.mode()[0] if name in labels else known.mean()
    start = time.process_time()
    previous = (numpy.inf, numpy.inf)
    for _ in range(5):
        before = filled.copy()
        for name in gaps.sum().sort_values().index:
            kind = RandomForestClassifier if name in labels else RandomForestRegressor
            others = filled.drop(columns=name).to_numpy()
            forest = kind(max_features="sqrt", random_state=0)
            forest.fit(others[~gaps[name]], filled.loc[~gaps[name], name])
            filled.loc[gaps[name], name] = forest.predict(others[gaps[name]])
        change = ((filled[list(labels)] != before[list(labels)]).to_numpy().sum(),
                  (((filled[numeric] - before[numeric]) / filled[numeric].std()) ** 2).sum().sum())
        if all(now >= earlier for now, earlier in zip(change, previous)):
            filled = before
            break
        previous = change
    # As if its trees spread perfectly over the cores.
    seconds = (time.process_time() - start) / len(os.sched_getaffinity(0))
    columns = [labels[name].categories[filled[name].astype(int)] if name in labels
               else filled[name] for name in data]
    return {"seconds": seconds, "rows": [list(row) for row in zip(*columns)]}


def is_numeric(values):
    try:
        return len({float(value) for value in values if value}) > 10
    except ValueError:
        return False


def as_number_if_date(cell):
    """The forest knows no dates, so both sides get them as day numbers."""
    is_date = cell and re.fullmatch(r"\d{4}-\d\d-\d\d", cell)
    return str(date.fromisoformat(cell).toordinal()) if is_date else cell


def imputation_errors(truth, hidden, filled, numeric):
    """The share of wrong categories, and the RMSE of numbers in standard deviations."""
    spreads = {column: statistics.pstdev(float(row[column]) for row in truth if row[column])
               for column in numeric}
    wrong = [filled[row][column] != truth[row][column]
             for row, column in hidden if column not in numeric]
    squares = [((float(filled[row][column]) - float(truth[row][column])) / spreads[column]) ** 2
               for row, column in hidden if column in numeric]
    return (statistics.fmean(wrong) if wrong else None,
            math.sqrt(statistics.fmean(squares)) if squares else None)


def impute(bench, table, headings, rows):
    kept = [column for column, heading in enumerate(headings) if heading not in table.junk]
    headings = [headings[column] for column in kept]
    truth = [[as_number_if_date(row[column]) for column in kept] for row in rows]
    numeric = {column for column in range(len(headings))
               if is_numeric(row[column] for row in truth)}
    draw = random.Random(2).random
    hidden = {(number, column) for number, row in enumerate(truth)
              for column, cell in enumerate(row) if cell and draw() < HIDDEN_SHARE}
    load(bench, "gaps", headings,
         [[None if (number, column) in hidden else cell for column, cell in enumerate(row)]
          for number, row in enumerate(truth)])
    start = time.perf_counter()
    bench.session.rows("SELECT bn.learn('gaps_model', 'gaps', columns => %s, replace => true)",
                       headings)
    filled = bench.session.rows("SELECT filled.* FROM gaps, bn.impute('gaps_model', gaps.*) filled")
    seconds = time.perf_counter() - start
    error, rmse = imputation_errors(truth, hidden, [row[1:] for row in sorted(filled)], numeric)
    forest = bench.peers.python(iterated_forest, 3000,
                                csv=export_without_junk(bench, "gaps", headings, table),
                                numeric=[headings[column] for column in sorted(numeric)])
    forest_error, forest_rmse = (imputation_errors(truth, hidden, forest["rows"], numeric)
                                 if forest else (None, None))
    return {"error": error, "forest_error": forest_error, "rmse": rmse, "forest_rmse": forest_rmse,
            "seconds": seconds, "forest_seconds": forest and forest["seconds"]}


def report(bench, title, headings, results, targets):
    """`targets` has (what, numerator, denominator, goal) for each geometric mean."""
    if not results:
        return
    bench.table(title, ["Table", *headings],
                [[table.name + "*" * table.tuning, *result.values()] for table, result in results])
    for what, numerator, denominator, goal in targets:
        for tables, tuning in (("all tables", {False, True}), ("tables not tuned on", {False})):
            bench.target(f"{what}, {tables}", geometric_mean(
                ratio(result[numerator], result[denominator]) for table, result in results
                if table.tuning in tuning and result[numerator] is not None), goal)


def run(bench):
    imputations = [(table, impute(bench, table, *content)) for table in TABLES
                   if (content := bench.wanted(table.name) and read_rows(bench, table))]
    report(bench, "Imputation of 10% hidden cells",
           ["Wrong categories", "Forest", "RMSE", "Forest", "learn and impute s", "Forest s"],
           imputations,
           [("Wrong categories over the forest's", "error", "forest_error", AtMost(0.97)),
            ("RMSE over the forest's", "rmse", "forest_rmse", AtMost(0.92)),
            ("Imputation's speed over the forest's", "forest_seconds", "seconds", AtLeast(10))])
