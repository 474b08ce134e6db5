"""discretize against percentile_disc, and how closely its bins agree with scikit-learn's."""

import bisect
import collections
import statistics

from harness import AtLeast, AtMost, Bench, Session

COLUMNS = {"uniform": "random()", "skewed": "exp(3 * random() * random())",
           "whole": "(random() * 100000)::int", "price": "round((random() * 500)::numeric, 2)"}
BINS = 5
METHODS = ["auto", "width", "quantile", "pkid", "kmeans", "hartemink"]
STRATEGIES = {"width": "uniform", "quantile": "quantile", "kmeans": "kmeans"}
REAL_COLUMNS = {"penguins": ["Culmen Length (mm)", "Body Mass (g)", "Delta 15 N (o/oo)"],
                "telco": ["MonthlyCharges", "TotalCharges"], "titanic": ["age", "fare"],
                "adult": ["age", "fnlwgt"]}


def scikit_learn_cuts(csv, strategy, bins):
    import pandas
    from sklearn.preprocessing import KBinsDiscretizer
    binner = KBinsDiscretizer(bins, strategy=strategy, subsample=None)
    return binner.fit(pandas.read_csv(csv)).bin_edges_[0]


def measure_speed(bench: Bench) -> None:
    columns = ", ".join(f"{draw} AS {name}" for name, draw in COLUMNS.items())
    bench.session.rows(f"CREATE TABLE numbers AS SELECT {columns} FROM generate_series(1, 1000000)")
    bench.session.rows("VACUUM (FREEZE, ANALYZE) numbers")
    deciles = "'{.1, .2, .3, .4, .5, .6, .7, .8, .9}'::float8[]"
    rows = []
    with Session() as session:
        session.rows("SET work_mem = '256MB'")
        for names in [[name] for name in COLUMNS] + [list(COLUMNS)]:
            percentiles = ", ".join(f"percentile_disc({deciles}) WITHIN GROUP (ORDER BY {name})"
                                    for name in names)
            theirs = session.seconds(f"SELECT {percentiles} FROM numbers")
            query = "SELECT * FROM bn.discretize('numbers', %s, %s, 10)"
            ours = [session.seconds(query, names, method) for method in METHODS]
            rows.append([", ".join(names), theirs, *ours])
    bench.table("Ten bins for a million rows, s", ["Columns", "percentile_disc", *METHODS], rows)
    for index, method in enumerate(METHODS):
        bench.target(f"discretize by {method}, times percentile_disc's speed",
                     rows[-1][1] / rows[-1][2 + index], AtLeast(3))


def squared_error(values: list, cuts: list) -> float:
    bins = collections.defaultdict(list)
    for value in values:
        bins[bisect.bisect(cuts, value)].append(value)
    return sum(len(members) * statistics.pvariance(members) for members in bins.values())


def compare_cuts(bench: Bench, source: str, method: str) -> tuple:
    """The largest distance between the two tools' cuts, and the ratio of their squared errors.

    The distance is a share of the smaller bin beside the cut: of its width, or for quantiles of
    its rows, without those that tie with the cut."""
    edges = bench.peers.python(scikit_learn_cuts, csv=bench.export_csv(f"({source})"),
                               strategy=STRATEGIES[method], bins=BINS)
    if edges is None:
        return None, None
    cuts = bench.session.value("SELECT cuts FROM bn.discretize(%s, NULL, %s, %s)",
                               source, method, BINS)
    values = [value for value, in bench.session.rows(source)]
    distances = []
    for cut, before, edge, after in zip(cuts, edges[:-2], edges[1:-1], edges[2:], strict=True):
        if method == "quantile":
            moved = sum(min(cut, edge) <= value < max(cut, edge) and value != edge
                        for value in values)
            distances.append(max(moved - 1, 0) * BINS / len(values))
        else:
            distances.append(abs(cut - edge) / min(edge - before, after - edge))
    error = squared_error(values, cuts) / squared_error(values, edges[1:-1])
    return round(max(distances), 6), error


def measure_agreement(bench: Bench) -> None:
    """When an equal-width bin is empty, k-means starts with a tie between the lowest and the
    highest value, which scikit-learn leaves to rounding error. There the squared error counts."""
    rows, distances, errors_after_ties = [], [], []
    for table, columns in REAL_COLUMNS.items():
        for column in columns:
            source = (f'SELECT "{column}"::float8 AS x FROM {bench.real_table(table)} '
                      f"WHERE \"{column}\" ~ '[0-9]'")
            (width, _), (quantile, _), (kmeans, error) = (compare_cuts(bench, source, method)
                                                          for method in STRATEGIES)
            tied = bench.session.value(
                "SELECT 0 = ANY (counts) FROM bn.discretize(%s, NULL, 'width', %s)", source, BINS)
            distances += [width, quantile] + ([] if tied else [kmeans])
            errors_after_ties += [error] if tied else []
            rows.append([f"{table}.{column}", width, quantile, kmeans, error, str(tied)])
    bench.table("Distance from scikit-learn's cuts, in bins",
                ["Column", *STRATEGIES, "kmeans error ratio", "Tied start"], rows)
    for what, figures, bound in [("cuts' distance from scikit-learn's, in bins", distances, 0.01),
                                 ("k-means error over scikit-learn's after a tied start",
                                  errors_after_ties, 1.0)]:
        bench.target(what, None if None in figures else max(figures), AtMost(bound))


def run(bench: Bench) -> None:
    if bench.wanted("discretize speed"):
        measure_speed(bench)
    if bench.wanted("discretize agreement"):
        measure_agreement(bench)
