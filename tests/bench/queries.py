"""Exact queries through SQL against pyAgrum's best engine, with new evidence on each call."""

import json
import random
import re
import statistics
import subprocess
import time

from harness import AtLeast, AtMost, Session, geometric_mean, ratio

NETWORKS = ["child", "insurance", "water", "alarm", "barley", "hailfinder", "munin1", "andes",
            "diabetes", "pigs", "link", "munin2"]
# Title, share observed, whether it has one target, goal for the geometric mean.
QUERIES = [("all marginals, 20% observed", 0.2, False, 80),
           ("one target, 20% observed", 0.2, True, 10),
           ("one target, 90% observed", 0.9, True, 10)]
CASES = 200
PEER_SECONDS = 1.5
POSTERIOR = "SELECT * FROM bn.posterior('{}', nullif($1, ''), $2)"


def pyagrum_queries(path, cases, seconds):
    """The time to read the file, and each case's under the best engine, for as many cases as fit
    in `seconds`."""
    import time
    import pyagrum
    pyagrum.setNumberOfThreads(1)
    loading = time.process_time()
    network = pyagrum.loadBN(path)
    loading = time.process_time() - loading

    def run(kind, count):
        times = []
        start = time.process_time()
        engine = kind(network)
        for target, evidence in cases[:count]:
            engine.setEvidence(evidence)
            if target:
                engine.setTargets({target})
            engine.makeInference()
            for name in [target] if target else network.names():
                engine.posterior(name)
            times.append(time.process_time() - start - sum(times))
            if len(times) > 2 and sum(times) > seconds:
                break
        return times

    best = run(pyagrum.LazyPropagation, len(cases))
    # The others can exhaust the memory on networks that take the first one long.
    others = [pyagrum.VariableElimination] if cases[0][0] else []
    if sum(best) / len(best) < 0.02:
        others.append(pyagrum.ShaferShenoyInference)
    for kind in others:
        times = run(kind, len(best))
        if len(times) == len(best) and sum(times[1:]) < sum(best[1:]):
            best = times
    return loading, best


def draw_cases(bench, network, share, one_target):
    """Pairs of a target, or "" for all, and evidence that is part of a draw from the network."""
    sample = bench.sample(network, CASES)
    chooser = random.Random(1)
    cases = []
    for row, in bench.session.rows(f"SELECT to_jsonb(draw) FROM {sample.table} draw"):
        target, *observed = chooser.sample(sorted(row), 1 + round(share * len(row)))
        cases.append([target if one_target else "", {name: row[name] for name in observed}])
    return cases


def measure(bench, network, share, one_target):
    """Our warm and first times and the peer's, in seconds, over the same cases."""
    cases = draw_cases(bench, network, share, one_target)
    # pyAgrum cannot read the labels in some of the files, but reads our export of them.
    path = bench.scratch / f"{network}.bif"
    path.write_text(bench.session.value("SELECT bn.export(%s, 'bif')", network))
    positions = {(name, state): position for name, states in
                 bench.session.rows("SELECT variable, states FROM bn.variables(%s)", network)
                 for position, state in enumerate(states)}
    by_position = [[target, {name: positions[name, state] for name, state in evidence.items()}]
                   for target, evidence in cases]
    loading, peer = bench.peers.python(pyagrum_queries, timeout=120, path=path, cases=by_position,
                                       seconds=PEER_SECONDS) or (None, None)
    calls = [(target, json.dumps(evidence)) for target, evidence in cases]
    calls = calls[:len(peer) if peer else 40]
    statement = POSTERIOR.format(network)
    with Session() as session:
        # This loads the library and the model too, which the peer has done beforehand.
        first = session.seconds_per_call(statement, calls[:1])
        warm = statistics.median(session.seconds_per_call(statement, calls[1:]) for _ in range(5))
    with Session() as session:
        session.rows("SELECT count(*) FROM bn.variables(%s)", network)
        loaded = session.seconds_per_call(statement, calls[:1])
    return warm, first, loaded, peer and statistics.mean(peer[1:]), peer and peer[0], loading


def standard_networks(bench, title, share, one_target, goal):
    rows = []
    for network in NETWORKS:
        if bench.wanted(f"{title}: {network}"):
            warm, first, loaded, peer_warm, peer_first, loading = measure(bench, network, share,
                                                                          one_target)
            rows.append([network, warm * 1e3, ratio(peer_warm, 1e-3), ratio(peer_warm, warm),
                         first * 1e3, ratio(peer_first, 1e-3), ratio(peer_first, first),
                         ratio(loading, 1e-3), loaded * 1e3, ratio(peer_first, loaded)])
    if not rows:
        return
    bench.table(f"Exact inference: {title}",
                ["network", "ms", "pyAgrum ms", "times faster", "first call ms",
                 "pyAgrum's first ms", "times faster", "pyAgrum's load ms, not counted",
                 "first call with library and model loaded, ms", "times faster"], rows)
    warm, first, loaded = ([row[at] for row in rows if row[at]] for at in (3, 6, 9))
    bench.target(f"{title}: times pyAgrum, geometric mean",
                 geometric_mean(warm) if warm else None, AtLeast(goal))
    bench.target(f"{title}: times pyAgrum, worst network", min(warm, default=None), AtLeast(3))
    bench.target(f"{title}: first call, times pyAgrum, worst network", min(first, default=None),
                 AtLeast(1))
    bench.target(f"{title}: first call once loaded, times pyAgrum, worst network",
                 min(loaded, default=None), AtLeast(1))


def transactions_per_second(bench, statements):
    """Under pgbench, which picks one of the statements at random for each transaction."""
    files = []
    for number, statement in enumerate(statements):
        script = bench.scratch / f"pgbench_{number}.sql"
        script.write_text(statement + ";\n")
        files += ["--file", script]
    output = subprocess.run(["pgbench", "--no-vacuum", "--protocol=prepared", "--time=2", *files,
                             "bench"], check=True, capture_output=True, text=True).stdout
    return float(re.search(r"tps = ([\d.]+)", output)[1])


def throughput(bench):
    # pgbench would read a colon before a letter as one of its variables; JSON has none such.
    queries = [f"SELECT * FROM bn.posterior('alarm', '{target}', '{json.dumps(evidence)}')"
               for target, evidence in draw_cases(bench, "alarm", 0.2, True)[:50]]
    floor, ours = (transactions_per_second(bench, each) for each in (["SELECT 1"], queries))
    bench.table("Prepared statements under pgbench", ["statement", "per second"],
                [["SELECT 1", floor], ["posterior of one variable of alarm", ours]])
    bench.target("posterior under pgbench: share of SELECT 1's rate", ours / floor, AtLeast(0.5))


def new_connection_seconds(statement):
    """The time to connect, and that of the first statement."""
    start = time.perf_counter()
    with Session() as session:
        connected = time.perf_counter()
        session.rows(statement)
        return connected - start, time.perf_counter() - connected


def new_connections(bench):
    bench.session.rows("CREATE TABLE plain AS SELECT n FROM generate_series(1, 10) n")
    target, evidence = draw_cases(bench, "alarm", 0.2, True)[0]
    statements = {
        "a row of a small table": "SELECT * FROM plain WHERE n = 3",
        "a posterior of alarm":
            f"SELECT * FROM bn.posterior('alarm', '{target}', '{json.dumps(evidence)}')"}
    runs = [[new_connection_seconds(statement) for statement in statements.values()]
            for _ in range(100)]
    rows = [[name, *(1e3 * statistics.median(part) for part in zip(*times))]
            for name, times in zip(statements, zip(*runs))]
    bench.table("A new connection's first statement",
                ["statement", "connecting, ms", "the statement, ms"], rows)
    bench.target("a new connection with a posterior, over one with a plain query",
                 sum(rows[1][1:]) / sum(rows[0][1:]), AtMost(2))


def diagnosis_network(diseases, findings, causes):
    chooser = random.Random(1)
    names = [f"disease_{number}" for number in range(diseases)]
    priors = [chooser.uniform(0.001, 0.05) for _ in names]
    variables = [{"name": name, "states": ["yes", "no"], "table": [prior, 1 - prior]}
                 for name, prior in zip(names, priors)]
    for number in range(findings):
        effects = {name: chooser.uniform(0.1, 0.9) for name in chooser.sample(names, causes)}
        variables.append({"name": f"finding_{number}", "states": ["yes", "no"],
                          "noisy_or": {"effects": effects, "leak": 0.01}})
    return json.dumps({"variables": variables})


def compact_networks(bench):
    rows = []
    for title, shape, positive, negative in [
            ("noisy-OR, 200 parents", (200, 1, 200), 1, 0),
            ("300 diseases, 1,000 findings of 10 causes", (300, 1000, 10), 10, 100),
            ("300 diseases, 1,000 findings of 60 causes", (300, 1000, 60), 10, 100)]:
        if not bench.wanted(f"compact: {title}"):
            continue
        bench.session.rows("SELECT bn.import('diagnosis', %s, replace => true)",
                           diagnosis_network(*shape))
        evidence = json.dumps({f"finding_{number}": "yes" if number < positive else "no"
                               for number in range(positive + negative)})
        for query, variable in [("one disease", "disease_0"), ("all marginals", None)]:
            with Session() as session:
                statement = "SELECT * FROM bn.posterior('diagnosis', %s, %s)"
                start = time.perf_counter()
                peak = session.peak_bytes(statement, variable, evidence)
                first = time.perf_counter() - start
                warm = session.seconds(statement, variable, evidence, repeat=1)
            rows.append([title, query, warm * 1e3, first * 1e3, peak / 1e6])
    if rows:
        bench.table("Exact inference with noisy-OR nodes",
                    ["network", "query", "ms", "first call ms", "peak MB"], rows)
        bench.target("noisy-OR networks: peak MB", max(row[4] for row in rows), AtMost(100))


def run(bench):
    for query in QUERIES:
        standard_networks(bench, *query)
    if bench.wanted("pgbench"):
        throughput(bench)
    if bench.wanted("new connection"):
        new_connections(bench)
    compact_networks(bench)
