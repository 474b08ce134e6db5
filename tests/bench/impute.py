"""Default models on real tables: prediction beside boosted trees and bnlearn's classifiers, and
imputation beside an iterated random forest."""

import csv
import math
import random
import re
import statistics
import time
from dataclasses import dataclass
from datetime import date

from harness import AtLeast, AtMost, geometric_mean, ratio

FOLDS = 5
HIDDEN_SHARE = 0.1


@dataclass
class Table:
    name: str
    target: str
    # The R package that ships it; None for one in DATA/tables.
    package: str = None
    # What a person would drop before giving the table to the peers.
    junk: tuple = ()
    # Whether the defaults were chosen on it.
    tuning: bool = False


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

BNLEARN_LOG_LOSS = r"""
raw <- read.csv(csv, check.names = FALSE, na.strings = "")
fold <- (seq_len(nrow(raw)) - 1) %% folds
clean <- function(x, train) {
  if (is.numeric(x) && length(unique(x)) > 10) {
    cuts <- unique(quantile(x[train], 1:4 / 5, na.rm = TRUE))
    x <- cut(x, c(-Inf, cuts, Inf))
  }
  factor(ifelse(is.na(x), "missing", as.character(x)))
}
losses <- list(naive_bayes = 0, tan = 0, hc = 0)
for (k in 0:(folds - 1)) {
  data <- as.data.frame(lapply(raw, clean, fold != k))
  label <- names(data)[match(target, names(raw))]
  data <- data[sapply(data, nlevels) > 1]
  train <- data[fold != k, ]; test <- data[fold == k, ]
  graphs <- list(naive_bayes = naive.bayes(train, label), tan = tree.bayes(train, label),
                 hc = hc(train, score = "aic"))
  for (name in names(graphs)) {
    fitted <- bn.fit(graphs[[name]], train, method = "bayes", iss = 10)
    joint <- sapply(levels(test[[label]]), function(state) {
      test[[label]][] <- state
      logLik(fitted, test, by.sample = TRUE)
    })
    joint <- exp(joint - apply(joint, 1, max))
    truth <- joint[cbind(seq_len(nrow(test)), as.integer(test[[label]]))] / rowSums(joint)
    losses[[name]] <- losses[[name]] - sum(log(pmax(truth, 1e-15))) / nrow(raw)
  }
}
losses
"""


def boosted_trees(csv, target, folds):
    import time
    import numpy
    import pandas
    from sklearn.ensemble import HistGradientBoostingClassifier
    data = pandas.read_csv(csv, keep_default_na=False, na_values=[""])
    labels = data.pop(target).astype(str)
    data = data.astype({name: "category" for name in data.select_dtypes(exclude="number")})
    fold = numpy.arange(len(data)) % folds
    loss, times = 0, []
    for k in range(folds):
        start = time.perf_counter()
        model = HistGradientBoostingClassifier(random_state=0).fit(data[fold != k],
                                                                   labels[fold != k])
        times.append(time.perf_counter() - start)
        truth = labels[fold == k].to_numpy()[:, None] == model.classes_
        chances = (model.predict_proba(data[fold == k]) * truth).sum(axis=1)
        loss -= numpy.log(numpy.maximum(chances, 1e-15)).sum() / len(data)
    return {"log_loss": loss, "seconds": numpy.median(times)}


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


def read_rows(bench, table):
    """The headings and the rows that have a target, shuffled; None without the table."""
    if table.package is None:
        lines = (bench.data / "tables" / f"{table.name}.csv").read_text().splitlines()
    else:
        lines = bench.peers.r("data(list = name, package = package)\n"
                              "capture.output(write.csv(get(name), row.names = FALSE, na = ''))",
                              name=table.name, package=table.package)
    if lines is None:
        return None
    headings, *rows = csv.reader(lines)
    rows = [[cell.strip() or None for cell in row] for row in rows]
    rows = [row for row in rows if row[headings.index(table.target)]]
    random.Random(1).shuffle(rows)
    return headings, rows


def load(bench, name, headings, rows):
    columns = ", ".join(f'"{heading}" text' for heading in headings)
    bench.session.rows(f"DROP TABLE IF EXISTS {name}; "
                       f"CREATE TABLE {name} (row_id int PRIMARY KEY, {columns})")
    with bench.session.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
        for number, row in enumerate(rows):
            copy.write_row([number, *row])


def export_without_junk(bench, name, headings, table):
    columns = ", ".join(f'"{heading}"' for heading in headings if heading not in table.junk)
    return bench.export_csv(f"(SELECT {columns} FROM {name} ORDER BY row_id)")


def predict(bench, table, headings, rows):
    load(bench, "quality", headings, rows)
    loss, times = 0, []
    for fold in range(FOLDS):
        times.append(bench.session.seconds(
            "SELECT bn.learn('quality_model', %s, target => %s, replace => true)",
            f"SELECT * FROM quality WHERE row_id % {FOLDS} <> {fold}", table.target, repeat=1))
        loss += bench.session.value(
            f"""SELECT -sum(ln(greatest(1e-15, (bn.predict_distribution('quality_model', %s, q.*)
                                                ->> "{table.target}")::float8)))
                FROM quality q WHERE row_id %% {FOLDS} = {fold}""", table.target) / len(rows)
    arguments = {"csv": export_without_junk(bench, "quality", headings, table),
                 "target": table.target, "folds": FOLDS}
    trees = bench.peers.python(boosted_trees, **arguments) or {}
    networks = bench.peers.r(BNLEARN_LOG_LOSS, **arguments)
    return {"loss": loss, "bnlearn": networks and min(networks.values()),
            "trees": trees.get("log_loss"), "seconds": statistics.median(times),
            "trees_seconds": trees.get("seconds")}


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
    predictions, imputations = [], []
    for table in TABLES:
        for job, results in ((predict, predictions), (impute, imputations)):
            content = bench.wanted(f"{job.__name__} {table.name}") and read_rows(bench, table)
            if content:
                results.append((table, job(bench, table, *content)))
    report(bench, "Five-fold log loss (* marks the tables that defaults were chosen on)",
           ["pg_bayes", "bnlearn's best", "Boosted trees", "learn s", "Trees' fit s"], predictions,
           [("Log loss over bnlearn's best", "loss", "bnlearn", AtMost(0.95)),
            ("Log loss over boosted trees'", "loss", "trees", AtMost(1.05))])
    report(bench, "Imputation of 10% hidden cells",
           ["Wrong categories", "Forest", "RMSE", "Forest", "learn and impute s", "Forest s"],
           imputations,
           [("Wrong categories over the forest's", "error", "forest_error", AtMost(1)),
            ("RMSE over the forest's", "rmse", "forest_rmse", AtMost(1.15)),
            ("Imputation's speed over the forest's", "forest_seconds", "seconds", AtLeast(20))])
    for table, result in predictions:
        if table.name == "adult":
            bench.target("learn on adult over the boosted trees' fit",
                         ratio(result["seconds"], result["trees_seconds"]), AtMost(3))
