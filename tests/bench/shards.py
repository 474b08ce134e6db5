"""Training on a sharded table by its name, against fetching all its rows through a query."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from harness import AtMost, Session

CHECKOUT = Path(__file__).parents[2]
FEWEST_ROUNDS = 3
FEWEST_SECONDS = 1.5
TURN_SECONDS = 0.1
EXIT_SECONDS = 0.05


def draw(index, values):
    return f"abs(hashint8(n * 1000::int8 + {index}) % {values})"


def chain(count, values, cell, nulls=0):
    """Columns c0, c1, ..., each of which depends on the next."""
    cells = [cell.format(f"({draw(i, values)} + {draw(i + 1, values)}) / 2") for i in range(count)]
    if nulls:
        cells = [f"CASE WHEN {draw(500 + i, 100)} >= {nulls} THEN {text} END"
                 for i, text in enumerate(cells)]
    return cells


LABEL = "'v' || {}"
NUMBER = "({})::float8 / 7"
TABLES = {
    "5 labels, 1,000 rows": (1000, chain(5, 3, LABEL)),
    "5 labels, 30,000 rows": (30_000, chain(5, 3, LABEL)),
    # These two are just large enough for postgres_fdw to be probed, in five columns and in two.
    "5 labels, 40,000 rows": (40_000, chain(5, 3, LABEL)),
    "5 labels, 60,000 rows": (60_000, chain(5, 3, LABEL)),
    "5 labels, 120,000 rows": (120_000, chain(5, 3, LABEL)),
    "5 labels, 500,000 rows": (500_000, chain(5, 3, LABEL)),
    "5 labels with NULLs, 500,000 rows": (500_000, chain(5, 3, LABEL, nulls=10)),
    "12 labels, 500,000 rows": (500_000, chain(12, 4, LABEL)),
    "30 labels with NULLs, 100,000 rows": (100_000, chain(30, 3, LABEL, nulls=1)),
    "30 labels in 200 kinds, 100,000 rows":
        (100_000, [cell.replace("n * ", "n % 200 * ") for cell in chain(30, 3, LABEL)]),
    "3 labels of 2,000 values, 300,000 rows": (300_000, chain(3, 2000, LABEL)),
    "3 floats, 30,000 rows": (30_000, chain(3, 1_000_000, NUMBER)),
    "3 floats, 200,000 rows": (200_000, chain(3, 1_000_000, NUMBER)),
    "3 floats, 2,000,000 rows": (2_000_000, chain(3, 1_000_000, NUMBER)),
    "12 floats with NULLs, 100,000 rows": (100_000, chain(12, 1_000_000, NUMBER, nulls=2)),
}
CALLS = {
    "learn": "SELECT bn.learn('learned', %s, exclude => '{id}', replace => true)",
    "fit": "SELECT bn.fit('fitted', %s, 'c0 -> c1', replace => true)",
    "add_rows": "SELECT bn.add_rows('learned', %s, decay => 0)",
}


def shell(name, script):
    """Runs a script beside the private server of that name, and returns its last line."""
    script = f"source scripts/lib/cluster.sh; source tests/lifecycle/support/citus.sh; {script}"
    output = subprocess.run(["bash", "-ec", script], cwd=CHECKOUT, check=True, text=True,
                            env={**os.environ, "SERVER": name}, stdout=subprocess.PIPE).stdout
    return output.strip().rpartition("\n")[2]


@contextmanager
def private_server(name, start):
    """Gives its socket directory, which also holds the data of its nodes."""
    try:
        yield shell(name, f'remove_home; {start}; echo "$PGHOST"')
    finally:
        shell(name, "remove_home")


def cpu_seconds(hosts):
    """Of all processes of the servers there, those that have ended included."""
    total = 0
    for pid_file in (file for host in hosts for file in Path(host).glob("*/postmaster.pid")):
        server = pid_file.read_text().split()[0]
        ended = Path(f"/proc/{server}/stat").read_text().split()[15:17]
        total += sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
        for child in Path(f"/proc/{server}/task/{server}/children").read_text().split():
            try:
                ticks = Path(f"/proc/{child}/stat").read_text().split()[13:15]
            except OSError:
                continue
            total += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return total


def rows_query(rows, cells):
    columns = ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))
    return f"SELECT n AS id, {columns} FROM generate_series(1, {rows}) n"


class Citus:
    def __init__(self, session):
        self.session = session

    def load(self, query):
        self.session.rows(f"DROP TABLE IF EXISTS t; CREATE TABLE t AS {query} LIMIT 0;"
                          "ALTER TABLE t SET (autovacuum_enabled = off);"
                          f"SELECT create_distributed_table('t', 'id'); INSERT INTO t {query}")
        self.session.rows("VACUUM t")

    def analyze(self):
        self.session.rows("ANALYZE t")


class ForeignTables:
    def __init__(self, session, hosts):
        self.session = session
        self.hosts = hosts
        session.rows("CREATE EXTENSION postgres_fdw")
        for shard, host in enumerate(hosts):
            session.rows(f"CREATE SERVER s{shard} FOREIGN DATA WRAPPER postgres_fdw "
                         "OPTIONS (host %s, dbname 'bayes', fetch_size '1000');"
                         f"CREATE USER MAPPING FOR PUBLIC SERVER s{shard}", host)

    def load(self, query):
        self.session.rows(f"DROP TABLE IF EXISTS t, shape; CREATE TABLE shape AS {query} LIMIT 0;"
                          "CREATE TABLE t (LIKE shape) PARTITION BY LIST ((id % 2))")
        for shard, host in enumerate(self.hosts):
            with Session(host=host, dbname="bayes") as remote:
                remote.rows("DROP TABLE IF EXISTS t; CREATE TABLE t WITH (autovacuum_enabled = off)"
                            f" AS {query} WHERE n % 2 = {shard}")
                remote.rows("VACUUM t")
            self.session.rows(f"CREATE FOREIGN TABLE t{shard} PARTITION OF t FOR VALUES IN "
                              f"({shard}) SERVER s{shard} OPTIONS (table_name 't')")

    def analyze(self):
        for host in self.hosts:
            with Session(host=host, dbname="bayes") as remote:
                remote.rows("ANALYZE t")
        self.session.rows("ANALYZE t")


def compare(session, hosts, call):
    """The best seconds of a query and of the table, their ratio, and that of all their CPU time."""
    best = {"SELECT * FROM t": float("inf"), "t": float("inf")}
    cpu = dict.fromkeys(best, 0)
    calls = dict.fromkeys(best, 0)
    end = time.perf_counter() + FEWEST_SECONDS
    rounds = 0
    while rounds < FEWEST_ROUNDS or time.perf_counter() < end:
        rounds += 1
        for source in best:
            cpu_before = cpu_seconds(hosts)
            turn_end = time.perf_counter() + TURN_SECONDS
            while time.perf_counter() < turn_end:
                best[source] = min(best[source], session.seconds(call, source, repeat=1))
                calls[source] += 1
            # The connections that Citus opened for the call end after it.
            time.sleep(EXIT_SECONDS)
            cpu[source] += cpu_seconds(hosts) - cpu_before
    query, table = best.values()
    query_cpu, table_cpu = (cpu[source] / calls[source] for source in best)
    return [query, table, table / query, table_cpu / query_cpu]


def measure(bench, system, cluster, hosts):
    lines = []
    for name, (rows, cells) in TABLES.items():
        if not bench.wanted(f"{system}, {name}"):
            continue
        cluster.load(rows_query(rows, cells))
        for is_analysed in ("no", "yes"):
            if is_analysed == "yes":
                cluster.analyze()
            lines += [[name, is_analysed, label, *compare(cluster.session, hosts, call)]
                      for label, call in CALLS.items()]
    bench.table(f"Training on {system}", ["Table", "Analysed", "Call", "Seconds by query",
                                          "Seconds by name", "Ratio", "CPU ratio"], lines)
    bench.target(f"{system}: worst time over that of fetching the rows",
                 max((line[5] for line in lines), default=None), AtMost(1.2))


def run(bench):
    start = "scripts/server start"
    with private_server("bench-head", start) as head, \
            private_server("bench-shard0", start) as first, \
            private_server("bench-shard1", start) as second, \
            Session(host=head, dbname="bayes") as session:
        measure(bench, "postgres_fdw", ForeignTables(session, [first, second]),
                [head, first, second])
    if not bench.session.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'citus'"):
        print("Citus is not installed, and is skipped.")
        return
    with private_server("bench-citus", "start_citus") as host, \
            Session(host=host, dbname="bayes") as session:
        measure(bench, "Citus", Citus(session), [host])
