"""Default predictions on real tables beside default CatBoost: loss, loss with inputs hidden, time
to learn, and prediction intervals beside quantile boosting."""

import math
import random
import re
import statistics

from harness import AtLeast, AtMost, geometric_mean, ratio
from harness.tables import Table, export_without_junk, load, read_rows

FOLDS = 3
HIDDEN_SHARE = 1 / 3

CLASSES = [
    Table("adult", "income", tuning=True),
    Table("telco", "Churn", junk=("customerID",), tuning=True),
    Table("titanic", "survived", junk=("name", "ticket", "cabin"), tuning=True),
    Table("attrition", "Attrition", "modeldata", tuning=True),
    Table("credit_data", "Status", "modeldata", tuning=True),
    Table("lending_club", "Class", "modeldata", tuning=True),
    Table("mlc_churn", "churn", "modeldata", tuning=True),
    Table("Glass", "Type", "mlbench", tuning=True),
    Table("LetterRecognition", "lettr", "mlbench", tuning=True),
    Table("PimaIndiansDiabetes2", "diabetes", "mlbench", tuning=True),
    Table("Satellite", "classes", "mlbench", tuning=True),
    Table("Sonar", "Class", "mlbench", tuning=True),
    Table("Soybean", "Class", "mlbench", tuning=True),
    Table("Vehicle", "Class", "mlbench", tuning=True),
    Table("Vowel", "Class", "mlbench", tuning=True),
    Table("penguins", "Sex", junk=("Individual ID", "Region", "Stage")),
    Table("cells", "class", "modeldata"),
    Table("hpc_data", "class", "modeldata"),
    Table("stackoverflow", "Remote", "modeldata"),
    Table("BreastCancer", "Class", "mlbench", junk=("Id",)),
    Table("DNA", "Class", "mlbench"),
    Table("HouseVotes84", "Class", "mlbench"),
    Table("Ionosphere", "Class", "mlbench"),
]
NUMBERS = [
    Table("bikes", "rentals", "workloads", tuning=True),
    Table("houses", "price", "workloads", junk=("id",), tuning=True),
    Table("taxis", "total", "workloads", tuning=True),
    Table("ames", "Sale_Price", "modeldata", tuning=True),
    Table("concrete", "compressive_strength", "modeldata", tuning=True),
    Table("hotel_rates", "avg_price_per_room", "modeldata", tuning=True),
    Table("Sacramento", "price", "modeldata", tuning=True),
    Table("BostonHousing", "medv", "mlbench", tuning=True),
    Table("Ozone", "V4", "mlbench", tuning=True),
    Table("diamonds", "price", "ggplot2"),
    Table("car_prices", "Price", "modeldata"),
    Table("check_times", "check_time", "modeldata", junk=("package",)),
    Table("Chicago", "ridership", "modeldata"),
    Table("deliveries", "time_to_delivery", "modeldata"),
]


def boost(csv, hidden_csv, target, types, folds):
    """CatBoost's losses and time. For a number, also the 5% and 95% quantiles of each row from
    scikit-learn's boosting. Both get the hour, weekday and month of each date, as a person would
    give them."""
    import time
    import catboost
    import numpy
    import pandas
    from sklearn.ensemble import HistGradientBoostingRegressor
    is_number = types[target] != "text"

    def read(path):
        data = pandas.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
        for name in list(data):
            if types[name] == "text":
                data[name] = data[name].fillna("NULL")
            elif types[name] == "timestamp":
                moments = pandas.to_datetime(data[name])
                data[name] = (moments - pandas.Timestamp(0)).dt.total_seconds()
                for part in ("hour", "weekday", "month"):
                    data[f"{name} {part}"] = getattr(moments.dt, part).astype(float)
            else:
                data[name] = data[name].astype(float)
        return data, data.pop(target)

    (data, truth), (hidden, _) = read(csv), read(hidden_csv)
    categories = [name for name in data if types.get(name) == "text"]
    coded = data.assign(**{name: data[name].astype("category").cat.codes for name in categories})
    fold = numpy.arange(len(data)) % folds
    losses, times, quantiles = numpy.zeros(2), [], numpy.zeros((len(data), 2))
    for k in range(folds):
        kind = catboost.CatBoostRegressor if is_number else catboost.CatBoostClassifier
        model = kind(cat_features=categories, verbose=False, allow_writing_files=False)
        start = time.perf_counter()
        model.fit(data[fold != k], truth[fold != k])
        times.append(time.perf_counter() - start)
        answers = truth[fold == k].to_numpy()
        for index, rows in enumerate((data[fold == k], hidden[fold == k])):
            if is_number:
                losses[index] += ((model.predict(rows) - answers) ** 2).sum()
            else:
                chances = (model.predict_proba(rows) * (answers[:, None] == model.classes_)).sum(1)
                losses[index] -= numpy.log(numpy.maximum(chances, 1e-15)).sum()
        for index, level in enumerate((0.05, 0.95) if is_number else ()):
            quantiles[fold == k, index] = HistGradientBoostingRegressor(
                loss="quantile", quantile=level, random_state=0,
                categorical_features=[name in categories and coded[name].max() < 255
                                      for name in coded]
            ).fit(coded[fold != k], truth[fold != k]).predict(coded[fold == k])
    loss, hidden_loss = (losses / len(data)) ** (0.5 if is_number else 1)
    return {"loss": loss, "hidden": hidden_loss, "seconds": numpy.median(times),
            "quantiles": quantiles if is_number else None}


def sql_type(cells):
    cells = [cell for cell in cells if cell]
    for name, pattern in (("bigint", r"-?\d+"), ("float8", r"-?\d*\.?\d+(e[-+]?\d+)?"),
                          ("timestamp", r"\d{4}-\d\d-\d\d( [\d:]+)?")):
        if all(re.fullmatch(pattern, cell) for cell in cells):
            return name
    return "text"


def with_hidden_inputs(rows, target, share):
    draw = random.Random(2).random
    return [[None if column != target and draw() < share else cell
             for column, cell in enumerate(row)] for row in rows]


def total_loss(session, model, table, is_number, rows, method=None):
    """The squared errors or log losses of some rows `r`, summed."""
    truth = f'r."{table.target}"'
    loss = (f"(bn.predict_number(%s, %s, r.*, %s) - {truth}) ^ 2" if is_number else
            f"-ln(greatest(1e-15, (bn.predict_distribution(%s, %s, r.*, %s) ->> {truth})::float8))")
    return session.value(f"SELECT sum({loss}) FROM {rows}", model, table.target, method)


def width_at_coverage(quantiles, truths, coverage):
    """The mean width once all intervals are widened alike, to cover that share of the truths."""
    misses = sorted(max(low - truth, truth - high) for (low, high), truth in zip(quantiles, truths))
    margin = misses[math.ceil(coverage * len(misses)) - 1]
    return statistics.fmean(max(high - low + 2 * margin, 0) for low, high in quantiles)


def measure(bench, table, is_number, headings, rows):
    session = bench.session
    target = headings.index(table.target)
    types = [sql_type(cells) for cells in zip(*rows)]
    if not is_number:
        types[target] = "text"
    load(bench, "whole", headings, rows, types)
    load(bench, "hidden", headings, with_hidden_inputs(rows, target, HIDDEN_SHARE), types)
    sums = dict.fromkeys(("loss", "network", "hidden", "network_hidden", "baseline"), 0)
    times, covered, width = [], 0, 0
    for fold in range(FOLDS):
        times.append(session.seconds(
            "SELECT bn.learn('predicting', %s, target => %s, replace => true)",
            f"SELECT * FROM whole WHERE row_id % {FOLDS} <> {fold}", table.target, repeat=1))
        test = f"r WHERE row_id %% {FOLDS} = {fold}"
        for name, source, method in (("loss", "whole", None), ("network", "whole", "auto"),
                                     ("hidden", "hidden", None),
                                     ("network_hidden", "hidden", "auto")):
            sums[name] += total_loss(session, "predicting", table, is_number, f"{source} {test}",
                                     method)
        sums["baseline"] += session.value(
            "SELECT baseline ^ %s FROM bn.evaluate('predicting', %s) WHERE metric = %s",
            1 + is_number, f"SELECT * FROM whole WHERE row_id % {FOLDS} = {fold}",
            "rmse" if is_number else "log_loss") * len(rows[fold::FOLDS])
        if is_number:
            (inside, widths), = session.rows(
                f"""SELECT count(*) FILTER (WHERE truth BETWEEN low AND high), sum(high - low)
                    FROM (SELECT "{table.target}", bn.predict_quantile('predicting', %s, 0.05, r.*),
                                 bn.predict_quantile('predicting', %s, 0.95, r.*)
                          FROM whole {test}) intervals (truth, low, high)""",
                table.target, table.target)
            covered, width = covered + inside, width + widths
    result = {name: (total / len(rows)) ** (0.5 if is_number else 1)
              for name, total in sums.items()}
    peer = bench.peers.python(
        boost, 3000, csv=export_without_junk(bench, "whole", headings, table),
        hidden_csv=export_without_junk(bench, "hidden", headings, table), target=table.target,
        types=dict(zip(headings, types)), folds=FOLDS) or {}
    result |= {f"peer_{name}": peer.get(name) for name in ("loss", "hidden", "seconds")}
    result |= {"rows": len(rows), "seconds": statistics.median(times)}
    if is_number:
        result |= {"coverage": covered / len(rows), "width": width / len(rows)}
        result["peer_width"] = peer and width_at_coverage(
            peer["quantiles"], [float(row[target]) for row in rows], result["coverage"])
    return result


def ratios(results, numerator, denominator):
    return [ratio(result[numerator], result[denominator] or None) for _, result in results]


def mean_targets(bench, what, results, numerator, denominator, goal):
    for tables, chosen in (("all tables", results),
                           ("tables set aside", [pair for pair in results if not pair[0].tuning])):
        bench.target(f"{what}, {tables}", geometric_mean(ratios(chosen, numerator, denominator)),
                     goal)


def worst(values):
    return None if not values or None in values else max(values)


def report_losses(bench, loss, results, goal):
    columns = {"pg_bayes": "loss", "CatBoost": "peer_loss", "Network alone": "network",
               "Inputs hidden": "hidden", "CatBoost, hidden": "peer_hidden",
               "Network, hidden": "network_hidden", "learn s": "seconds",
               "CatBoost s": "peer_seconds"}
    bench.table(f"{loss} over {FOLDS} folds (* marks the tables that defaults were chosen on)",
                ["Table", *columns],
                [[table.name + "*" * table.tuning, *(result[name] for name in columns.values())]
                 for table, result in results])
    mean_targets(bench, f"{loss} over CatBoost's", results, "loss", "peer_loss", goal)


def report_intervals(bench, results):
    bench.table("90% prediction intervals", ["Table", "Coverage", "Width", "Quantile boosting"],
                [[table.name, result["coverage"], result["width"], result["peer_width"] or None]
                 for table, result in results])
    coverages = [result["coverage"] for _, result in results if result["rows"] > 1000]
    bench.target("Lowest coverage", min(coverages, default=None), AtLeast(0.86))
    bench.target("Highest coverage", worst(coverages), AtMost(0.94))
    mean_targets(bench, "Width over quantile boosting's", results, "width", "peer_width", AtMost(1))


def measure_all(bench, tables, is_number):
    return [(table, measure(bench, table, is_number, *content)) for table in tables
            if (content := bench.wanted(table.name) and read_rows(bench, table))]


def run(bench):
    classes, numbers = measure_all(bench, CLASSES, False), measure_all(bench, NUMBERS, True)
    results = classes + numbers
    report_losses(bench, "Log loss", classes, AtMost(0.98))
    report_losses(bench, "RMSE", numbers, AtMost(0.95))
    bench.target("The worst loss over CatBoost's", worst(ratios(results, "loss", "peer_loss")),
                 AtMost(1.15))
    bench.target("The worst loss over its baseline", worst(ratios(results, "loss", "baseline")),
                 AtMost(1))
    mean_targets(bench, "Loss with inputs hidden over CatBoost's", results, "hidden", "peer_hidden",
                 AtMost(0.7))
    bench.target("The worst loss with inputs hidden over the network's",
                 worst(ratios(results, "hidden", "network_hidden")), AtMost(1))
    mean_targets(bench, "Learning, times CatBoost's speed", results, "peer_seconds", "seconds",
                 AtLeast(10))
    report_intervals(bench, numbers)
