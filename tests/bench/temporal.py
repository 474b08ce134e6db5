"""Dynamic networks: hidden Markov models, autoregressions, lagged arcs and hourly forecasts."""

import json
import math
import random
from typing import Any, Optional

from harness import AtLeast, AtMost, ratio

STATES = 4
KEYS = "group_by => 'series', order_by => 'step'"


def shares(draw: random.Random, size: int, favourite: int, boost: float) -> list:
    weights = [draw.uniform(0.5, 1.5) + boost * (place == favourite) for place in range(size)]
    return [weight / sum(weights) for weight in weights]


def hidden_markov(kind: str, seed: int) -> dict:
    """Parameters as hmmlearn holds them: one category of 8 states, or three numbers."""
    draw = random.Random(seed)
    states = range(STATES)
    chain: dict = {"startprob_": shares(draw, STATES, 0, 0),
                   "transmat_": [shares(draw, STATES, state, 20) for state in states]}
    if kind == "categories":
        return chain | {"emissionprob_": [shares(draw, 8, 2 * state, 8) for state in states]}
    return chain | {"means_": [[draw.gauss(0, 1.5) for _ in range(3)] for _ in states],
                    "covars_": [[draw.uniform(0.5, 1.5) for _ in range(3)] for _ in states]}


def as_model(chain: dict) -> str:
    variables = [{"name": "h", "kind": "hidden", "states": list(range(STATES)),
                  "parents": ["h[-1]"], "table": chain["transmat_"]},
                 {"name": "h[1]", "table": chain["startprob_"]}]
    if "emissionprob_" in chain:
        variables.append({"name": "x0", "states": list(range(8)), "parents": ["h"],
                          "table": chain["emissionprob_"]})
    for column in range(3 * ("means_" in chain)):
        variables.append({"name": f"x{column}", "parents": ["h"], "gaussian": [
            {"intercept": means[column], "variance": variances[column]}
            for means, variances in zip(chain["means_"], chain["covars_"])]})
    return json.dumps({"time": {"order_by": "step", "group_by": "series"}, "variables": variables})


def load(bench, columns: list, rows: list) -> None:
    """Fills the table `events`, in no order."""
    random.Random(0).shuffle(rows)
    bench.session.rows("DROP TABLE IF EXISTS events; CREATE TABLE events "
                       f"(series int, step int, {', '.join(columns)})")
    with bench.session.connection.cursor().copy("COPY events FROM STDIN") as copy:
        copy.write("".join("\t".join(map(str, row)) + "\n" for row in rows))
    bench.session.rows("VACUUM (FREEZE, ANALYZE) events")


def draw_chains(bench, chain: dict, series: int, length: int) -> None:
    draw = random.Random(1)
    rows = []
    for key in range(series):
        chances = chain["startprob_"]
        for step in range(length):
            state = draw.choices(range(STATES), chances)[0]
            chances = chain["transmat_"][state]
            rows.append([key, step] + (
                draw.choices(range(8), chain["emissionprob_"][state]) if "means_" not in chain else
                [draw.gauss(mean, math.sqrt(variance))
                 for mean, variance in zip(chain["means_"][state], chain["covars_"][state])]))
    load(bench, [f"x{column} float8" for column in range(3)] if "means_" in chain else ["x0 int"],
         rows)


def hmmlearn_run(csv: str, chain: dict) -> dict:
    """With the faster of its two implementations, and the rows sorted in memory beforehand."""
    import time
    import numpy
    import pandas
    from hmmlearn import hmm
    table = pandas.read_csv(csv).sort_values(["series", "step"])
    lengths = table.groupby("series").size().to_numpy()
    values = table.drop(columns=["series", "step"]).to_numpy()
    kind = hmm.GaussianHMM if "means_" in chain else hmm.CategoricalHMM
    model = kind(4, n_iter=50, tol=-numpy.inf, init_params="", implementation="scaling")
    model.n_features = 3 if "means_" in chain else 8
    for name, value in chain.items():
        setattr(model, name, numpy.array(value))
    start = time.perf_counter()
    posteriors = model.predict_proba(values, lengths)
    result = {"track": time.perf_counter() - start, "likelihood": model.score(values, lengths),
              "posterior": float(posteriors[:, 0] @ table["step"])}
    result["path"] = int(model.predict(values, lengths) @ table["step"])
    start = time.perf_counter()
    model.fit(values, lengths)
    return result | {"em": time.perf_counter() - start, "fitted": model.score(values, lengths)}


def em_statement(kind: str) -> str:
    return (f"SELECT bn.learn('learned', 'events', {KEYS}, lags => 1, replace => true, "
            f"""variables => '{{"h": {{"hidden": {STATES}}}}}', """
            f"data => '{'discrete' if kind == 'categories' else 'mixed'}', "
            """options => '{"max_iterations": 50, "tolerance": 0}')""")


def hidden_markov_models(bench) -> None:
    rows = []
    for kind in ["categories", "numbers"]:
        for series, length, goal in [(10_000, 100, 3), (1, 1_000_000, 1)]:
            name = f"{kind}_{series}"
            if not bench.wanted(name):
                continue
            session, chain = bench.session, hidden_markov(kind, 1)
            draw_chains(bench, chain, series, length)
            session.rows("SELECT bn.import('chain', %s, replace => true)", as_model(chain))
            em = session.seconds(em_statement(kind))
            fitted = session.value("SELECT sum(log_likelihood) FROM bn.track('learned', 'events') "
                                   "WHERE on_best_path")
            track = session.seconds("SELECT count(*) FROM bn.track('chain', 'events')")
            session.rows("DROP TABLE IF EXISTS tracked CASCADE; CREATE TABLE tracked AS "
                         "SELECT * FROM bn.track('chain', 'events'); CREATE OR REPLACE FUNCTION "
                         "stored() RETURNS SETOF tracked LANGUAGE sql VOLATILE AS 'TABLE tracked'")
            returning = session.seconds("SELECT count(*) FROM stored()")
            likelihood, path, posterior = session.rows(
                "SELECT sum(log_likelihood) FILTER (WHERE on_best_path), "
                "sum(state::int * at::bigint) FILTER (WHERE on_best_path), "
                "sum(probability * at::int) FILTER (WHERE state = '0') FROM tracked")[0]
            run = bench.peers.python(hmmlearn_run, csv=bench.export_csv("events"), chain=chain)
            rows.append([kind, series, em, run and run["em"], fitted, run and run["fitted"], track,
                         run and run["track"], returning])
            bench.target(f"EM, {name}: times faster than hmmlearn", ratio(run and run["em"], em),
                         AtLeast(goal))
            bench.target(f"track, {name}: time over predict_proba plus returning the rows",
                         ratio(track, run and run["track"] + returning), AtMost(1))
            bench.target(f"{name}: relative gap to hmmlearn in likelihood, posteriors and path",
                         run and max(abs(float(ours) / run[key] - 1) for key, ours in [
                             ("likelihood", likelihood), ("posterior", posterior), ("path", path)]),
                         AtMost(1e-9))
    bench.table("Hidden Markov models of a million rows; seconds", [
        "Columns", "Series", "EM", "hmmlearn", "Likelihood", "hmmlearn, from the truth", "track",
        "predict_proba", "Returning the rows"], rows)


def scaling(bench) -> None:
    rows = []
    for series, length in [(1000, 100), (10_000, 100), (1000, 1000)]:
        draw_chains(bench, hidden_markov("numbers", 2), series, length)
        rows.append([series, length] + [bench.session.seconds(statement) for statement in [
            f"SELECT bn.learn('plain', 'events', {KEYS}, lags => 1, replace => true)",
            em_statement("numbers"), "SELECT count(*) FROM bn.track('learned', 'events')",
            "SELECT count(*) FROM bn.forecast('learned', 'events', 10)"]])
    bench.table("Growth; seconds", ["Series", "Steps", "learn", "EM", "track", "forecast"], rows)
    bench.target("Ten times the series or the length: the most that a time grows",
                 max(large / small for row in rows[1:]
                     for large, small in zip(row[2:], rows[0][2:])),
                 AtMost(12))


def draw_lagged(bench, is_gaussian: bool, width: int, series: int, length: int, seed: int) -> set:
    """Each variable has one or two parents up to two steps back, and perhaps one in its step."""
    draw = random.Random(seed)
    earlier = [(column, lag) for column in range(width) for lag in (1, 2)]
    families = [draw.sample(earlier, draw.randint(1, 2)) + [
        (column, 0) for column in draw.sample(range(child), min(child, draw.randint(0, 1)))]
        for child in range(width)]
    slopes = [[draw.choice([-1, 1]) * draw.uniform(0.15, 0.33) for _ in family]
              for family in families]
    tables: list[dict] = [{} for _ in families]
    rows = []
    for key in range(series):
        past: list[list[Any]] = [[0] * width, [0] * width]
        for step in range(length):
            past.append([])
            for family, weights, table in zip(families, slopes, tables):
                values = tuple(past[-1 - lag][column] for column, lag in family)
                if not is_gaussian and values not in table:
                    table[values] = [draw.gammavariate(1, 1) for _ in range(3)]
                past[-1].append(draw.gauss(1 + sum(w * v for w, v in zip(weights, values)), 1)
                                if is_gaussian else draw.choices(range(3), table[values])[0])
            rows.append([key, step] + past[-1])
    kind = "float8" if is_gaussian else "int"
    load(bench, [f"x{column} {kind}" for column in range(width)], rows)
    return {(f"x{column}[-{lag}]", f"x{child}") for child, family in enumerate(families)
            for column, lag in family if lag}


def lagged_arcs(bench) -> None:
    rows = []
    for data in ["discrete", "gaussian"]:
        right = found = true = 0
        for seed in range(10):
            truth = draw_lagged(bench, data == "gaussian", 8 + seed, 100, 50, seed)
            bench.session.rows(f"SELECT bn.learn('learned', 'events', {KEYS}, lags => 2, "
                               "data => %s, replace => true)", data)
            arcs = set(bench.session.rows(
                "SELECT parent, child FROM bn.arcs('learned') WHERE parent ~ '-'"))
            right, found, true = right + len(arcs & truth), found + len(arcs), true + len(truth)
        rows.append([data, right / found, right / true])
    bench.table("Lagged arcs, from 100 series of 50 steps", ["Data", "Precision", "Recall"], rows)
    bench.target("Lagged arcs: the least precision or recall", min(min(row[1:]) for row in rows),
                 AtLeast(0.9))


def statsmodels_run(csv: str) -> dict:
    import pandas
    from statsmodels.tsa.api import VAR
    values = pandas.read_csv(csv).sort_values("step").drop(columns=["series", "step"]).to_numpy()
    fitted = VAR(values).fit(2)
    return {"slopes": fitted.coefs, "means": fitted.forecast(values, 5),
            "variances": [step.diagonal() for step in fitted.mse(5)]}


def autoregression(bench) -> None:
    width = 4
    draw_lagged(bench, True, width, 1, 20_000, 3)
    run = bench.peers.python(statsmodels_run, csv=bench.export_csv("events"))
    gaps: list[Optional[float]] = [None] * 3
    lagged = [f"x{parent}[-{lag}] -> x{child}" for lag in (1, 2) for child in range(width)
              for parent in range(width)]
    within = [f"x{parent} -> x{child}" for child in range(width) for parent in range(child)]
    for name, arcs in [("lagged", lagged), ("complete", lagged + within)]:
        bench.session.rows(f"SELECT bn.fit(%s, 'events', %s, {KEYS}, data => 'gaussian', "
                           "replace => true)", name, ", ".join(arcs))
    slopes = bench.session.rows(
        "SELECT substr(term, 5, 1)::int, substr(variable, 2)::int, substr(term, 2, 1)::int, value "
        "FROM bn.coefficients('lagged') WHERE variable !~ ']' AND term ~ '-'")
    forecasts = bench.session.rows(
        "SELECT step, substr(variable, 2)::int, mean, ((upper - mean) / 1.6448536269514722) ^ 2 "
        "FROM bn.forecast('complete', 'events', 5, method => 'exact')")
    if run:
        gaps = [max(abs(value - run["slopes"][lag - 1][child][parent])
                    for lag, child, parent, value in slopes),
                max(abs(mean - run["means"][step - 1][column])
                    for step, column, mean, _ in forecasts),
                max(abs(variance / run["variances"][step - 1][column] - 1)
                    for step, column, _, variance in forecasts)]
    # Each arc within a step costs its child one degree of freedom.
    for what, gap, bound in zip(["coefficients", "forecasts", "variances"], gaps,
                                [1e-9, 1e-9, width / 20_000]):
        bench.target(f"Gap to statsmodels' VAR in {what}", gap, AtMost(bound))


def catboost_run(csv: str, first: str) -> dict:
    """From each midnight: the last hours, that hour of 14 days, the weather and the calendar."""
    import time
    import numpy
    import pandas
    from catboost import CatBoostRegressor
    table = pandas.read_csv(csv, parse_dates=["at"], index_col="at").asfreq("h")
    rentals, times = table["rentals"], table.index
    origins = times.normalize() - pandas.Timedelta(hours=1)
    features = {"hour": times.hour, "weekday": times.weekday, "month": times.month}
    features |= {f"day{days}": rentals.shift(24 * days) for days in range(1, 15)}
    features |= {f"hour{back}": rentals.shift(back).reindex(origins) for back in range(3)}
    features |= {f"mean{hours}": rentals.rolling(hours, 1).mean().reindex(origins)
                 for hours in [4, 24, 168]}
    table["weather"] = pandas.factorize(table["weather"], sort=True)[0]
    for column in ["weather", "temperature", "humidity", "wind"]:
        features |= {column: table[column].reindex(origins),
                     f"mean_{column}": table[column].rolling(24, 1).mean().reindex(origins)}
    inputs = numpy.column_stack([numpy.asarray(value, float) for value in features.values()])
    known, later = rentals.notna().to_numpy(), times >= first
    start = time.perf_counter()
    model = CatBoostRegressor(verbose=False, allow_writing_files=False)
    model.fit(inputs[known & ~later], rentals[known & ~later])
    errors = model.predict(inputs[known & later]) - rentals[known & later]
    return {"seconds": time.perf_counter() - start, "rmse": float(numpy.sqrt((errors ** 2).mean()))}


def bikes(bench) -> None:
    session = bench.session
    session.rows("CREATE TABLE bikes (at timestamp, holiday bool, weather text, temperature real, "
                 "humidity real, wind real, rentals int)")
    with session.connection.cursor().copy("COPY bikes FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write((bench.data / "workloads" / "bikes.csv").read_text())
    rows = []
    for part, share in [("last quarter of the rows", 0.75), ("last three months", 0.8745)]:
        first = str(session.value("SELECT date_trunc('day', percentile_disc(%s) WITHIN GROUP "
                                  "(ORDER BY at)) FROM bikes", share))
        seconds = session.seconds(
            "SELECT bn.learn('demand', %s, 'rentals', order_by => 'at', lags => 1, "
            """replace => true, options => '{"horizon": 24}')""",
            f"SELECT * FROM bikes WHERE at < '{first}'")
        metrics = dict(session.rows("SELECT metric, value FROM bn.evaluate('demand', 'bikes')"))
        naive = session.value(
            "SELECT sqrt(avg((now.rentals - before.rentals) ^ 2)) FROM bikes now JOIN bikes before "
            "ON before.at = now.at - interval '7 days' WHERE now.at >= %s", first)
        run = bench.peers.python(catboost_run, csv=bench.export_csv("bikes"), first=first)
        rows.append([part, metrics["rmse"], naive, run and run["rmse"], metrics["coverage_90"],
                     seconds, run and run["seconds"]])
        bench.target(f"bikes, {part}: RMSE over that of last week", metrics["rmse"] / naive,
                     AtMost(0.75))
        bench.target(f"bikes, {part}: RMSE over CatBoost's",
                     ratio(metrics["rmse"], run and run["rmse"]), AtMost(1))
        bench.target(f"bikes, {part}: distance of the coverage from 0.9",
                     abs(metrics["coverage_90"] - 0.9), AtMost(0.05))
    bench.table("A day ahead on bikes", ["Judged on", "RMSE", "Last week", "CatBoost", "Coverage",
                                         "Seconds", "CatBoost"], rows)


def run(bench) -> None:
    hidden_markov_models(bench)
    for part in [scaling, lagged_arcs, autoregression, bikes]:
        if bench.wanted(part.__name__):
            part(bench)
