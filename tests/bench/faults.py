"""How soon each long call obeys a cancel, and its peak memory under a small limit."""

import time
from pathlib import Path

import psycopg

from harness import AtMost, Session

LONG_CALLS = Path(__file__).parents[1] / "server" / "long_calls.sql"
LONGEST_WAIT_MS = 2000
CANCELS = 5
MEMORY_LIMIT_MB = 32


def open_session():
    session = Session()
    session.rows("SET search_path = faults; SET client_min_messages = error")
    return session


def run_for(session, statement, timeout_ms):
    """The milliseconds until the statement ends, by itself or by the timeout."""
    session.rows(f"BEGIN; SET LOCAL statement_timeout = {timeout_ms}")
    start = time.perf_counter()
    try:
        session.rows(statement)
    except psycopg.errors.QueryCanceled:
        pass
    elapsed = 1000 * (time.perf_counter() - start)
    session.rows("ROLLBACK")
    return elapsed


def slowest_stop(statement):
    """Timeouts are spread over the run, so that they meet its different phases."""
    with open_session() as session:
        length = run_for(session, statement, LONGEST_WAIT_MS)
        timeouts = [1 + round(min(length, LONGEST_WAIT_MS) * step / (CANCELS + 1))
                    for step in range(1, CANCELS + 1)]
        delays = [run_for(session, statement, timeout) - timeout for timeout in timeouts]
    return max(0.0, length - LONGEST_WAIT_MS, *delays)


def peak_under_limit(statement):
    """Megabytes, and how the call ended."""
    with open_session() as session:
        # The server's own caches and its JIT compiler are no part of the limit.
        session.rows("SET jit = off")
        session.rows("SELECT count(*) FROM bn.variables('square'), (TABLE draws LIMIT 1) one")
        session.rows(f"""
            CREATE FUNCTION pg_temp.outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
            BEGIN
              EXECUTE statement;
              RETURN 'finished';
            EXCEPTION WHEN out_of_memory OR program_limit_exceeded THEN RETURN 'refused';
                      WHEN query_canceled THEN RETURN 'still running';
            END $$;
            BEGIN; SET bn.memory_limit = '{MEMORY_LIMIT_MB}MB';
            SET statement_timeout = {LONGEST_WAIT_MS}""")
        peak = session.peak_bytes("SELECT set_config('faults.outcome', pg_temp.outcome(%s), false)",
                                  statement)
        return peak / 2**20, session.value("SHOW faults.outcome")


def run(bench):
    with open_session() as session:
        session.rows("CREATE SCHEMA faults")
        session.rows(LONG_CALLS.read_text())
        calls = session.rows("TABLE long_calls")
    rows = [[name, slowest_stop(statement), *peak_under_limit(statement)]
            for name, statement in calls if bench.wanted(name)]
    bench.session.rows("DROP SCHEMA faults CASCADE")
    bench.table(f"Stopping, and memory under a limit of {MEMORY_LIMIT_MB} MB",
                ["call", "slowest stop, ms", "peak MB", "under the limit"], rows)
    bench.target("slowest stop after a timeout, ms",
                 max((row[1] for row in rows), default=None), AtMost(200))
    bench.target("highest peak over the memory limit",
                 max((row[2] / MEMORY_LIMIT_MB for row in rows), default=None), AtMost(1))
