"""A libpq session that can time statements and watch its backend's memory."""

import os
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
from psycopg import pq


class Session:
    """Statements with parameters use psycopg's %s, except in `seconds_per_call`."""

    def __init__(self, dbname="bench", host=None):
        self.connection = psycopg.connect(dbname=dbname, host=host, autocommit=True,
                                          cursor_factory=psycopg.ClientCursor)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def rows(self, sql, *parameters):
        cursor = self.connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def value(self, sql, *parameters):
        return self.rows(sql, *parameters)[0][0]

    def seconds(self, sql, *parameters, repeat=3):
        """The median wall time of a statement, as the client sees it."""
        times = []
        for _ in range(repeat):
            start = time.perf_counter()
            self.connection.execute(sql, parameters or None)
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    def seconds_per_call(self, sql, parameter_rows):
        """The mean round trip of a prepared statement with $1, $2..., run once for each row of
        parameters. It calls libpq directly, since psycopg's cursors cost more than some queries."""
        libpq = self.connection.pgconn
        calls = [[str(parameter).encode() for parameter in row] for row in parameter_rows]
        results = [libpq.prepare(b"", sql.encode())]
        start = time.perf_counter()
        for call in calls:
            results.append(libpq.exec_prepared(b"", call))
        elapsed = time.perf_counter() - start
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                raise RuntimeError(result.error_message.decode())
        return elapsed / len(calls)

    def peak_bytes(self, sql, *parameters):
        """The most private memory that a statement adds to the backend; use a new session.

        The kernel's high-water mark misses no peak but includes shared buffers and mapped files,
        while polling private memory can miss a short peak. Each gives a lower bound."""
        process = Path(f"/proc/{self.connection.info.backend_pid}/status")

        def status():
            fields = re.findall(r"^(\w+):\s+(\d+) kB", process.read_text(), re.MULTILINE)
            return {name: int(size) * 1024 for name, size in fields}

        before = peak = status()["RssAnon"]
        with ThreadPoolExecutor(1) as pool:
            statement = pool.submit(self.rows, sql, *parameters)
            while not statement.done():
                peak = max(peak, status()["RssAnon"])
                time.sleep(0.001)
            statement.result()
        after = status()
        return max(peak, after["VmHWM"] - after["RssShmem"] - after["RssFile"]) - before


def install_unpack_row(session):
    """A function that only unpacks its row: the least that scoring one can cost."""
    pg_config = os.environ.get("PG_CONFIG", "pg_config")
    headers = subprocess.check_output([pg_config, "--includedir-server"], text=True).strip()
    libraries = session.value("SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-I", headers, "-o",
                    f"{libraries}/unpack_row.so", Path(__file__).with_name("unpack_row.c")],
                   check=True)
    session.rows("CREATE OR REPLACE FUNCTION unpack_row(record) RETURNS boolean AS 'unpack_row' "
                 "LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100")
