"""Runs the benchmark topics. tests/bench/run starts this and describes its settings."""

import importlib
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path

from harness import Bench
from harness.peers import Peers


def setting(name):
    return os.environ.get(name) or None


def describe_machine(bench):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else os.uname().machine}, "
          f"{len(os.sched_getaffinity(0))} cores, "
          f"PostgreSQL {bench.session.value('SHOW server_version')}")
    if bench.peers.cache:
        print("Peers' results may come from an earlier run.")


def run_topic(bench, topic):
    print(f"\n## {topic}", flush=True)
    try:
        importlib.import_module(topic).run(bench)
    except Exception:
        traceback.print_exc()
        return False
    return True


def main():
    known = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    topics = setting("ONLY").split(",") if setting("ONLY") else known
    if not set(topics) <= set(known):
        sys.exit(f"The topics are {', '.join(known)}.")
    environment = None if setting("PEERS") == "none" else Path(setting("PEERS"))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(setting("DATA")), Path(scratch),
                      Peers(environment, setting("PEER_CACHE")),
                      re.compile(setting("WORKLOADS") or ""))
        describe_machine(bench)
        finished = [run_topic(bench, topic) for topic in topics]
        bench.table("Targets", ["What", "Target", "Measured", "Met"], bench.targets)
    sys.exit(not all(finished))


main()
