"""No two leases share a device, whatever the clients or the machine do."""

import http.client
import json
import os
import random
import resource
import subprocess
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from service import (
    ENDLESS,
    ENVIRONMENT,
    LARGE,
    PATIENCE,
    PODFIT,
    Service,
    ServiceTest,
    message,
    repeatable,
)


def request(nodes, ranks, size=8, free=None, **more):
    pod = {"name": "a", "nodes": f"a[1-{nodes}]", "free_devices": free}
    ring = {"pattern": "ring", "size": ranks, "stride": 1, "bytes": 1000}
    job = {"ranks": ranks, "ranks_per_node": size, "traffic": [ring]}
    return {"cluster": {"devices_per_node": 8, "pods": [pod]}, "job": job, **more}


def devices_of(answer):
    named = answer.get("devices", {})
    return [(node, at) for node in set(answer["nodes"]) for at in named.get(node, range(8))]


def held(service):
    return {lease["id"]: lease["nodes"] for lease in service.call("GET", "leases")[1]["leases"]}


def at_once(service, bodies):
    with ThreadPoolExecutor(len(bodies)) as clients:
        return list(clients.map(lambda body: service.post("leases", body), bodies))


class LeaseTest(ServiceTest):
    def lease(self, service, body, status=201):
        reply = service.post("leases", body)
        self.assertEqual(reply[0], status, reply)
        return reply[1]

    def assert_apart(self, answers):
        devices = [device for answer in answers for device in devices_of(answer)]
        self.assertEqual(len(devices), len(set(devices)))


class Leases(LeaseTest):
    def test_the_life_of_the_lease_in_the_openapi_file(self):
        with Service() as service:
            paths = json.loads(service.get("/openapi.json")[1])["paths"]
            body, renewal = (
                paths[path]["post"]["requestBody"]["content"]["application/json"]["example"]
                for path in ("/v1/leases", "/v1/leases/{id}/renew")
            )
            answer = self.lease(service, body)
            route = "leases/" + answer.pop("lease")["id"]
            placed = service.post("place", {key: body[key] for key in ("cluster", "job")})[1]
            self.assertEqual(repeatable(answer), repeatable(placed))
            for given, seconds in ((renewal, 60), (b"", 300)):
                left = service.post(f"{route}/renew", given)[1]["lease"]["expires_in"]
                self.assertAlmostEqual(left, seconds, delta=10)
            self.assertEqual(service.metrics()["podfit_leases"], 1)
            self.assert_refused(service.call("GET", route), 405, "method_not_allowed")
            self.assertEqual(service.call("DELETE", route), (200, {}))
            self.assert_refused(service.call("DELETE", route), 404, "not_found")
            self.assert_refused(service.post(f"{route}/renew", {}), 404, "not_found")
            series = 'podfit_requests_total{route="/v1/leases/{id}",status="404"}'
            self.assertEqual(service.metrics()[series], 1)
            service.await_metric("podfit_reserved_memory_bytes", 0)

    def test_clients_at_once_fill_the_cluster_and_see_no_conflict(self):
        with Service() as service:
            replies = at_once(service, [request(4, 2, 2)] * 20)
            self.assertEqual(sorted(status for status, _ in replies), [201] * 16 + [409] * 4)
            self.assert_apart(answer for status, answer in replies if status == 201)

    def test_quick_leases_do_not_starve_a_slow_one(self):
        slow = {**LARGE, "options": {"time_limit": 0.5, "rounds": 10**12}}
        with Service("--threads", "1") as service:
            replies = at_once(service, [slow, *[{**LARGE, "job": request(1, 8)["job"]}] * 8])
            self.assertEqual({status for status, _ in replies}, {201})
            self.assert_apart(answer for _, answer in replies)

    def test_devices_by_id_and_by_count(self):
        by_id, by_count = (request(1, 2, 2, {"a1": free}) for free in ([0, 1, 3, 5, 6, 7], 6))
        with Service() as service:
            self.assertEqual(self.lease(service, request(1, 2, 2))["devices"], {"a1": [0, 1]})
            self.assertEqual(self.lease(service, by_id)["devices"], {"a1": [3, 5]})
            self.assertFalse(self.lease(service, by_count).get("devices"))
            self.lease(service, by_id, 409)
            # Two of the four that have no name are held, so no answer can name the others.
            self.assertFalse(self.lease(service, request(1, 2, 2)).get("devices"))
            self.lease(service, request(1, 1, 1), 409)

    def test_no_rule_start_or_other_cluster_gets_round_a_lease(self):
        text = {
            "cluster": "SwitchName=x Nodes=a2\nSwitchName=y Nodes=a1\nSwitchName=z Switches=x,y",
            "cluster_options": {"devices_per_node": 8},
        }
        only = {"options": {"rules": {"nodes": "a1"}}}
        with Service() as service:
            self.assertEqual(self.lease(service, request(1, 8))["nodes"], ["a1"])
            self.lease(service, request(2, 8, **only), 409)
            self.lease(service, request(2, 8, free={"a1": 0}, **only), 409)
            self.lease(service, request(2, 8, options={"rules": {"pins": {"0": "a1"}}}), 409)
            started = request(2, 8, start={"nodes": ["a1"]}, **text)
            self.assertEqual(self.lease(service, started)["nodes"], ["a2"])

    def test_a_refusal_names_the_leases_and_proves_nothing_beside_them(self):
        pinned = {"options": {"rules": {"pins": {"0": "a1"}}}}
        with Service() as service:
            error = self.lease(service, request(2, 8, free={"a1": 0}, **pinned), 409)["error"]
            self.assertTrue(error["proven"])
            self.assertNotIn("leases", error["message"])
            self.lease(service, request(1, 8, key="run"))
            error = self.lease(service, request(2, 8, **pinned), 409)["error"]
            self.assertFalse(error["proven"])
            self.assertIn("leases hold 8 devices", error["message"])
            error = self.lease(service, request(2, 16), 409)["error"]
            self.assertEqual(error["code"], "no_fit")
            self.assertIn("leases hold 8 devices", error["message"])
            error = service.call("DELETE", "leases/run")[1]["error"]
            self.assertIn("id, not its key", error["message"])

    def test_one_key_is_one_lease(self):
        with Service() as service:
            replies = at_once(service, [request(2, 4, 4, key='"\n\u00e9')] * 8)
            replies.append(service.post("leases", request(1, 800, key='"\n\u00e9')))
            self.assertEqual(sorted(status for status, _ in replies), [200] * 8 + [201])
            self.assertEqual(len({answer.pop("lease")["id"] for _, answer in replies}), 1)
            self.assertEqual([answer for _, answer in replies], [replies[0][1]] * 9)

    def test_a_client_that_leaves_holds_nothing(self):
        with Service("--threads", "1") as service:
            with service.send(message("/v1/leases", ENDLESS)):
                service.await_metric("podfit_long_searches", 1)
            service.await_metric("podfit_unanswered_requests", 0)
            self.assertEqual(held(service), {})

    def test_terms_and_limits(self):
        wrong = [("ttl", ttl) for ttl in (0, 86401, "1", True, float("nan"))]
        wrong += [("key", key) for key in ("", "k" * 257, 7)]
        with Service("--max-leases", "1") as service:
            for name, value in wrong:
                refusal = self.lease(service, request(2, 8, **{name: value}), 422)
                self.assertIn(name, refusal["error"]["message"])
            route = f"leases/{self.lease(service, request(2, 8))['lease']['id']}/renew"
            self.assert_refused(service.post(route, {"ttl": 0}), 422, "invalid_input")
            self.assert_refused(service.post(route, b"{"), 400, "malformed")
            self.assert_refused(service.post("leases", request(2, 8)), 429, "busy")

    def test_every_route_is_guarded(self):
        routes = [("GET", "leases"), ("POST", "leases"), ("DELETE", "leases/1")]
        routes.append(("POST", "leases/1/renew"))
        for environment, status in (({}, 403), ({"PODFIT_TOKEN": "t" * 16}, 401)):
            with Service(environment=environment) as service:
                for method, route in routes:
                    self.assertEqual(service.call(method, route, b"", "Origin: x\r\n")[0], status)


class LeaseFile(LeaseTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "leases.json")

    def start(self):
        return Service("--leases", str(self.file), "--threads", "1")

    def assert_will_not_start(self, path, cause):
        words = [PODFIT, "serve", "--port", "0", "--leases", path]
        run = subprocess.run(
            words, env=ENVIRONMENT, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        self.assertEqual(run.returncode, 2)
        self.assertIn(str(path), run.stderr)
        self.assertIn(cause, run.stderr)

    def test_time_passes_while_the_service_is_down(self):
        with self.start() as service:
            kept = self.lease(service, request(2, 8, key="kept"))
            lost = self.lease(service, request(2, 8, ttl=1))
        time.sleep(1.1)
        with self.start() as service:
            again = self.lease(service, request(2, 8, key="kept"), 200)
            self.assertLess(again["lease"]["expires_in"], kept["lease"]["expires_in"])
            self.assertEqual(held(service), {kept["lease"]["id"]: kept["nodes"]})
            self.assertEqual(self.lease(service, request(2, 8))["nodes"], lost["nodes"])

    def test_a_file_that_will_not_do_is_left_alone(self):
        with self.start() as service:
            self.assert_will_not_start(self.file, "in use")
            self.lease(service, request(2, 8))
            self.assert_will_not_start(self.file, "in use")
        sound = self.file.read_text()
        causes = {
            "": "",
            sound[:-20]: "",
            sound.replace("a1", "a2"): "damaged",
            sound.replace(": 1,", ": 2,", 1): "later podfit",
            '{"leases": []}': "not a file of podfit's leases",
        }
        for text, cause in causes.items():
            self.file.write_text(text)
            self.assert_will_not_start(self.file, cause)
            self.assertEqual(self.file.read_text(), text)
        link = self.file.with_name("link")
        link.symlink_to(self.file)
        self.assert_will_not_start(link, "symbolic link")
        self.assert_will_not_start(self.file.parent, "not a regular file")
        self.assert_will_not_start(self.file.with_name("absent") / "file", "cannot be written")
        self.assertCountEqual(os.listdir(self.file.parent), [self.file.name, link.name])

    def test_a_full_disk_refuses_each_change_and_loses_nothing(self):
        with self.start() as service:
            route = "leases/" + self.lease(service, request(2, 8))["lease"]["id"]
            before = held(service), self.file.read_text()
            usual = resource.getrlimit(resource.RLIMIT_FSIZE)
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (10, usual[1]))
            self.assert_refused(service.post("leases", request(2, 8)), 507, "not_stored")
            self.assert_refused(service.post(f"{route}/renew", {}), 507, "not_stored")
            self.assert_refused(service.call("DELETE", route), 507, "not_stored")
            self.assertEqual((held(service), self.file.read_text()), before)
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, usual)
            self.lease(service, request(2, 8))

    def test_kills_lose_no_answered_change_and_give_no_device_twice(self):
        owned, released, lock = {}, set(), threading.Lock()

        def work(service, seed):
            draw = random.Random(seed)
            while True:
                size = draw.choice([2, 4, 8])
                body = request(8, size * draw.randint(1, 2), size, key=f"{draw.random()}")
                status, answer = service.post("leases", body)
                self.assertIn(status, (201, 409))
                with lock:
                    if status == 201:
                        owned[answer["lease"]["id"]] = answer
                        self.assert_apart(owned.values())
                    if not owned or (status == 201 and draw.random() < 0.5):
                        continue
                    owned.pop(given_up := draw.choice(list(owned)))
                self.assertEqual(service.call("DELETE", f"leases/{given_up}")[0], 200)
                released.add(given_up)

        for seed in range(50):
            service = self.start()
            with ThreadPoolExecutor(4) as pool:
                try:
                    found = held(service)
                    self.assertLessEqual(owned.keys(), found.keys())
                    self.assertFalse(released & found.keys())
                    for unanswered in found.keys() - owned.keys():
                        service.call("DELETE", f"leases/{unanswered}")
                    clients = [pool.submit(work, service, 4 * seed + at) for at in range(4)]
                    time.sleep(random.Random(seed).uniform(0, 0.08))
                finally:
                    service.process.kill()
                    service.process.wait()
            for client in clients:
                self.assertIsInstance(client.exception(), (OSError, http.client.HTTPException))
        self.assertTrue(released)


if __name__ == "__main__":
    unittest.main()
