"""Regressions on 500,000 rows: learning beside default CatBoost, and the cost of scoring a row."""

from harness import AtLeast, AtMost, Session, ratio
from harness.session import install_unpack_row

ROWS = 500_000
HELD_OUT_ROWS = 100_000
EXPLAINED_ROWS = 50_000


def draw_and_boost(csv, is_number, rows, held_out_rows):
    """Writes scikit-learn's problem to `csv`, and returns CatBoost's loss and time on it."""
    import time
    import catboost
    import numpy
    from sklearn import datasets, metrics
    total = rows + held_out_rows
    inputs, truth = (datasets.make_friedman1(total, 25, noise=1, random_state=0) if is_number else
                     datasets.make_classification(total, 20, n_informative=10, random_state=0))
    numpy.savetxt(csv, numpy.column_stack([numpy.arange(total) < rows, truth, inputs]), "%.7g", ",")
    kind = catboost.CatBoostRegressor if is_number else catboost.CatBoostClassifier
    model = kind(verbose=False, allow_writing_files=False)
    start = time.perf_counter()
    model.fit(inputs[:rows], truth[:rows])
    seconds = time.perf_counter() - start
    loss = (metrics.root_mean_squared_error(truth[rows:], model.predict(inputs[rows:]))
            if is_number else metrics.log_loss(truth[rows:], model.predict_proba(inputs[rows:])))
    return {"loss": loss, "seconds": seconds}


def load(session, name, csv, is_number):
    with csv.open() as file:
        inputs = ", ".join(f"x{index}" for index in range(file.readline().count(",") - 1))
    target = "float8" if is_number else "boolean"
    session.rows(f"CREATE TEMP TABLE drawn (learns boolean, y {target}, "
                 f"{inputs.replace(',', ' float8,')} float8)")
    with session.connection.cursor().copy("COPY drawn FROM STDIN (FORMAT csv)") as copy:
        copy.write(csv.read_bytes())
    session.rows(f"""CREATE TABLE {name} AS SELECT y, {inputs} FROM drawn WHERE learns;
                     CREATE TABLE {name}_held_out AS SELECT y, {inputs} FROM drawn WHERE NOT learns;
                     DROP TABLE drawn""")
    session.rows(f"VACUUM (FREEZE, ANALYZE) {name}")
    session.rows("CHECKPOINT")


def measure_scoring(bench, name, is_number):
    arguments = f"'{name}_model', 'y'"
    predict = (f"bn.predict_number({arguments}, r.*)" if is_number else
               f"bn.predict_probability({arguments}, 'true', r.*)")
    explain = f"bn.explain({arguments}, {'NULL' if is_number else repr('true')}, r.*)"
    with Session() as session:
        def seconds(call):
            return session.seconds(f"SELECT count({call}) FROM {name} r", repeat=5)

        parallel = seconds(predict)
        session.rows("SET max_parallel_workers_per_gather = 0")
        unpacking, serial = seconds("unpack_row(r.*)"), seconds(predict)
        explaining = ROWS / EXPLAINED_ROWS * session.seconds(
            f"SELECT count(*) FROM (TABLE {name} LIMIT {EXPLAINED_ROWS}) r, {explain}")
    bench.target(f"Scoring {name} over unpacking the row", serial / unpacking, AtMost(4))
    bench.target(f"Scoring {name}, gain from parallel query", serial / parallel, AtLeast(1.2))
    bench.target(f"Explaining {name} over scoring it", explaining / serial, AtMost(10))
    return [1e6 * time / ROWS for time in (unpacking, serial, parallel, explaining)]


def measure(bench, name, is_number):
    csv = bench.scratch / f"{name}.csv"
    peer = bench.peers.uncached().python(draw_and_boost, 3000, csv=csv, is_number=is_number,
                                         rows=ROWS, held_out_rows=HELD_OUT_ROWS)
    session = bench.session
    load(session, name, csv, is_number)
    seconds = session.seconds("SELECT bn.learn(%s, %s, target => 'y', replace => true)",
                              f"{name}_model", name)
    loss = session.value("SELECT value FROM bn.evaluate(%s, %s) WHERE metric = %s", f"{name}_model",
                         f"{name}_held_out", "rmse" if is_number else "log_loss")
    bench.target(f"Learning {name}, times CatBoost's speed", ratio(peer["seconds"], seconds),
                 AtLeast(3))
    bench.target(f"Loss on {name} over CatBoost's", ratio(loss, peer["loss"]), AtMost(1.1))
    return [name, loss, peer["loss"], seconds, peer["seconds"],
            *measure_scoring(bench, name, is_number)]


def run(bench):
    if bench.peers.environment is None:
        print("These tables are drawn by scikit-learn, which is among the peers.")
        return
    install_unpack_row(bench.session)
    bench.table("500,000 rows of 20 or 25 numbers",
                ["Target", "Loss", "CatBoost", "learn s", "CatBoost s", "Unpacking, µs a row",
                 "Scoring", "In parallel", "Explaining"],
                [measure(bench, name, is_number)
                 for name, is_number in (("classes", False), ("numbers", True))
                 if bench.wanted(name)])
