"""PC, GES, MMHC and Chow-Liu against bnlearn, and PC against GES on small Gaussian samples."""

import itertools
import math
import random
import statistics

from harness import AtLeast, AtMost, geometric_mean, ratio

WORKLOADS = [("alarm", 10_000), ("insurance", 20_000), ("hailfinder", 100_000),
             ("andes", 20_000), ("pigs", 10_000), ("alarm", 1_000_000)]
# Here PC has few tests to run, so the scan is most of its time.
LONG_AND_NARROW = [("child", 100_000), ("sachs", 200_000)]
# bnlearn is stopped after this long, and its time is then a lower bound.
PEER_SECONDS = 60
# Around the hubs of pigs the sets of neighbours number billions, so both sides get this depth.
PC_DEPTH = {"pigs": 2}
PEER_CALLS = {
    "pc": "pc.stable(data, test = 'mi', alpha = 0.01, max.sx = depth)",
    "mmhc": "mmhc(data, restrict.args = list(test = 'mi-adf', alpha = 0.01))",
    "chow_liu": "chow.liu(data)",
}


def bnlearn_seconds(bench, csv, call, depth=None):
    """The time of the call alone, or PEER_SECONDS if it was stopped."""
    return bench.peers.r(f"""
        data <- read_factors(csv); depth <- {depth or 'NULL'}
        min(limit, seconds(tryCatch({{ setTimeLimit(elapsed = limit, transient = TRUE); {call} }},
          error = function(e) if (!grepl("time limit", conditionMessage(e))) stop(e))))
        """, csv=csv, limit=PEER_SECONDS)


def discover_seconds(bench, table, algorithm, depth=None, data="discrete"):
    options = depth and f'{{"max_conditioning": {depth}}}'
    return bench.session.seconds(
        "SELECT count(*) FROM bn.discover(%s, algorithm => %s, data => %s, options => %s)",
        table, algorithm, data, options, repeat=5)


def structural_error(bench, sample, algorithm):
    bench.session.rows("SELECT bn.learn('discovered', %s, algorithm => %s, replace => true)",
                       sample.table, algorithm)
    return bench.session.value("SELECT shd FROM bn.compare('discovered', %s)", sample.model)


def against_bnlearn(bench, samples, algorithm):
    rows, ratios = [], []
    for name, sample in samples.items():
        depth = PC_DEPTH.get(sample.model) if algorithm == "pc" else None
        ours = discover_seconds(bench, sample.table, algorithm, depth)
        theirs = bnlearn_seconds(bench, sample.csv, PEER_CALLS[algorithm], depth)
        ratios.append(ratio(theirs, ours))
        notes = [f"depth {depth}"] * bool(depth) + ["lower bound"] * (theirs == PEER_SECONDS)
        rows.append([name, ours, theirs, ratios[-1], ", ".join(notes)])
    bench.table(f"{algorithm} against bnlearn",
                ["Network, rows", "pg_bayes s", "bnlearn s", "Times faster", "Note"], rows)
    return ratios


def ges_against_hill_climbing(bench, samples):
    rows = []
    for name, sample in samples.items():
        ges, climb = (discover_seconds(bench, sample.table, algorithm)
                      for algorithm in ("ges", "hill_climbing"))
        errors = [structural_error(bench, sample, algorithm)
                  for algorithm in ("ges", "hill_climbing")]
        rows.append([name, ges, climb, ges / climb, *errors])
    bench.table("ges against hill_climbing",
                ["Network, rows", "ges s", "hill_climbing s", "Ratio", "SHD of ges",
                 "SHD of hill_climbing"], rows)
    bench.target("GES time over hill climbing's, worst workload", max(row[3] for row in rows),
                 AtMost(5))


def gaussian_table(bench, variables, rows, arc_probability, seed):
    """Fills the table `gaussian` from a random linear network, and returns that network's edges."""
    draw = random.Random(seed)
    names = [f"x{index}" for index in range(variables)]
    order = draw.sample(names, variables)
    values, edges = {}, set()
    for position, child in enumerate(order):
        values[child] = [draw.gauss(0, 1) for _ in range(rows)]
        for parent in order[:position]:
            if draw.random() < arc_probability:
                weight = draw.uniform(0.1, 1)
                values[child] = [own + weight * inherited
                                 for own, inherited in zip(values[child], values[parent])]
                edges.add(frozenset((parent, child)))
    bench.session.rows("DROP TABLE IF EXISTS gaussian; CREATE TABLE gaussian "
                       f"({', '.join(name + ' float8' for name in names)})")
    with bench.session.connection.cursor().copy("COPY gaussian FROM STDIN") as copy:
        for row in zip(*(values[name] for name in names)):
            copy.write_row(row)
    return edges


def gaussian_pc(bench):
    rows = []
    for seed in range(2):
        gaussian_table(bench, 100, 1000, 3 / 99, seed)
        ours = discover_seconds(bench, "gaussian", "pc", data="gaussian")
        theirs = bench.peers.r(
            "data <- read.csv(csv); seconds(pc.stable(data, test = 'zf', alpha = 0.01))",
            csv=bench.export_csv("gaussian"))
        rows.append([seed, ours, theirs, ratio(theirs, ours)])
    bench.table("Gaussian pc: 100 variables, 1,000 rows, 3 neighbours on average",
                ["Seed", "pg_bayes s", "bnlearn s", "Times faster"], rows)
    bench.target("Gaussian PC, times faster than bnlearn, worst graph",
                 min(row[3] or 0 for row in rows) or None, AtLeast(100))


def pc_against_ges(bench, variables=10, replicates=200):
    """Rates of the skeleton: true positives, false positives and true discoveries."""
    pairs = math.comb(variables, 2)
    rates = {(algorithm, rate): [] for algorithm in ("pc", "ges") for rate in range(3)}
    for seed in range(replicates):
        truth = gaussian_table(bench, variables, 50, 0.1, seed)
        for algorithm in ("pc", "ges"):
            found = set(map(frozenset, bench.session.rows(
                "SELECT parent, child FROM bn.discover('gaussian', algorithm => %s, "
                "data => 'gaussian')", algorithm)))
            shares = [(found & truth, len(truth)), (found - truth, pairs - len(truth)),
                      (found & truth, len(found))]
            for rate, (part, whole) in enumerate(shares):
                if whole:
                    rates[algorithm, rate].append(len(part) / whole)

    def summary(values):
        error = statistics.stdev(values) / math.sqrt(len(values))
        return f"{statistics.mean(values):.3f} ({error:.3f})"

    bench.table(f"pc against ges: 10 Gaussian variables, 50 rows, {replicates} graphs; "
                "mean (standard error)",
                ["Algorithm", "True positive rate", "False positive rate", "True discovery rate"],
                [[algorithm, *(summary(rates[algorithm, rate]) for rate in range(3))]
                 for algorithm in ("pc", "ges")]
                + [["pc, as published by Kalisch", "0.57 (0.06)", "0.02 (0.01)", "0.91 (0.05)"],
                   ["ges, as published by Kalisch", "0.85 (0.05)", "0.13 (0.04)", "0.71 (0.07)"]])


def samples_of(bench, workloads):
    return {f"{network}, {rows:,}": bench.sample(network, rows) for network, rows in workloads}


def pc_against_bnlearn(bench, samples, title):
    ratios = against_bnlearn(bench, samples, "pc")
    bench.target(f"{title}, times faster than bnlearn, worst workload",
                 None if None in ratios else min(ratios), AtLeast(20))
    return ratios


def run(bench):
    samples = samples_of(bench, [(network, rows) for network, rows in WORKLOADS
                                 if bench.wanted(f"{network}_{rows}")])
    if samples:
        ratios = pc_against_bnlearn(bench, samples, "PC")
        bench.target("PC, times faster than bnlearn, geometric mean", geometric_mean(ratios),
                     AtLeast(60))
        against_bnlearn(bench, dict(itertools.islice(samples.items(), 4)), "mmhc")
        against_bnlearn(bench, samples, "chow_liu")
        ges_against_hill_climbing(bench, samples)
    narrow = samples_of(bench, [(network, rows) for network, rows in LONG_AND_NARROW
                                if bench.wanted(f"narrow_{network}")])
    if narrow:
        pc_against_bnlearn(bench, narrow, "PC on long, narrow tables")
    if bench.wanted("gaussian"):
        gaussian_pc(bench)
    if bench.wanted("pc_against_ges"):
        pc_against_ges(bench)
