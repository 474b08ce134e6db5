"""Row functions: predict against the cost of passing a row, and impute against pyAgrum."""

from harness import AtLeast, AtMost, Bench, Session, ratio
from harness.session import install_unpack_row

# Rows imputed here, rows imputed by pyAgrum, and the ratio to reach.
IMPUTE_WORKLOADS = {"alarm": (200_000, 500, 200), "andes": (20_000, 100, 50),
                    "pigs": (10_000, 50, 50), "munin2": (5000, 30, 50)}
QUESTIONS = [("alarm", "HYPOVOLEMIA", "TRUE"), ("andes", "GOAL_99", "true")]


def pyagrum_impute_seconds(network, csv_file, rows):
    """Per row, by its faster engine. It takes marginals, since its `mpe` fails on some rows."""
    import csv
    import itertools
    import time
    import pyagrum
    model = pyagrum.loadBN(network)
    with open(csv_file) as file:
        records = list(itertools.islice(csv.DictReader(file), rows))
    cases = [({name: model.variable(name).labels().index(value)
               for name, value in record.items() if value},
              [name for name, value in record.items() if not value]) for record in records]

    def seconds(engine):
        engine.setNumberOfThreads(1)
        start = time.process_time()
        for evidence, missing in cases:
            engine.setEvidence(evidence)
            engine.makeInference()
            for name in missing:
                engine.posterior(name).argmax()
        return (time.process_time() - start) / len(cases)

    return min(seconds(pyagrum.LazyPropagation(model)),
               seconds(pyagrum.ShaferShenoyInference(model)))


def measure_predict(bench: Bench) -> None:
    sample = bench.sample("alarm", 1_000_000)
    install_unpack_row(bench.session)
    predict = "bn.predict('alarm', 'HYPOVOLEMIA', r.*)"
    calls = {"unpacking only": "unpack_row(r.*)", "predict": predict,
             "predict, the largest blanket": "bn.predict('alarm', 'VENTLUNG', r.*)",
             "log_likelihood": "bn.log_likelihood('alarm', r.*)"}
    with Session() as session:
        def seconds(call: str) -> float:
            return session.seconds(f"SELECT count({call}) FROM {sample.table} r", repeat=5)

        session.rows("SET max_parallel_workers_per_gather = 0")
        serial = {name: seconds(call) for name, call in calls.items()}
        session.rows("RESET max_parallel_workers_per_gather")
        parallel = {name: seconds(call) for name, call in calls.items()}
    bench.table("Row functions on a million complete alarm rows",
                ["Function", "One process, s", "Parallel query, s"],
                [[name, serial[name], parallel[name]] for name in calls])
    bench.target("predict over unpacking the row", serial["predict"] / serial["unpacking only"],
                 AtMost(1.5))
    bench.target("predict, gain from parallel query", serial["predict"] / parallel["predict"],
                 AtLeast(1.2))


def measure_impute(bench: Bench, network: str) -> list:
    rows, peer_rows, goal = IMPUTE_WORKLOADS[network]
    sample = bench.sample(network, rows, nulls=0.2)
    query = f"SELECT count(bn.impute('{network}', r.*)) FROM {sample.table} r"
    with Session() as session:
        session.rows("SET max_parallel_workers_per_gather = 0")
        peak = session.peak_bytes(query)
        ours = session.seconds(query) / rows
    theirs = bench.peers.python(pyagrum_impute_seconds, network=bench.network_file(network),
                                csv_file=sample.csv, rows=peer_rows)
    bench.target(f"impute on {network}, times pyAgrum's rate", ratio(theirs, ours), AtLeast(goal))
    return [network, rows, ours * 1e6, ratio(theirs, 1e-6), ratio(theirs, ours), peak / 2**20]


def measure_explain(bench: Bench, network: str, target: str, state: str, nulls: float) -> list:
    sample = bench.sample(network, 500, nulls=nulls)
    calls = [f"bn.predict_probability('{network}', '{target}', '{state}', r.*)",
             f"bn.explain('{network}', '{target}', '{state}', r.*)",
             f"bn.surprises('{network}', r.*)"]
    return [network, f"{nulls:.0%}"] + [
        1e6 * bench.session.seconds(f"SELECT count(*) FROM {sample.table} r, {call}") / sample.rows
        for call in calls]


def run(bench: Bench) -> None:
    if bench.wanted("predict"):
        measure_predict(bench)
    bench.table("impute with 20% NULLs, in one process",
                ["Network", "Rows", "µs per row", "pyAgrum µs", "Ratio", "Peak MB"],
                [measure_impute(bench, network) for network in IMPUTE_WORKLOADS
                 if bench.wanted(f"impute {network}")])
    if bench.wanted("explain"):
        bench.table("Explaining a row, µs",
                    ["Network", "NULLs", "predict_probability", "explain", "surprises"],
                    [measure_explain(bench, *question, nulls)
                     for question in QUESTIONS for nulls in (0.0, 0.2, 0.8)])
