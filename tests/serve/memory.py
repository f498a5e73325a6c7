"""What a request takes of the service's memory, against what the service reserves for it.

Run it after a change to a reader, a search or an answer. The shapes are those that cost the most
for their bytes, or for each limit.
"""

import json
import random
import sys

from service import LARGE, SMALL, Service, mesh

SLACK_MIB = 12  # code that is paged in, stacks, and a solver's scratch
BRIEF = {"time_limit": 1}
DESCENT = {"policy": "two-stage", "backend": "cpu"}  # as in every search's first round


def pods(count, size, stem="n"):
    listed = [{"name": f"p{pod}", "nodes": f"{stem}{pod}-[1-{size}]"} for pod in range(count)]
    return {"devices_per_node": 8, "pods": listed}


def tree(tiers, count, step=1):
    """Pods of one node, with four domains of each tier in one of the next."""
    cluster = pods(count, 1)
    costs = range(1, tiers + 1)[::step]
    cluster["tiers"] = [{"name": f"t{tier}", "cost": cost} for tier, cost in enumerate(costs)]
    for number, pod in enumerate(cluster["pods"]):
        pod["parents"] = [f"d{number // 4**tier}" for tier in range(1, tiers)]
    return cluster


def place(cluster, job, **options):
    return "place", {"cluster": cluster, "job": job, "options": BRIEF | options}


def read(cluster):
    return "place", {**SMALL, "cluster": cluster, "cluster_options": {"devices_per_node": 8}}


def ring(ranks):
    entry = {"pattern": "ring", "size": ranks, "stride": 1, "bytes": 1}
    return {"ranks": ranks, "ranks_per_node": 1, "traffic": [entry]}


def groups(ranks, size, stride=1):
    entry = {"pattern": "all-to-all", "size": size, "stride": stride, "bytes": 1}
    return {"ranks": ranks, "ranks_per_node": 1, "traffic": [entry]}


def scattered(ranks, count, size=2):
    """Groups of random ranks, so that nearly every neighbour of a task is in another Pod."""
    draw = random.Random(1)
    drawn = [draw.sample(range(ranks), size) for _ in range(count)]
    entry = {"pattern": "all-to-all", "groups": drawn, "bytes": 1}
    if size == 2:
        entry = {"edges": [[*pair, draw.randint(1, 9)] for pair in drawn]}
    return {"ranks": ranks, "ranks_per_node": 1, "traffic": [entry]}


def pipeline(stages, chunks, **keys):
    sizes = {"pp": stages, "vpp": chunks, "tp": 2, "cp": 2, "ep": 8, "etp": 1}
    batch = {"global_batch": 65536, "seq_len": 4096}
    return {"model": "DeepSeek-V3", "ranks": 32 * stages, "parallel": sizes} | batch | keys


def solve(items, places, **options):
    distances = [[int(row != column) for column in range(places)] for row in range(places)]
    edges = [[item, (item + 1) % items, 1] for item in range(items)]
    problem = {"items": items, "edges": edges, "distances": distances, "capacities": items}
    return "solve", {"problem": problem, "options": BRIEF | options}


def shapes():
    edges = [[task % 4096, task // 97 % 4096, 1] for task in range(300000)]
    listed = {"ranks": 4096, "ranks_per_node": 1, "traffic": [{"edges": edges}]}
    deep = "".join(f"SwitchName={'s' * 200}{n + 1} Switches={'s' * 200}{n}\n" for n in range(7))
    yaml = "- topology: t\n  tree:\n    switches: [" + "a," * 200000 + "a]\n"
    return {
        "numbers": ("place", {"job": [0] * 1100000}),
        "empty strings": ("place", {"job": [""] * 1100000}),
        "listed options": ("place", {**SMALL, "options": {"overlap": [0] * 4000000}}),
        "nested": ("place", {"job": [{"": {"": [[]]}}] * 200000}),
        "edges": place(pods(64, 16), listed),
        "table": read("host,rack\n" + "".join(f"h{n},{n}\n" for n in range(65536))),
        "cells": read("host,rack\n" + "a,b\n" * 200000),
        "yaml": read(yaml),
        "hostlist": read("SwitchName=s Nodes=n[1-65536]\n"),
        "long paths": read(f"SwitchName={'s' * 200}0 Nodes={'n' * 200}[1-32768]\n{deep}"),
        "pods": place(pods(65536, 1), ring(64)),
        "tasks": place(pods(512, 64), ring(131072)),
        "long names": place(pods(64, 128, "n" * 240), ring(65536)),
        "pairs": place(pods(128, 16), groups(16384, 256)),
        "random edges": place(tree(3, 2048), scattered(16384, 100000), **DESCENT),
        "five tiers": place(tree(5, 2048), scattered(16384, 100000), **DESCENT),
        "random groups": place(tree(3, 2048), scattered(16384, 1000, 16), **DESCENT),
        "strided groups": place(tree(3, 2048), groups(16384, 16, 1024), **DESCENT),
        "falling costs": place(tree(3, 362, step=-1), ring(2896), **DESCENT),
        "clique": place(pods(512, 64), mesh(262144)),
        "cliques": place(pods(2048, 16), groups(262144, 512)),
        "model": place(pods(512, 64), {**LARGE["job"], "ranks": 65536, "global_batch": 65536}),
        "passes": place(pods(64, 16), pipeline(32, 2, schedule="zero-bubble"), overlap=0.5),
        "steps": place(pods(8, 8), ring(64) | {"steps": [{"send": 0}] + [{"seconds": 1}] * 200000}),
        "starts": place(LARGE["cluster"], LARGE["job"], starts=16384, time_limit=5),
        "max": place(pods(512, 16), ring(32768), effort="max", time_limit=5),
        "items": solve(65536, 32),
        "places": solve(1024, 1024),
        "trials": solve(256, 64, starts=16384),
        "qaplib": ("solve", {"problem": "700\n" + "1 " * 2 * 700**2, "options": BRIEF}),
    }


def measure(route, body):
    """The status, and the peaks in MiB of what is taken and what is reserved."""
    raw = json.dumps(body, separators=(",", ":")).encode()
    with Service("--threads", "2") as service:
        before = service.peak_mib()
        status, _ = service.post(route, raw)
        reserved = service.metrics()["podfit_reserved_memory_peak_bytes"] / 2**20
        return status, service.peak_mib() - before, reserved


def main():
    overruns = []
    for name, (route, body) in shapes().items():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        status, taken, reserved = measure(route, body)
        print(f"{name:14} {status}  takes {taken:4.0f} MiB of {reserved:4.0f}", flush=True)
        if taken > reserved + SLACK_MIB:
            overruns.append(name)
    assert not overruns, f"these take more than is reserved for them: {overruns}"


if __name__ == "__main__":
    main()
