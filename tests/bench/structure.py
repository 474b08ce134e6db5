"""Hill climbing against bnlearn and pyAgrum, auto against bnlearn's tabu, and wide tables."""

import json
import math
import random
from typing import Optional

from harness import AtLeast, AtMost, Session, geometric_mean, ratio
from harness.graphs import discovered, equivalence_class, structural_distance

STANDARD = [("alarm", 10_000), ("insurance", 20_000), ("hailfinder", 100_000),
            ("andes", 20_000), ("pigs", 10_000), ("alarm", 1_000_000)]
# No setting of the search was chosen on these.
HELD_OUT = [("sachs", 5_000), ("random_40", 3_000), ("random_80", 20_000)]
MORE_HELD_OUT = [("random_55", 2_000), ("random_65", 10_000), ("random_100", 5_000),
                 ("random_120", 3_000)]
WIDE = [("link", 5_000), ("random_1500", 5_000)]
NO_CELL_BUDGET = '{"max_cells": 1e300}'
LEARN = ("SELECT bn.learn('learned', %s, algorithm => %s, score => 'bic', options => %s, "
         "replace => true)")


def random_network(size: int, reach: int = 30) -> dict:
    """Two to four states each, and up to three parents among the `reach` variables before."""
    draw = random.Random(size)
    variables: list[dict] = []
    for index in range(size):
        states = [f"s{state}" for state in range(draw.randint(2, 4))]
        parents = draw.sample(variables[-reach:], min(index, draw.randint(0, 3)))
        rows = [[draw.gammavariate(0.5, 1) + 0.01 for _ in states]
                for _ in range(math.prod(len(parent["states"]) for parent in parents))]
        variables.append({"name": f"v{index}", "states": states,
                          "parents": [parent["name"] for parent in parents],
                          "table": [[cell / sum(row) for cell in row] for row in rows]})
    return {"variables": variables}


def samples_of(bench, workloads: list, prefix: str) -> dict:
    samples = {}
    for network, rows in workloads:
        if not bench.wanted(f"{prefix}_{network}_{rows}"):
            continue
        if network.startswith("random_"):
            bench.session.rows("SELECT bn.import(%s, %s, replace => true)", network,
                               json.dumps(random_network(int(network.partition("_")[2]))))
        samples[f"{network}, {rows:,}"] = bench.sample(network, rows)
    return samples


def learn_seconds(bench, sample, algorithm: str, options: Optional[str] = None) -> float:
    """Leaves the result in the model `learned`."""
    repeat = 15 if sample.rows * len(sample.columns) < 1_000_000 else 3
    return bench.session.seconds(LEARN, sample.table, algorithm, options, repeat=repeat)


def quality(bench, sample) -> tuple:
    """The BIC of `learned`, and its SHD from the true network."""
    return bench.session.rows("SELECT bn.score('learned', %s, 'bic'), shd "
                              "FROM bn.compare('learned', %s)", sample.table, sample.model)[0]


def peer_quality(bench, sample, run: Optional[dict]) -> tuple:
    if run is None:
        return None, None
    terms = [f'"{name}"' for name in sample.columns]
    terms += [f'"{parent}" -> "{child}"' for parent, child in run["arcs"]]
    bench.session.rows("SELECT bn.fit('learned', %s, %s, replace => true)", sample.table,
                       ", ".join(terms))
    return quality(bench, sample)


def worst(values: list) -> Optional[float]:
    return None if None in values else min(values)


def hill_climbing(bench, samples: dict) -> None:
    rows, over_bnlearn, over_faster = [], [], []
    for name, sample in samples.items():
        ours = learn_seconds(bench, sample, "hill_climbing")
        _, error = quality(bench, sample)
        run = bench.peers.bnlearn_structure(sample.csv)
        bnlearn = run and run["seconds"]
        # Once pyAgrum has clearly lost to bnlearn it is stopped.
        other = run and bench.peers.pyagrum_structure(sample.csv, 20 * math.ceil(bnlearn / 20 + .5))
        pyagrum = other and other["seconds"]
        over_bnlearn.append(ratio(bnlearn, ours))
        over_faster.append(ratio(min(filter(None, [bnlearn, pyagrum]), default=None), ours))
        rows.append([name, ours, bnlearn, pyagrum or (run and "slower"), over_bnlearn[-1],
                     over_faster[-1], error, peer_quality(bench, sample, run)[1]])
    bench.table("hill_climbing with BIC, scan and storing included",
                ["Network, rows", "pg_bayes s", "bnlearn s", "pyAgrum s", "Times bnlearn",
                 "Times the faster", "SHD", "SHD of bnlearn"], rows)
    bench.target("Hill climbing, times the faster peer, worst workload", worst(over_faster),
                 AtLeast(15))
    bench.target("Hill climbing, times the faster peer, geometric mean",
                 geometric_mean(over_faster), AtLeast(50))
    bench.target("Hill climbing, times bnlearn, geometric mean", geometric_mean(over_bnlearn),
                 AtLeast(150))
    bench.target("Hill climbing, times bnlearn, worst workload", worst(over_bnlearn), AtLeast(40))


def auto_against_tabu(bench, samples: dict, group: str) -> None:
    rows = []
    for name, sample in samples.items():
        ours = learn_seconds(bench, sample, "auto", NO_CELL_BUDGET)
        score, error = quality(bench, sample)
        run = bench.peers.bnlearn_structure(sample.csv, "tabu(data, score = 'bic')")
        their_score, their_error = peer_quality(bench, sample, run)
        theirs = run and run["seconds"]
        rows.append([name, ours, theirs, ratio(theirs, ours), run and round(score - their_score, 3),
                     error, their_error])
    bench.table(f"auto against bnlearn's tabu, {group} networks",
                ["Network, rows", "auto s", "tabu s", "Times faster", "BIC above tabu's", "SHD",
                 "SHD of tabu"], rows)
    _, _, _, speeds, margins, errors, their_errors = map(list, zip(*rows))
    bench.target(f"auto, BIC above tabu's, worst {group} workload", worst(margins), AtLeast(0))
    bench.target(f"auto, total SHD over tabu's, {group}",
                 None if None in their_errors else sum(errors) / sum(their_errors), AtMost(0.5))
    bench.target(f"auto, times faster than tabu, worst {group} workload", worst(speeds), AtLeast(1))
    bench.target(f"auto, times faster than tabu, {group} geometric mean", geometric_mean(speeds),
                 AtLeast(5))


def discover_against_tabu(bench, samples: dict, group: str) -> None:
    rows = []
    for name, sample in samples.items():
        truth = equivalence_class(
            bench.session.rows("SELECT parent, child FROM bn.arcs(%s)", sample.model))
        ours = bench.session.seconds("SELECT count(*) FROM bn.discover(%s)", sample.table, repeat=2)
        run = bench.peers.bnlearn_structure(sample.csv, "tabu(data, score = 'bic')")
        theirs = run and run["seconds"]
        rows.append([name, ours, theirs, ratio(theirs, ours),
                     structural_distance(discovered(bench, sample.table), truth),
                     run and structural_distance(equivalence_class(run["arcs"]), truth)])
    bench.table(f"Default discover against bnlearn's tabu, {group} networks",
                ["Network, rows", "discover s", "tabu s", "Times faster", "SHD", "SHD of tabu"],
                rows)
    _, _, _, speeds, errors, their_errors = map(list, zip(*rows))
    bench.target(f"discover, total SHD over tabu's, {group}",
                 None if None in their_errors else sum(errors) / sum(their_errors), AtMost(1 / 3))
    bench.target(f"discover, times faster than tabu, {group} geometric mean",
                 geometric_mean(speeds), AtLeast(5))


def all_searches(bench, samples: dict) -> None:
    searches = ["hill_climbing", "tabu", "annealing", "genetic", "order_search"]
    rows = []
    for name, sample in samples.items():
        truth = bench.session.value("SELECT bn.score(%s, %s, 'bic')", sample.model, sample.table)
        for search in searches:
            seconds = learn_seconds(bench, sample, search)
            score, error = quality(bench, sample)
            rows.append([name, search, seconds, score - truth, error])
    bench.table("The score-based searches at their defaults",
                ["Network, rows", "Algorithm", "s", "BIC above the true graph's", "SHD"], rows)


def search_seconds(sample, threads: int) -> float:
    """The time of auto beyond that of reading the table and searching nothing."""
    with Session() as session:
        session.rows(f"SET bn.threads = {threads}")
        discover = "SELECT count(*) FROM bn.discover(%s, algorithm => %s, max_parents => %s)"
        return (session.seconds(discover, sample.table, "auto", None, repeat=1)
                - session.seconds(discover, sample.table, "hill_climbing", 0))


def wide_tables(bench, samples: dict) -> None:
    rows = []
    for name, sample in samples.items():
        with Session() as session:
            peak = session.peak_bytes(LEARN, sample.table, "auto", None)
            seconds = session.seconds(LEARN, sample.table, "auto", None, repeat=1)
        one, two = search_seconds(sample, 1), search_seconds(sample, 2)
        rows.append([name, len(sample.columns), seconds, peak / 2**20, one, two, one / two])
    bench.table("auto on wide tables, within the default memory limit and cell budget",
                ["Network, rows", "Columns", "learn s", "Peak MB", "Search on one thread s",
                 "On two s", "Speed-up"], rows)
    bench.target("Search on two threads, times one, worst workload", min(row[-1] for row in rows),
                 AtLeast(1.6))


def peak_memory(bench) -> None:
    sample = bench.sample("alarm", 1_000_000)
    with Session() as session:
        peak = session.peak_bytes(LEARN, sample.table, "hill_climbing", None)
    bench.target("Hill climbing on a million rows of alarm, peak MB", peak / 1e6,
                 AtMost(3 * sample.rows * len(sample.columns) / 1e6 + 100))


def run(bench) -> None:
    if samples := samples_of(bench, STANDARD, "hill_climbing"):
        hill_climbing(bench, samples)
    for group, workloads in [("standard", STANDARD), ("held-out", HELD_OUT)]:
        if samples := samples_of(bench, workloads, "auto"):
            auto_against_tabu(bench, samples, group)
    for group, workloads in [("standard", STANDARD), ("held-out", HELD_OUT + MORE_HELD_OUT)]:
        if samples := samples_of(bench, workloads, "discover"):
            discover_against_tabu(bench, samples, group)
    if samples := samples_of(bench, STANDARD[:4], "searches"):
        all_searches(bench, samples)
    if samples := samples_of(bench, WIDE, "wide"):
        wide_tables(bench, samples)
    if bench.wanted("peak_memory"):
        peak_memory(bench)
