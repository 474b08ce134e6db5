"""What fills must get right besides accuracy: their spread, the rules of a table, and the time
that learning takes on a wide one."""

import math
import statistics

from harness import AtLeast, AtMost
from harness.tables import Table, load, read_typed

SIMULATIONS = 300
DRAWS = 20

TABLES = [Table("taxis", "total", "workloads"), Table("houses", "price", "workloads", junk=("id",))]
RULES = {
    "taxis": [
        "dropoff >= pickup", "total >= fare", "payment <> 'cash' OR tip = 0",
        "(pickup_zone, pickup_borough) IN (SELECT pickup_zone, pickup_borough FROM whole)",
        "(dropoff_zone, dropoff_borough) IN (SELECT dropoff_zone, dropoff_borough FROM whole)"],
    "houses": [
        "sqft_living = sqft_above + sqft_basement", "zipcode IN (SELECT zipcode FROM whole)",
        "yr_renovated = 0 OR yr_renovated >= 1934", "yr_renovated = 0 OR yr_renovated >= yr_built"],
}


def covers_slope(session, seed):
    """Whether Rubin's 95% interval holds the slope 0.5, when x is missing more often at high y."""
    session.rows("SELECT setseed(%s)", seed / SIMULATIONS)
    normal = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
    session.rows(f"""DROP TABLE IF EXISTS study; CREATE TABLE study AS
        SELECT CASE WHEN random() > 0.6 / (1 + exp(-2 * y)) THEN x END AS x, y, z
        FROM (SELECT x, 0.5 * x + {normal} AS y, x + 2 * {normal} AS z
              FROM (SELECT {normal} AS x FROM generate_series(1, 500)) s) s""")
    session.rows("SELECT bn.learn('study_model', 'study', replace => true)")
    slopes, variances = zip(*session.rows(f"""
        SELECT regr_slope(d.y, d.x), (regr_syy(d.y, d.x) / regr_sxx(d.y, d.x)
                                      - regr_slope(d.y, d.x) ^ 2) / (count(*) - 2)
        FROM study s, bn.impute_draws('study_model', s.*, {DRAWS}, seed => {seed}) WITH ORDINALITY d
        GROUP BY d.ordinality"""))
    total = statistics.fmean(variances) + (1 + 1 / DRAWS) * statistics.variance(slopes)
    return abs(statistics.fmean(slopes) - 0.5) <= 1.97 * math.sqrt(total)


def broken_rules(bench, rules, headings, rows, types):
    """For each rule, how many filled, drawn, sampled and synthetic rows break it."""
    session = bench.session
    load(bench, "whole", headings, rows, types)
    cells = ", ".join(f'CASE WHEN random() > 0.1 THEN "{name}" END AS "{name}"'
                      for name in headings)
    session.rows(f"""DROP TABLE IF EXISTS holed, filled, drawn, sampled, made; SELECT setseed(0);
        CREATE TABLE holed AS SELECT {cells} FROM whole;
        SELECT bn.learn('whole_model', 'holed', replace => true), bn.synthesize('made', 'whole');
        CREATE TABLE filled AS SELECT f.* FROM holed h, bn.impute('whole_model', h.*) f;
        CREATE TABLE drawn AS SELECT f.* FROM holed h, bn.impute_draws('whole_model', h.*, 1) f;
        CREATE TABLE sampled AS SELECT * FROM bn.sample('whole_model', NULL::holed, 10000)""")
    return [[rule, *(session.value(f"SELECT count(*) FROM {name} WHERE NOT ({rule})")
                     for name in ("whole", "filled", "drawn", "sampled", "made"))]
            for rule in rules]


def learning_seconds(session, rows, columns):
    cells = ", ".join(f"(f{n % 10} + random())::float4 AS x{n}" for n in range(columns))
    factors = ", ".join(f"random() AS f{n}" for n in range(10))
    session.rows(f"""DROP TABLE IF EXISTS wide; CREATE TABLE wide AS SELECT {cells}
                     FROM (SELECT {factors} FROM generate_series(1, {rows}) OFFSET 0) s""")
    return session.seconds("SELECT bn.learn('wide_model', 'wide', replace => true)", repeat=1)


def run(bench):
    if bench.wanted("coverage"):
        coverage = statistics.fmean(covers_slope(bench.session, seed)
                                    for seed in range(SIMULATIONS))
        for goal in (AtLeast(0.92), AtMost(0.98)):
            bench.target("Coverage of a slope after multiple imputation", coverage, goal)
    results = [row for table in TABLES if (content := read_typed(bench, table))
               for row in broken_rules(bench, RULES[table.name], *content)]
    bench.table("Rows that break a rule",
                ["Rule", "Real", "impute", "impute_draws", "sample", "synthesize"], results)
    bench.target("Rows that break a rule which all real rows keep",
                 sum(sum(row[2:]) for row in results if row[1] == 0), AtMost(0))
    if bench.wanted("wide"):
        seconds = {shape: learning_seconds(bench.session, *shape)
                   for shape in ((2000, 150), (20000, 150), (2000, 1500))}
        bench.table("learn without a target", ["Rows", "Columns", "s"],
                    [[*shape, taken] for shape, taken in seconds.items()])
        for what, shape in (("rows", (20000, 150)), ("columns", (2000, 1500))):
            bench.target(f"learn on ten times the {what}", seconds[shape] / seconds[2000, 150],
                         AtMost(10))
