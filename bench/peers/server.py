"""Run the peers that are Python packages, for python_peers.cpp.

Standard input is a socket. Each line on it is a request, and gets one line back.
"""

import functools
import json
import socket
import time
from typing import Any

THREADS = 2

Request = dict[str, Any]


def reply(parts: list[int], started: float, proven: bool = False) -> str:
    milliseconds = 1000 * (time.perf_counter() - started)
    return json.dumps({"parts": parts, "ms": milliseconds, "proven": proven}) + "\n"


@functools.cache
def partitioner() -> Any:
    import mtkahypar

    return mtkahypar.initialize(THREADS, False)


def partition(request: Request) -> str:
    import mtkahypar

    size, edges, capacities = request["size"], request["edges"], request["capacities"]
    preset = getattr(mtkahypar.PresetType, request["preset"].upper())
    context = partitioner().context_from_preset(preset)
    context.set_partitioning_parameters(len(capacities), 0.0, mtkahypar.Objective.CUT)
    context.set_individual_target_block_weights(capacities)
    context.logging = False
    ends = [(first, second) for first, second, _ in edges]
    weights = [weight for _, _, weight in edges]
    graph = partitioner().create_graph(context, size, len(ends), ends, [1] * size, weights)
    started = time.perf_counter()
    return reply(graph.partition(context).get_partition(), started)


def solve_exactly(request: Request) -> str:
    """An edge pays a domain's surcharge if its first end is inside and its second is not."""
    import highspy

    model = highspy.Highs()
    model.silent()
    model.setOptionValue("time_limit", request["seconds"])
    model.setOptionValue("mip_rel_gap", 0.0)
    capacities = request["capacities"]
    is_in = [[model.addBinary() for _ in capacities] for _ in range(request["size"])]
    for row in is_in:
        model.addConstr(sum(row) == 1)
    for pod, capacity in enumerate(capacities):
        model.addConstr(sum(row[pod] for row in is_in) <= capacity)
    unit = min((weight for _, _, weight in request["edges"]), default=1)
    for first, second, weight in request["edges"]:
        for begin, end, surcharge in request["domains"]:
            leaves = model.addVariable(lb=0, obj=weight * surcharge / unit)
            model.addConstr(leaves >= sum(is_in[first][begin:end]) - sum(is_in[second][begin:end]))

    started = time.perf_counter()
    model.minimize()
    if not model.getSolution().value_valid:
        raise SystemExit("HiGHS found no placement in its time")
    parts = [int(model.vals(row).argmax()) for row in is_in]
    return reply(parts, started, model.getModelStatus() == highspy.HighsModelStatus.kOptimal)


def main() -> None:
    with socket.socket(fileno=0) as channel, channel.makefile() as lines:
        for line in lines:
            request = json.loads(line)
            answer = partition(request) if "preset" in request else solve_exactly(request)
            channel.sendall(answer.encode())


if __name__ == "__main__":
    main()
