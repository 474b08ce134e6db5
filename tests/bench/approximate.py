"""Samples per second through SQL, against bnlearn's likelihood weighting."""

import json

from harness import AtLeast, ratio

SAMPLES = {"alarm": 2_000_000, "hailfinder": 1_000_000, "andes": 300_000}

BNLEARN = """
network <- read.bif(path)
evidence <- setNames(as.list(states), variables)
event <- parse(text = sprintf("(`%s` == '%s')", leaf, leaf_state))[[1]]
query <- call("cpquery", network, event, evidence, method = "lw", n = samples)
min(replicate(3, seconds(eval(query))))
"""


def observations(bench, model):
    """A tenth of the variables of one draw, and one unobserved variable without children."""
    rows = bench.session.rows("SELECT variable, states, parents FROM bn.variables(%s)", model)
    draw = bench.session.value(f"SELECT to_jsonb(d) FROM {bench.sample(model, 1).table} d")
    evidence = {name: next(state for state in states if state.lower() == draw[name].lower())
                for name, states, _ in rows[::10]}
    parents = {parent for _, _, names in rows for parent in names}
    leaf = next((name, states[0]) for name, states, _ in reversed(rows)
                if name not in parents and name not in evidence)
    return evidence, leaf


def rate(bench, model, evidence, method, samples):
    """For all variables at once, so that none is pruned."""
    return samples / bench.session.seconds(
        "SELECT count(*) FROM bn.posterior(%s, NULL, %s, method => %s, options => %s)",
        model, json.dumps(evidence), method, json.dumps({"samples": samples}))


def run(bench):
    rows = []
    for name, samples in SAMPLES.items():
        if not bench.wanted(name):
            continue
        model = bench.network(name)
        evidence, (leaf, leaf_state) = observations(bench, model)
        peer = ratio(samples, bench.peers.r(
            BNLEARN, path=bench.network_file(name), variables=list(evidence),
            states=list(evidence.values()), leaf=leaf, leaf_state=leaf_state, samples=samples))
        bench.session.rows("SET bn.threads = 1")
        alone = rate(bench, model, evidence, "likelihood_weighting", samples)
        bench.session.rows("RESET bn.threads")
        weighting = rate(bench, model, evidence, "likelihood_weighting", samples)
        importance = rate(bench, model, evidence, "importance", samples)
        gibbs = rate(bench, model, evidence, "gibbs", samples // 50)
        rates = [ratio(each, 1e6) for each in (peer, alone, weighting, importance, gibbs)]
        rows.append([name, *rates, ratio(weighting, peer)])
        bench.target(f"likelihood weighting on {name}, times bnlearn's rate",
                     ratio(weighting, peer), AtLeast(5))
    bench.table("Sampling, millions of samples a second",
                ["network", "bnlearn", "weighting, one thread", "weighting", "importance", "gibbs",
                 "weighting / bnlearn"], rows)
