"""Default learning on tables that are long, wide or larger than memory."""

import time

from harness import AtMost, Session

LEARN = "SELECT bn.learn('scale_model', %s, target => %s, replace => true)"
MEGABYTE = 1 << 20


def measure(source, target=None, memory_limit="2GB"):
    with Session() as session:
        session.rows("SET bn.memory_limit = %s", memory_limit)
        start = time.perf_counter()
        peak = session.peak_bytes(LEARN, source, target)
        return time.perf_counter() - start, peak / MEGABYTE


def past_memory(bench):
    table = bench.sample("sachs", 1_000_000).table
    rows = []
    for millions in (5, 50):
        source = " UNION ALL ".join([f"TABLE {table}"] * millions)
        rows.append([millions * 1_000_000, *measure(source, memory_limit="256MB")])
    bench.table("Default learn on 11 text columns under a 256 MB limit",
                ["Rows", "Seconds", "Peak MB"], rows)
    bench.target("50 million rows: peak MB", rows[1][2], AtMost(256))
    bench.target("50 million rows: time over that of 5 million", rows[1][1] / rows[0][1],
                 AtMost(10))


def numbers_table(bench, rows, columns):
    """A chain of noisy floats, and a label that depends on three of them."""
    name = f"numbers_{rows}_{columns}"
    cells = ", ".join(f"(u[{i + 1}] + u[{i + 2}])::real AS x{i}" for i in range(columns))
    bench.session.rows(f"""
        SELECT setseed(0.5);
        CREATE TABLE {name} AS
        WITH draws AS MATERIALIZED (
          SELECT ARRAY(SELECT random() + 0 * n FROM generate_series(0, {columns})) AS u
          FROM generate_series(1, {rows}) n)
        SELECT {cells}, u[1] + u[4] * u[7] > 0.5 + random() / 2 AS label FROM draws""")
    return name


def shapes(bench):
    sources = {
        "alarm, 20,000 rows": lambda: (bench.sample("alarm", 20_000).table, "BP"),
        "alarm, 200,000 rows": lambda: (bench.sample("alarm", 200_000).table, "BP"),
        "link, 5,000 rows": lambda: (bench.sample("link", 5000).table, "N56_d_g"),
        "20 floats, 20,000 rows": lambda: (numbers_table(bench, 20_000, 20), "label"),
        "20 floats, 200,000 rows": lambda: (numbers_table(bench, 200_000, 20), "label"),
        "200 floats, 20,000 rows": lambda: (numbers_table(bench, 20_000, 200), "label"),
        "1,500 floats, 2,000 rows": lambda: (numbers_table(bench, 2000, 1500), "label"),
    }
    rows = []
    for name, make in sources.items():
        if bench.wanted(name):
            table, target = make()
            rows.append([name, *measure(table), *measure(table, target)])
    bench.table("Default learn", ["Table", "Seconds", "Peak MB", "With a target", "Peak MB"], rows)


def run(bench):
    shapes(bench)
    if bench.wanted("past memory"):
        past_memory(bench)
