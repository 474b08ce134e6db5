"""Runs bnlearn, pyAgrum, CatBoost and scikit-learn, each in a process of its own.

Every call returns None when there are no peers, or when the peer outlasts `timeout` seconds.
A Path argument reaches the peer as a string, and its content is part of the cache key.
"""

import hashlib
import inspect
import json
import os
import subprocess
import textwrap
from pathlib import Path

R_PRELUDE = r"""
suppressMessages(library(bnlearn))
read_factors <- function(path) read.csv(path, colClasses = "factor", check.names = FALSE,
                                        na.strings = "")
seconds <- function(work) { start <- Sys.time(); work; as.numeric(Sys.time() - start, "secs") }
to_json <- function(x) {
  wrap <- function(open, items, close) paste0(open, paste(items, collapse = ","), close)
  if (is.matrix(x)) wrap("[", if (nrow(x)) apply(unname(x), 1, function(r) to_json(I(r))), "]")
  else if (is.list(x) && !is.null(names(x)))
    wrap("{", paste0('"', names(x), '":', sapply(x, to_json)), "}")
  else if (is.list(x) || length(x) != 1 || inherits(x, "AsIs"))
    wrap("[", sapply(unname(unclass(x)), to_json), "]")
  else if (is.na(x)) "null"
  else if (is.logical(x)) tolower(x)
  else if (is.numeric(x)) sub("Inf", "Infinity", format(x, digits = 17))
  else encodeString(as.character(x), quote = '"')
}
"""


def r_literal(value):
    if isinstance(value, (list, tuple)):
        return f"c({', '.join(map(r_literal, value))})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value, default=str)


def pyagrum_hill_climbing(csv, threads):
    import time
    import pyagrum
    learner = pyagrum.BNLearner(csv, ["?"], False)
    learner.setNumberOfThreads(threads)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    learner.useNoPrior()
    start = time.perf_counter()
    dag = learner.learnDAG()
    return {"seconds": time.perf_counter() - start,
            "arcs": [[learner.nameFromId(end) for end in arc] for arc in dag.arcs()]}


class Peers:
    def __init__(self, environment, cache):
        self.environment = environment
        self.cache = cache

    def uncached(self):
        """For work that leaves files behind."""
        return Peers(self.environment, None)

    def python(self, function, timeout=600, **arguments):
        """Calls `function(**arguments)` among the peers. Only its source travels, so it does its
        own imports; arguments and result are what JSON can hold."""
        code = textwrap.dedent(inspect.getsource(function))
        script = (f"{code}\nimport json\n"
                  f"arguments = json.loads({json.dumps(arguments, default=str)!r})\n"
                  f"result = {function.__name__}(**arguments)\n"
                  "print('\\n' + json.dumps(result, default=lambda array: array.tolist()))")
        return self._cached(code, arguments, timeout, ["python", "-"], script)

    def r(self, code, timeout=600, **arguments):
        """The value of R `code`, with the arguments as variables. A named list comes back as a
        dict and a matrix as rows. Besides bnlearn it has read_factors(path) and seconds(work)."""
        variables = "".join(f"{name} <- {r_literal(value)}\n" for name, value in arguments.items())
        script = f"{R_PRELUDE}{variables}result <- local({{{code}\n}})\n" \
                 "cat('\\n', to_json(result), '\\n')\n"
        return self._cached(code, arguments, timeout, ["Rscript", "-"], script)

    def bnlearn_structure(self, csv, call="hc(data, score = 'bic')", timeout=600):
        """{"seconds", "arcs"} of a bnlearn call on `data`, which is in memory beforehand."""
        return self.r(f"data <- read_factors(csv); time <- seconds(graph <- {call})\n"
                      "list(seconds = time, arcs = arcs(graph))", timeout, csv=csv)

    def pyagrum_structure(self, csv, timeout=600):
        """The same for pyAgrum's hill climbing with BIC, at its better thread count."""
        runs = [self.python(pyagrum_hill_climbing, timeout, csv=csv, threads=threads)
                for threads in {1, len(os.sched_getaffinity(0))}]
        return min(filter(None, runs), key=lambda run: run["seconds"], default=None)

    def _cached(self, code, arguments, timeout, command, script):
        if self.cache is None:
            return self._run(command, script, timeout)
        workload = json.dumps([code, arguments, timeout], sort_keys=True,
                              default=lambda path: hashlib.sha256(path.read_bytes()).hexdigest())
        entry = Path(self.cache, hashlib.sha256(workload.encode()).hexdigest() + ".json")
        if entry.exists():
            return json.loads(entry.read_text())
        result = self._run(command, script, timeout)
        if self.environment is not None:
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.write_text(json.dumps(result))
        return result

    def _run(self, command, script, timeout):
        if self.environment is None:
            return None
        program = self.environment / "bin" / command[0]
        try:
            finished = subprocess.run([program, *command[1:]], input=script, text=True,
                                      capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired:
            return None
        if finished.returncode != 0:
            raise RuntimeError(f"{command[0]} failed:\n{finished.stderr[-2000:]}")
        return json.loads(finished.stdout.splitlines()[-1])
