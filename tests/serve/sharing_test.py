"""Requests share one limit on memory, and none waits for a far longer one."""

import contextlib
import json
import select
import unittest

from memory import measure, place, scattered, tree
from service import (
    ENDLESS,
    LARGE,
    PATIENCE,
    SMALL,
    Service,
    ServiceTest,
    mesh,
    message,
    receive,
    repeatable,
)

MIB = 1 << 20
RESERVED = "podfit_reserved_memory_bytes"
PEAK = "podfit_reserved_memory_peak_bytes"
ONE_AT_A_TIME = ("--long-searches", "1", "--threads", "1", "--max-time", "3600")
HOUR = {**LARGE, "options": {"time_limit": 3600, "backend": "cpu"}}


def wide(nodes, **more):
    """A small body that names many nodes."""
    cluster = {"devices_per_node": 8, "pods": [{"name": "p", "nodes": f"n[1-{nodes}]"}]}
    return {"cluster": cluster, "job": mesh(2), **more}


def endless_among(nodes):
    spare = {"name": "spare", "nodes": f"x[1-{nodes}]", "busy": f"x[1-{nodes}]"}
    listed = ENDLESS["cluster"]["pods"]
    pod = {**spare, "parents": listed[0].get("parents", [])}
    return {**ENDLESS, "cluster": {**ENDLESS["cluster"], "pods": [*listed, pod]}}


@contextlib.contextmanager
def sent(service, raws):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(service.send(raw)) for raw in raws]


class Memory(ServiceTest):
    def test_an_announced_body_takes_only_what_has_arrived(self):
        stalled = message("/v1/place", b" " * 16 * MIB)[:1000]
        with Service("--max-memory", str(32 * MIB)) as service, sent(service, [stalled] * 100):
            self.assertEqual(service.post("place", SMALL)[0], 200)
            self.assertLess(service.metrics()[PEAK], 4 * MIB)

    def test_what_could_never_fit_is_too_large(self):
        stem = "s" * 250
        deep = f"SwitchName={stem}0 Nodes=n[1-2000]\n"
        deep += "".join(f"SwitchName={stem}{n + 1} Switches={stem}{n}\n" for n in range(7))
        with Service("--max-memory", str(8 * MIB)) as service:
            for name, body in {
                "the body": b" " * 8 * MIB,
                "its tree": json.dumps({"job": [[]] * 100000}).encode(),
                "a file in it": {**SMALL, "cluster": "host,rack\n" + "a,b\n" * 20000},
                "its nodes": wide(60000),
                "their paths": {**SMALL, "cluster": deep},
                "its graph": {**LARGE, "job": {**LARGE["job"], "global_batch": 1 << 20}},
                "its pairs": {**LARGE, "job": mesh(256, entries=16)},
            }.items():
                with self.subTest(name):
                    reply = service.post("place", body)
                    self.assert_refused(reply, 413, "too_large")
                    self.assertIn("--max-memory", reply[1]["error"]["message"])
            self.assertEqual(service.post("place", SMALL)[0], 200)
            service.await_metric(RESERVED, 0)

    def test_a_random_graph_on_small_pods_reserves_room_for_its_descent(self):
        job = scattered(8192, 400, 16)
        status, _, reserved = measure(*place(tree(3, 1024), job, policy="two-stage", rounds=9))
        self.assertEqual(status, 200)
        self.assertGreater(reserved, 60)  # MiB, a little above what it takes

    def test_a_stored_cluster_holds_memory_until_its_client_leaves(self):
        holder = message("/v1/place", endless_among(60000))
        with Service("--max-memory", str(32 * MIB), *ONE_AT_A_TIME) as service:
            with service.send(holder):
                service.await_metric("podfit_long_searches", 1)
                self.assert_refused(service.post("place", wide(60000)), 429, "busy")
                batch = {"requests": [{"place": SMALL}, {"place": wide(60000)}]}
                self.assert_refused(service.post("batch", batch), 429, "busy")
                self.assertEqual(service.post("place", SMALL)[0], 200)
            service.await_metric(RESERVED, 0)
            self.assertEqual(service.post("place", wide(60000))[0], 200)
            self.assertLessEqual(service.metrics()[PEAK], 32 * MIB)

    def test_a_batch_that_proves_large_midway_is_answered_whole(self):
        requests = [{"place": SMALL}, {"place": wide(60000)}, {"place": wide(60000)}]
        with Service() as service:
            answers = service.post("batch", {"requests": requests})[1]["answers"]
            self.assertEqual([answer["status"] for answer in answers], [200] * 3)
            service.await_metric(RESERVED, 0)


class Waiting(ServiceTest):
    """The long searches here never end, so an answer shows that it did not wait for them."""

    def test_short_searches_pass_long_ones_that_run_and_wait(self):
        longs = [message("/v1/place", body) for body in [HOUR, ENDLESS] * 3]
        with Service(*ONE_AT_A_TIME) as service, sent(service, longs) as clients:
            service.await_metric("podfit_unanswered_requests", len(longs))
            for name, body in {
                "a brief limit": {**LARGE, "options": {"time_limit": 0.05}},
                "a longer limit": {**LARGE, "options": {"time_limit": 0.5}},
                "much to set up": wide(8, job=mesh(32, entries=300)),
            }.items():
                with self.subTest(name):
                    self.assertEqual(service.post("place", body)[0], 200)
            self.assertEqual(select.select(clients, [], [], 0)[0], [])

    def test_a_search_that_starts_anew_gives_the_same_answer(self):
        body = {**LARGE, "options": {"effort": "best"}}
        with Service(*ONE_AT_A_TIME) as service:
            alone = service.post("place", body)[1]
            with service.send(message("/v1/place", HOUR)):
                service.await_metric("podfit_long_searches", 1)
                status, beside = service.post("place", body)
        self.assertEqual((status, repeatable(beside)), (200, repeatable(alone)))

    def test_a_full_queue_of_long_searches_refuses_no_short_one(self):
        longs = [message("/v1/place", HOUR)] * 7
        with (
            Service("--max-queue", "8", *ONE_AT_A_TIME) as service,
            sent(service, longs) as clients,
        ):
            refused = select.select(clients, [], [], PATIENCE)[0][0]
            self.assert_refused(receive(refused), 429, "busy")
            brief = {**LARGE, "options": {"time_limit": 0.05}}
            self.assertEqual(service.post("place", brief)[0], 200)


if __name__ == "__main__":
    unittest.main()
