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


def on_tables(bench):
    worst = {}
    for shape, (columns, rows) in SHAPES.items():
        for kind in CELLS:
            small, large = (chain_table(bench, kind, columns, n) for n in (rows, 10 * rows))
            bench.session.rows("SELECT bn.learn('basis', %s, score => 'bic', replace => true)",
                               small)
            scan = bench.session.seconds(f"SELECT count(r.*) FROM {large} r")
            for name, call in ON_TABLES.items():
                before = seconds(bench, call, t=small, m="basis", n=rows)
                after = seconds(bench, call, t=large, m="basis", n=10 * rows)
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
        bench.session.rows("SELECT bn.import('basis', %s, replace => true)",
                           json.dumps(random_network(size, reach=8)))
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
