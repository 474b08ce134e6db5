"""Synthetic copies of half a table, judged against the other half, beside sequential CART."""

from harness import AtLeast, AtMost, geometric_mean, ratio
from harness.tables import Table, load, read_typed

TABLES = [
    Table("houses", "price", "workloads", junk=("id",), tuning=True),
    Table("diamonds", "price", "ggplot2", tuning=True),
    Table("concrete", "compressive_strength", "modeldata", tuning=True),
    Table("taxis", "total", "workloads", tuning=True),
    Table("credit_data", "Amount", "modeldata"),
    Table("mlc_churn", "total_day_charge", "modeldata"),
]


def judge(training, held_out, synthetic, target):
    """For the synthetic rows and for those of sequential CART with leaves of 5: the AUC of trees
    that tell them from held-out rows; the RMSE of trees trained on them over that of trees
    trained on real rows; and their median distance to the nearest training row over that of
    held-out rows."""
    import numpy
    import pandas
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.neighbors import NearestNeighbors
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
    parts = [pandas.read_csv(path) for path in (training, held_out, synthetic)]
    data = pandas.concat(parts, ignore_index=True)
    is_label = []
    for name in data:
        is_text = not pandas.api.types.is_numeric_dtype(data[name])
        is_time = is_text and data[name].str.match(r"\d{4}-\d\d-\d\d").all()
        is_label.append(is_text and not is_time)
        if is_time:
            data[name] = (pandas.to_datetime(data[name]) - pandas.Timestamp(0)).dt.total_seconds()
        elif is_text:
            data[name] = pandas.Categorical(data[name]).codes
    rows = data.fillna(data.min() - 1).to_numpy(float)
    real, held, ours = numpy.split(rows, numpy.cumsum([len(part) for part in parts[:2]]))

    random = numpy.random.default_rng(0)
    cart = real[random.integers(len(real), size=len(real))]
    inputs = lambda some, end: some[:, :end] - real[0, :end]  # noqa: E731
    for column in range(1, real.shape[1]):
        kind = DecisionTreeClassifier if is_label[column] else DecisionTreeRegressor
        tree = kind(min_samples_leaf=5, random_state=0).fit(inputs(real, column), real[:, column])
        leaves = tree.apply(inputs(real, column))
        order = numpy.argsort(leaves)
        first, end = (numpy.searchsorted(leaves[order], tree.apply(inputs(cart, column)), side)
                      for side in ("left", "right"))
        cart[:, column] = real[order[random.integers(first, end)], column]

    place = list(data).index(target)

    def rmse(some):
        trees = HistGradientBoostingRegressor(random_state=0)
        trees.fit(numpy.delete(some, place, 1), some[:, place])
        return numpy.sqrt(((trees.predict(numpy.delete(held, place, 1)) - held[:, place]) ** 2)
                          .mean())

    spreads = real.std(0) + 1e-12
    nearest = NearestNeighbors(n_neighbors=1).fit((real - real[0]) / spreads)

    def distance(some):
        return numpy.median(nearest.kneighbors((some[:3000] - real[0]) / spreads)[0])

    def auc(some):
        return cross_val_score(HistGradientBoostingClassifier(random_state=0),
                               numpy.vstack([held, some]), [0] * len(held) + [1] * len(some),
                               scoring="roc_auc",
                               cv=StratifiedKFold(3, shuffle=True, random_state=0)).mean()

    real_rmse, real_distance = rmse(real), distance(held)
    return [value for pair in zip(*([auc(some), rmse(some) / real_rmse,
                                     distance(some) / real_distance] for some in (ours, cart)))
            for value in pair]


def copy(bench, table, headings, rows, types):
    load(bench, "real_half", headings, rows[::2], types)
    load(bench, "held_half", headings, rows[1::2], types)
    bench.session.rows("DROP TABLE IF EXISTS made")
    seconds = bench.session.seconds("SELECT bn.synthesize('made', 'real_half', seed => 1)",
                                    repeat=1)
    columns = ", ".join(f'"{heading}"' for heading in headings)
    files = [bench.export_csv(f"(SELECT {columns} FROM {name} ORDER BY row_id)")
             for name in ("real_half", "held_half", "made")]
    judged = bench.peers.python(judge, training=files[0], held_out=files[1], synthetic=files[2],
                                target=table.target)
    return [table.name + "*" * table.tuning, *(judged or [None] * 6), seconds]


def million_rows(bench):
    session = bench.session
    numbers = ", ".join(f"round((a * {n} + b + random())::numeric, 2)::float8 AS x{n}"
                        for n in range(14))
    labels = ", ".join(f"'kind ' || floor({n + 2} * (a + random()) / 2) AS c{n}" for n in range(6))
    session.rows(f"""CREATE TABLE million AS SELECT {numbers}, {labels}
                     FROM (SELECT random() a, random() b FROM generate_series(1, 1000000)) s""")
    session.rows("VACUUM million")
    insert = session.seconds("CREATE TABLE inserted AS TABLE million", repeat=1)
    made = session.seconds("SELECT bn.synthesize('made_million', 'million')", repeat=1)
    session.rows("DROP TABLE million, inserted, made_million")
    bench.table("A million rows of 20 columns", ["Insert s", "synthesize s"], [[insert, made]])
    bench.target("synthesize over inserting its rows", made / insert, AtMost(5))


def run(bench):
    results = [copy(bench, table, *content) for table in TABLES
               if (content := read_typed(bench, table))]
    bench.table("Synthetic rows", ["Table", "AUC", "CART", "RMSE over real", "CART",
                                   "Distance over real", "CART", "s"], results)
    for tables, ends in (("all tables", ()), ("tables not tuned on", "*")):
        chosen = [row for row in results if not row[0].endswith(ends)]
        for what, place in (("AUC against real rows", 1), ("RMSE of a model trained on them", 3)):
            bench.target(f"Synthetic rows: {what} over CART's, {tables}",
                         geometric_mean(ratio(*row[place:place + 2]) for row in chosen), AtMost(1))
        bench.target(f"Synthetic rows: distance to training rows over real rows', {tables}",
                     geometric_mean(row[5] for row in chosen), AtLeast(1))
    if bench.wanted("million"):
        million_rows(bench)
