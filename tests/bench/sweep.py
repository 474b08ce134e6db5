"""Every function on inputs that nothing was tuned on, at one size and at ten times that, ranked by
its distance from the cost of the scan or by how it grows."""

import json

from harness import AtMost
from structure import random_network

# Each makes a cell from a number between 0 and 2.
CELLS = {"text": "'level ' || floor({} * 3)", "integer": "floor({} * 50)::int",
         "numeric": "round(({} * 500)::numeric, 2)"}
# Columns, and the smaller number of rows.
SHAPES = {"narrow": (5, 50_000), "wide": (100, 2500)}
ON_TABLES = {
    "learn": "bn.learn('swept', '{t}', replace => true)",
    "learn, with a target": "bn.learn('swept', '{t}', 'label', replace => true)",
    "learn, hill_climbing": "bn.learn('swept', '{t}', algorithm => 'hill_climbing', "
                            "replace => true)",
    "fit": "bn.fit('swept', '{t}', template => '{m}', replace => true)",
    "add_rows": "bn.add_rows('swept', '{t}')",
    "score": "bn.score('{m}', '{t}')",
    "evaluate": "bn.evaluate('{m}', '{t}', 'label')",
    "discover": "bn.discover('{t}')",
    "discover, pc": "bn.discover('{t}', algorithm => 'pc')",
    "arc_strength, 10 replicates": "bn.arc_strength('{t}', 10)",
    "independence_test": "bn.independence_test('{t}', 'x0', 'x2', '{{x1}}')",
    "predict": "{t} r, bn.predict('{m}', 'label', r.*)",
    "predict_distribution": "{t} r, bn.predict_distribution('{m}', 'label', r.*)",
    "log_likelihood": "{t} r, bn.log_likelihood('{m}', r.*)",
    "impute": "{t} r, bn.impute('{m}', r.*)",
    "impute_draws": "{t} r, bn.impute_draws('{m}', r.*)",
    "explain": "{t} r, bn.explain('{m}', 'label', 'true', r.*)",
    "surprises": "{t} r, bn.surprises('{m}', r.*)",
    "sample": "bn.sample('{m}', NULL::{t}, {n})",
    "learn, mixed": "bn.learn('swept', '{t}', data => 'mixed', replace => true)",
    "cross_validate": "bn.cross_validate('{t}', 'label', 3)",
    "thresholds": "bn.thresholds('blended', '{t}', 'true')",
    "predict, with a regression": "{t} r, bn.predict('blended', 'label', r.*)",
    "explain, with a regression": "{t} r, bn.explain('blended', 'label', 'true', r.*)",
    "decide": "{t} r, bn.decide('diagram', r.*)",
    "anomalies": "bn.anomalies('SELECT ctid::text AS id, * FROM {t}', 'id')",
    "synthesize": "bn.synthesize('copy_' || md5(random()::text), '{t}')",
    "effect": "bn.effect('{t}', 'x2', 'label', '{{x0, x1, x3, x4}}')",
    "effect, by segment": "bn.effect('{t}', 'x2', 'label', '{{x0, x1, x3, x4}}', by => 'x4')",
    "explain_change": "bn.explain_change('SELECT * FROM {t} WHERE random() < 0.5', "
                      "'SELECT * FROM {t} WHERE random() < 0.4 + 0.2 * label::int', 'label')",
    "drift": "bn.drift('{m}', '{t}')",
}
# These need numbers.
ON_NUMBERS = {
    "discretize": "bn.discretize('{t}')",
    "predict_quantile": "{t} r, bn.predict_quantile('{m}', 'x1', 0.95, r.*)",
}
ON_SERIES = {
    "learn, with lags": "bn.learn('swept', '{t}', 'x0', group_by => 'series', order_by => 'step', "
                        "lags => 1, replace => true)",
    "forecast": "bn.forecast('dynamic', '{t}', 10)",
    "track": "bn.track('dynamic', '{t}', 'label')",
}
ON_MODELS = {
    "variables": "bn.variables('{m}')",
    "arcs": "bn.arcs('{m}')",
    "probabilities": "bn.probabilities('{m}')",
    "junction_tree": "bn.junction_tree('{m}')",
    "d_separated": "bn.d_separated('{m}', '{{v1}}', '{{v90}}', '{{v50}}')",
    "draw": "bn.draw('{m}', 'dot', '{e}')",
    "posterior": "bn.posterior('{m}', NULL, '{e}')",
    "joint": "bn.joint('{m}', '{{v1, v52, v93}}', '{e}')",
    "probability": "bn.probability('{m}', '{e}')",
    "most_probable": "bn.most_probable('{m}', '{e}', k => 5)",
    "value_of_information": "bn.value_of_information('{m}', 'v51', '{e}')",
    "sensitivity": "bn.sensitivity('{m}', 'v51', 's0', '{e}')",
    "causal_effect": "bn.causal_effect('{m}', 'v41', 'v91')",
    "adjustment_sets": "bn.adjustment_sets('{m}', 'v41', 'v91')",
    "markov_blanket": "bn.markov_blanket('{m}', 'v51')",
    "describe": "bn.describe('{m}')",
    "importance": "bn.importance('{m}', 'v51')",
    "draw_around": "bn.draw_around('{m}', 'v51')",
    "policy": "bn.policy('diagram')",
    "value_of_observing": "bn.value_of_observing('diagram', '{e}')",
    "compare": "bn.compare('{m}', '{m}')",
    "export": "bn.export('{m}', 'xdsl')",
    "define": "bn.define('swept', $$SELECT * FROM bn.probabilities('{m}')$$, true)",
    "set_variable": """bn.set_variable('swept', 'extra', '{{"states": ["a"], "table": [1]}}')""",
}


def seconds(bench, call, **names):
    statement = f"SELECT count(*) FROM {call.format(**names)}"
    once = bench.session.seconds(statement, repeat=1)
    return once if once > 0.1 else bench.session.seconds(statement)


def chain_table(bench, kind, columns, rows):
    name = f"{kind}_{columns}_{rows}"
    cells = ", ".join(CELLS[kind].format(f"(u[{i + 1}] + u[{i + 2}])") + f" AS x{i}"
                      for i in range(columns))
    bench.session.rows(f"""
        SELECT setseed(0.5);
        CREATE TABLE {name} AS
        WITH draws AS MATERIALIZED (
          SELECT ARRAY(SELECT random() + 0 * n FROM generate_series(0, {columns})) AS u
          FROM generate_series(1, {rows}) n)
        SELECT u[1] + u[4] > 2 * random() AS label, {cells} FROM draws""")
    bench.session.rows(f"VACUUM (FREEZE, ANALYZE) {name}")
    return name


def add_decision(bench, model, variable, states):
    """Copies a model to `diagram`, with a bet on the last state of one variable."""
    bench.session.rows("""
        SELECT bn.import('diagram', bn.export(%s, 'json'), replace => true);
        SELECT bn.set_variable('diagram', 'bet', '{"kind": "decision", "states": ["no", "yes"]}');
        SELECT bn.set_variable('diagram', 'gain', %s)""", model, json.dumps(
        {"kind": "utility", "parents": ["bet", variable],
         "values": [0] * states + [-1] * (states - 1) + [states - 1]}))


def as_series(bench, table):
    bench.session.rows(f"""
        CREATE TABLE {table}_series AS
        SELECT (n - 1) / 250 AS series, mod(n - 1, 250) AS step, label, x0, x1, x2
        FROM (SELECT row_number() OVER () AS n, * FROM {table}) numbered""")
    return f"{table}_series"


def learn_models(bench, table, series):
    bench.session.rows("""
        SELECT bn.learn('basis', %s, score => 'bic', replace => true),
               bn.learn('blended', %s, 'label', replace => true),
               bn.learn('dynamic', %s, 'x0', group_by => 'series', order_by => 'step', lags => 1,
                        replace => true)""", table, table, series)
    add_decision(bench, "blended", "label", 2)


def on_tables(bench):
    worst = {}
    for shape, (columns, rows) in SHAPES.items():
        for kind in CELLS:
            small, large = (chain_table(bench, kind, columns, n) for n in (rows, 10 * rows))
            series = [as_series(bench, table) for table in (small, large)]
            learn_models(bench, small, series[0])
            scan = bench.session.seconds(f"SELECT count(r.*) FROM {large} r")
            calls = ON_TABLES | (ON_NUMBERS if kind != "text" else {})
            for name, call in (calls | (ON_SERIES if shape == "narrow" else {})).items():
                tables = series if name in ON_SERIES else (small, large)
                before = seconds(bench, call, t=tables[0], m="basis", n=rows)
                after = seconds(bench, call, t=tables[1], m="basis", n=10 * rows)
                worst.setdefault(name, []).append([after / scan, f"{shape}, {kind}", after,
                                                   after / before])
    rows = sorted(([name, *max(runs)[:3], max(run[3] for run in runs)]
                   for name, runs in worst.items()), key=lambda row: -row[1])
    bench.table("Functions of tables, each on its worst input of 2.5 million cells",
                ["Function", "Times the scan", "Input", "s", "Most growth for 10 times the rows"],
                rows)
    return [row[-1] for row in rows]


def on_models(bench):
    times = {name: [] for name in ON_MODELS}
    for size in (100, 1000):
        network = random_network(size, reach=8)
        bench.session.rows("SELECT bn.import('basis', %s, replace => true)", json.dumps(network))
        add_decision(bench, "basis", "v51", len(network["variables"][51]["states"]))
        evidence = json.dumps({f"v{index}": "s0" for index in range(0, size, 5)})
        for name, call in ON_MODELS.items():
            times[name].append(seconds(bench, call, m="basis", e=evidence) * 1e3)
    rows = sorted(([name, small, large, large / small] for name, (small, large) in times.items()),
                  key=lambda row: -row[2])
    bench.table("Functions of models, ms", ["Function", "100 variables", "1,000", "Growth"], rows)
    return [row[-1] for row in rows]


def run(bench):
    bench.session.rows("SET max_parallel_workers_per_gather = 0")
    for name, sweep in (("tables", on_tables), ("models", on_models)):
        if bench.wanted(name):
            bench.target(f"Most growth for ten times the input, {name}", max(sweep(bench)),
                         AtMost(20))
    bench.session.rows("RESET max_parallel_workers_per_gather")
