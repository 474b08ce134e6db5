"""Runs the SQL examples of the documentation: examples.py PAGE...

A page's blocks run in order, in one psql session, in a new database that holds the table of
examples/customers.sql, and the extension unless the page creates it. The fence says what to check:

    ```sql          must succeed
    ```sql error    its last statement must fail
    ```sql no-run   is skipped: a signature, or something that needs another machine
    ```text output  must equal what the block before it printed, but for trailing blanks
    ```python       must succeed; these run after the SQL, as one program, in the same database
"""

import difflib
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
SEPARATOR = "--- end of block"


@dataclass
class Example:
    line: int
    sql: str
    must_fail: bool
    output: Optional[str] = None


def read_blocks(page):
    text = page.read_text()
    for match in FENCE.finditer(text):
        yield text.count("\n", 0, match.start()) + 1, match[2].strip(), textwrap.dedent(match[3])


def read_examples(page):
    examples = []
    for line, kind, body in read_blocks(page):
        if kind in ("sql", "sql error"):
            examples.append(Example(line, body, kind == "sql error"))
        elif kind == "text output":
            examples[-1].output = body
        elif kind.startswith("sql") and kind != "sql no-run":
            sys.exit(f"{page}:{line}: unknown kind of block: {kind}")
    return examples


def psql(database, script):
    return subprocess.run(["psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", "-d", database],
                          input=script, text=True, capture_output=True)


def new_database(examples):
    # Roles outlive a database, and two pages may make the same one.
    script = """DROP DATABASE IF EXISTS docs (FORCE);
        SELECT 'DROP ROLE ' || oid::regrole FROM pg_roles WHERE oid >= 16384 AND NOT EXISTS (
          SELECT FROM pg_shdepend WHERE refobjid = pg_roles.oid) \\gexec
        CREATE DATABASE docs TEMPLATE docs_template;
    """
    if any("CREATE EXTENSION pg_bayes" in example.sql for example in examples):
        script += "\\connect docs\nDROP EXTENSION pg_bayes;\n"
    psql("postgres", script).check_returncode()


def tidy(output):
    return [line.rstrip() for line in textwrap.dedent(output).strip("\n").splitlines()]


def first_fault(examples):
    """Returns the first example that misbehaves, with the reason, or None."""
    script = "".join(f"\\set ON_ERROR_STOP {int(not example.must_fail)}\n\\set ERROR false\n"
                     f"{example.sql}\\echo {SEPARATOR} :ERROR\n" for example in examples)
    result = psql("docs", script)
    printed = re.findall(f"(.*?){SEPARATOR} (true|false)\n", result.stdout, re.DOTALL)
    for example, (output, failed) in zip(examples, printed):
        if example.must_fail and failed == "false":
            return example, "succeeded, but is marked as an error"
        if example.output is not None and tidy(example.output) != tidy(output):
            return example, "\n".join(difflib.unified_diff(
                tidy(example.output), tidy(output), "page", "server", lineterm=""))
    if len(printed) < len(examples):
        return examples[len(printed)], "\n".join(result.stderr.splitlines()[-6:])
    return None


def run_python(program):
    # The system's Python is the one that sees the packaged psycopg.
    return subprocess.run(["/usr/bin/python3", "-c", program], stdout=subprocess.DEVNULL,
                          env={**os.environ, "PGDATABASE": "docs"}).returncode == 0


def check(page):
    examples = read_examples(page)
    python = [body for _, kind, body in read_blocks(page) if kind == "python"]
    if not examples and not python:
        return True
    new_database(examples)
    if fault := first_fault(examples):
        print(f"{page}:{fault[0].line}: FAILED\n{fault[1]}")
        return False
    if python and not run_python("".join(python)):
        print(f"{page}: its Python FAILED")
        return False
    print(f"{page}: {len(examples) + len(python)} examples ok")
    return True


if __name__ == "__main__":
    sys.exit(not all([check(Path(name)) for name in sys.argv[1:]]))
