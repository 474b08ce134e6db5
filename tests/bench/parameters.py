"""Estimation: the default prior against the usual ones, EM, structural EM, and fit's cost."""

from harness import AtLeast, AtMost, Session, ratio

PRIORS = [("auto", None), ("laplace", 1), ("bdeu", 1), ("bdeu", 10)]
TARGETS = {"adult": "income", "telco": "Churn", "titanic": "survived", "penguins": "Sex"}


def pyagrum_em(csv, network, iterations):
    import os
    import time
    import pyagrum

    def seconds(threads):
        model = pyagrum.loadBN(network)
        learner = pyagrum.BNLearner(csv, model, [""])
        learner.setNumberOfThreads(threads)
        learner.useSmoothingPrior(1)
        learner.useEM(1e-12)
        learner.EMsetMaxIter(iterations)
        start = time.perf_counter()
        learner.learnParameters(model.dag())
        return (time.perf_counter() - start) / learner.EMnbrIterations()

    return min(map(seconds, {1, len(os.sched_getaffinity(0))}))


def held_out_losses(session, template, training, test):
    """Minus the mean log-likelihood of the test rows, for each prior."""
    losses = []
    for prior, strength in PRIORS:
        session.rows("SELECT bn.fit('fitted', %s, template => %s, prior => %s,"
                     " prior_strength => %s, replace => true)", training, template, prior, strength)
        losses.append(
            session.value(f"SELECT -avg(bn.log_likelihood('fitted', t.*)) FROM ({test}) t"))
    return losses


def priors(bench):
    rows = []
    for table, target in TARGETS.items():
        fold = f"SELECT * FROM {bench.real_table(table)} WHERE mod(row_id, 5)"
        training, test = f"{fold} <> 0", f"{fold} = 0"
        for algorithm in ("hill_climbing", "tan"):
            bench.session.rows("SELECT bn.learn('graph', %s, %s, exclude => '{row_id}',"
                               " algorithm => %s, replace => true)", training, target, algorithm)
            rows.append([f"{table}, {algorithm}",
                         *held_out_losses(bench.session, "graph", training, test)])
    for network in ("child", "alarm", "insurance", "hailfinder", "water"):
        training, test = bench.sample(network, 500), bench.sample(network, 10000, seed=2)
        rows.append([f"{network}, 500 rows", *held_out_losses(
            bench.session, training.model, training.table, f"TABLE {test.table}")])
    names = [prior if strength is None else f"{prior} {strength}" for prior, strength in PRIORS]
    bench.table("Held-out loss per row in nats: of the default prior, and what the others add",
                ["Data", *names],
                [[name, auto, *(loss - auto for loss in others)] for name, auto, *others in rows])
    for column, name in enumerate(names[1:], 2):
        bench.target(f"share of data sets where prior auto beats {name}",
                     sum(row[1] < row[column] for row in rows) / len(rows), AtLeast(0.8))


def em_speed(bench):
    """The whole call, scan and credible intervals included, is charged to its iterations."""
    few = bench.sample("alarm", 500, nulls=0.2)
    peer = ratio(bench.peers.python(pyagrum_em, csv=few.csv, network=bench.network_file("alarm"),
                                    iterations=2), few.rows)
    rows = []
    for count in (2000, 20000, 200000):
        sample = bench.sample("alarm", count, nulls=0.2)
        seconds = bench.session.seconds(
            "SELECT bn.fit('fitted', %s, template => 'alarm', replace => true)", sample.table)
        iterations = bench.session.value("SELECT (settings->'iterations')::int FROM bn.models"
                                         " WHERE name = 'fitted'::regclass")
        each = seconds / iterations / count
        rows.append([count, seconds, iterations, each * 1e6, ratio(peer, 1e-6), ratio(peer, each)])
    bench.table("EM on alarm with 20% NULLs (pyAgrum on 500 rows)",
                ["Rows", "s", "Iterations", "µs per row and iteration", "pyAgrum", "Speed-up"],
                rows)
    bench.target("EM per row and iteration, speed-up over pyAgrum", rows[1][-1], AtLeast(500))


def missing_methods(bench):
    sample = bench.sample("alarm", 50000, nulls=0.3)
    rows = []
    for method in ("em", "gradient", "gibbs", "stochastic_em", "hard_em", "mode"):
        seconds = bench.session.seconds(
            "SELECT bn.fit('fitted', %s, template => %s, missing => %s, replace => true)",
            sample.table, sample.model, method, repeat=1)
        rows.append([method, seconds, bench.session.value(
            "SELECT kl_divergence FROM bn.compare('fitted', %s)", sample.model)])
    bench.table("50,000 rows of alarm with 30% NULLs", ["missing", "s", "KL from the truth"], rows)


def structural_em(bench):
    def learn(sample):
        seconds = bench.session.seconds("SELECT bn.learn('learned', %s, replace => true)",
                                        sample.table)
        return seconds, distance("learned", sample.model)

    def distance(model, truth):
        return bench.session.value("SELECT shd FROM bn.compare(%s, %s)", model, truth)

    def tabu_distance(sample):
        found = bench.peers.bnlearn_structure(sample.csv, "tabu(data, score = 'bic')")
        if found is None:
            return None
        arcs = [f'"{parent}" -> "{child}"' for parent, child in found["arcs"]]
        bench.session.rows("SELECT bn.fit('peer', %s, %s, replace => true)", sample.table,
                           ", ".join(arcs + [f'"{column}"' for column in sample.columns]))
        return distance("peer", sample.model)

    rows = []
    for network in ("alarm", "insurance", "child"):
        complete = bench.sample(network, 20000)
        seconds, shd = learn(complete)
        null_seconds, null_shd = learn(bench.sample(network, 20000, nulls=0.2))
        rows.append([network, seconds, null_seconds, shd, null_shd, tabu_distance(complete)])
    bench.table("learn on 20,000 rows, complete and with 20% NULLs",
                ["Network", "Complete s", "NULLs s", "Complete SHD", "NULLs SHD",
                 "SHD of bnlearn's tabu, complete"], rows)
    _, seconds, null_seconds, _, null_shd, tabu_shd = rows[0]
    bench.target("learn on alarm, time with NULLs over without", null_seconds / seconds, AtMost(10))
    bench.target("learn on alarm, SHD with NULLs over tabu's without", ratio(null_shd, tabu_shd),
                 AtMost(1))


def fit_cost(bench):
    statement = "SELECT bn.fit('fitted', %s, template => 'alarm', replace => true)"
    rows = []
    for count in (250000, 1000000):
        sample = bench.sample("alarm", count)
        with Session() as session:
            peak = session.peak_bytes(statement, sample.table)
            session.rows("SET max_parallel_workers_per_gather = 0")
            scan = session.seconds(f'SELECT count("{sample.columns[-1]}") FROM {sample.table}')
            arcs = session.value("SELECT string_agg(format('%I -> %I', parent, child), ', ')"
                                 " FROM bn.arcs('alarm')")
            rows.append([count, scan, session.seconds(statement, sample.table),
                         session.seconds("SELECT bn.fit('fitted', %s, %s, replace => true)",
                                         sample.table, arcs), peak / 2**20])
    bench.table("fit on complete rows of alarm",
                ["Rows", "count(last_column) s", "With a template s", "With arcs s", "Peak MB"],
                rows)
    _, scan, by_template, by_arcs, peak = rows[-1]
    bench.target("fit on a million rows over count(last_column)", max(by_template, by_arcs) / scan,
                 AtMost(3))
    bench.target("fit's peak memory at four times the rows", peak / rows[0][-1], AtMost(1.25))


def run(bench):
    for workload in (priors, em_speed, missing_methods, structural_em, fit_cost):
        if bench.wanted(workload.__name__):
            workload(bench)
