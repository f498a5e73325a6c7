"""The service keeps to its limits, lets in only whom it should, and ends well."""

import gzip
import json
import select
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time
import unittest

from service import (
    ENDLESS,
    ENVIRONMENT,
    LARGE,
    PATIENCE,
    PODFIT,
    SMALL,
    Service,
    ServiceTest,
    mesh,
    message,
    receive,
)

TOKEN = "correct-horse-battery"
POST = b"POST /v1/place HTTP/1.1\r\nHost: localhost\r\n"


class Limits(ServiceTest):
    def test_roles_are_counted_before_they_are_compiled(self):
        def request(replicas):
            job = {"ranks": 8, "traffic": []}
            roles = [{"name": name, "replicas": replicas, "job": job} for name in "ab"]
            link = {"name": "kv", "from": "a", "to": "b", "pattern": "spread", "bytes": 64}
            return {**SMALL, "job": {"roles": roles, "links": [link]}}

        with Service() as service:
            status, answer = service.post("place", request(1))[:2]
            self.assertEqual(status, 200)
            self.assertLessEqual(answer["cost"], answer["in_turn_cost"])
            for replicas in (2000, 2**40):
                self.assert_refused(service.post("place", request(replicas)), 413, "too_large")

    def test_bodies_and_headers(self):
        chunked = POST + b"Transfer-Encoding: chunked\r\n\r\n"
        packed = message("/v1/place", gzip.compress(b" " * 10**6), "Content-Encoding: gzip\r\n")
        with Service("--max-body", "4096") as service:
            self.assertEqual(service.post("place", json.dumps(SMALL).ljust(4096).encode())[0], 200)
            for raw, status, code in [
                (message("/v1/place", b" " * 4097), 413, "too_large"),
                (message("/v1/place", b" " * 10**6), 413, "too_large"),
                (POST + b"Content-Length: 99999999999999\r\n\r\n", 413, "too_large"),
                (chunked + b"400\r\n%s\r\n" % (b" " * 1024) * 5, 413, "too_large"),
                (chunked + b"1;" + b"x" * 10**5, 431, "headers_too_large"),
                (chunked + b"0\r\nName: %s\r\n\r\n" % (b"x" * 70000), 431, "headers_too_large"),
                (packed, 415, "unsupported_encoding"),
                (POST + b"Name: value\r\n" * 9999, 431, "headers_too_large"),
                (POST + b"Transfer-Encoding: gzip\r\n\r\n", 400, "malformed"),
                (POST + b"Host: localhost\r\n\r\n", 400, "malformed"),
                (b"\x16\x03\x01 hello", 400, "malformed"),
                (POST + b"Content-Length: -1\r\n\r\n", 400, "malformed"),
                (b"\x16\x03\x01 hello\r\n\r\n", 400, "malformed"),
            ]:
                with self.subTest(raw[:100]):
                    self.assert_refused(service.exchange(raw), status, code)

    def test_headers_that_come_in_pieces_are_limited_too(self):
        with Service() as service, service.send(POST + b"N") as connection:
            for _ in range(20):
                service.get("/health")  # so that each piece is read by itself
                connection.sendall(b"ame: %s\r\nN" % (b"x" * 1000))
            self.assert_refused(receive(connection), 431, "headers_too_large")

    def test_a_long_chunk_is_no_long_header(self):
        body = json.dumps(SMALL).ljust(50000).encode()
        chunks = b"%x\r\n%s\r\n" % (len(body), body) + b"1\r\n \r\n" * 9999 + b"0\r\n\r\n"
        with Service() as service:
            reply = service.exchange(POST + b"Transfer-Encoding: chunked\r\n\r\n" + chunks)
            self.assertEqual(reply[0], 200)

    def test_large_bodies_are_limited_together_until_their_clients_leave(self):
        most = 100_000
        whole = message("/v1/place", json.dumps(SMALL).ljust(most).encode())
        with Service("--max-body", str(most)) as service:
            stalled = [service.send(whole[:-1]) for _ in range(8)]
            deadline = time.monotonic() + PATIENCE
            while service.metrics()["podfit_reserved_memory_bytes"] < 8 * most:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.005)
            self.assert_refused(service.exchange(whole), 429, "busy")
            self.assertEqual(service.post("place", SMALL)[0], 200)
            for connection in stalled:
                connection.close()
            service.await_metric("podfit_reserved_memory_bytes", 0)
            self.assertEqual(service.exchange(whole)[0], 200)

    def test_a_tiny_body_cannot_name_a_huge_problem(self):
        kinds = [{"name": f"k{n}", "edges": [[0, 1, 1]]} for n in range(257)]
        many_chunks = {"model": "Mixtral-8x7B", "ranks": 2, "parallel": {"pp": 2, "vpp": 10000}}
        many_chunks |= {"global_batch": 64, "seq_len": 4096}
        many_kinds = {"ranks": 2, "traffic": kinds}
        hosts = "n[1-2000]x[1-2000]"
        native = {"devices_per_node": 8, "pods": [{"name": "p", "nodes": hosts}]}
        yaml = "- topology: t\n  tree:\n    switches:\n      - switch: s\n        nodes: "
        names, large = "names in hostlists", {**LARGE["job"], "ranks": 1 << 24}
        with Service() as service:
            for change, cause in [
                ({"cluster": native}, names),
                ({"cluster": json.dumps(native).replace("[1-", "\\u005b1-")}, names),
                ({"cluster": "SwitchName=s Nodes=n[1-2000]\\\nx[1-2000]\n"}, names),
                ({"cluster": yaml + '"n\\x5b1-4000000]"\n'}, names),
                ({"cluster": {**native, "pods": [{"name": "p", "nodes": "n[0-65536]"}]}}, "nodes"),
                ({"state": f"NODELIST STATE\n{hosts} idle\n"}, names),
                ({"cluster_options": {"busy": ["n[1", "2-4000000]"]}}, names),
                ({"options": {"rules": {"nodes": hosts}}}, names),
                ({"job": large}, "ranks"),
                ({"job": mesh(10000, entries=200)}, "pairs of tasks"),
                ({"job": mesh(256, entries=129)}, "pairs of tasks"),
                ({"options": {"starts": 10**6}}, "starts"),
                ({"job": many_chunks}, "passes through"),
                ({"job": many_kinds, "options": {"overlap": 0.5}}, "kinds of traffic"),
                ({"options": {"time_limit": 61}}, "time limit"),
            ]:
                with self.subTest(change):
                    reply = service.post("place", SMALL | change)
                    self.assert_refused(reply, 413, "too_large")
                    self.assertIn(cause, reply[1]["error"]["message"])
            problem = {"items": 10**6, "edges": [], "distances": [[0]], "capacities": 10**6}
            self.assert_refused(service.post("solve", {"problem": problem}), 413, "too_large")
            self.assert_refused(service.post("batch", {"requests": [{}] * 1025}), 413, "too_large")

    def test_a_batch_cannot_multiply_the_limits(self):
        with Service("--max-ranks", "64") as service:
            answers = service.post("batch", {"requests": [{"place": SMALL}] * 9})[1]["answers"]
            self.assertEqual([answer["status"] for answer in answers], [200] * 8 + [413])

    def test_a_shared_cluster_counts_for_each_search(self):
        cluster = {"devices_per_node": 8, "pods": [{"name": "p", "nodes": "n[1-8]"}]}
        requests = [{"place": {"job": mesh(2)}}] * 65
        with Service("--max-nodes", "8") as service:
            answers = service.post("batch", {"cluster": cluster, "requests": requests})[1]
            self.assertEqual([each["status"] for each in answers["answers"]], [200] * 64 + [413])

    def test_a_member_cannot_change_the_shared_cluster(self):
        changes = [{"cluster_options": {}}, {"state": ""}]
        requests = [{"place": {"job": SMALL["job"], **change}} for change in changes]
        with Service() as service:
            reply = service.post("batch", {"cluster": SMALL["cluster"], "requests": requests})
            for answer in reply[1]["answers"]:
                self.assertIn("the batch's shared cluster", answer["error"]["message"])

    def test_keep_rules_count_but_their_repeats_do_not(self):
        job = mesh(2)
        job["traffic"][0]["name"] = "ep"
        with Service("--max-ranks", "2") as service:
            for keep, status in [(["ep"] * 20000, 200), ([f"k{n}" for n in range(33)], 413)]:
                reply = service.post(
                    "place", {**SMALL, "job": job, "options": {"rules": {"keep": keep}}}
                )
                self.assertEqual(reply[0], status, reply)

    def test_what_has_not_begun_by_the_time_limit_is_skipped(self):
        joint = {"cluster": SMALL["cluster"], "tenants": [{"job": SMALL["job"]}]}
        batch = {"requests": [{"place": ENDLESS}, {"place-jointly": joint}]}
        with Service("--max-time", "0.5") as service:
            while (reply := service.post("batch", batch))[0] == 429:
                pass  # On a busy machine the wait alone can pass the limit.
            self.assertEqual([each["status"] for each in reply[1]["answers"]], [200, 429])

    def test_a_long_wait_is_refused_while_the_search_before_it_runs(self):
        timed = message("/v1/place", {**LARGE, "options": {"time_limit": 1}})
        flags = ("--max-time", "1", "--long-searches", "1", "--threads", "1")
        with Service(*flags) as service, service.send(timed):
            service.await_metric("podfit_long_searches", 1)
            time.sleep(0.3)  # so that one of the next two is fresh when the first ends
            with service.send(timed) as second, service.send(timed) as third:
                refused = select.select([second, third], [], [], PATIENCE)[0][0]
                self.assert_refused(receive(refused), 429, "busy")
                if service.metrics()["podfit_long_searches"] == 0:  # Both were stale.
                    self.assertEqual(receive(second if refused is third else third)[0], 429)

    def test_requests_that_are_sent_ahead_are_not_hoarded(self):
        count, request = 4000, message("/v1/place", b"{}".ljust(8000))
        answered = 'podfit_requests_total{route="/v1/place",status="422"}'

        def drain(connection):
            while connection.recv(1 << 16):
                pass

        with Service() as service, service.send(b"") as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
            reader = threading.Thread(target=drain, args=(connection,), daemon=True)
            reader.start()
            connection.sendall(request * count)
            # Only what the kernel's buffers hold may be sent and not yet answered.
            self.assertGreater(service.metrics()[answered], count / 2)
            service.await_metric(answered, count)
            connection.shutdown(socket.SHUT_WR)
            reader.join()

    def test_a_client_that_has_sent_far_ahead_still_cancels_by_a_reset(self):
        with Service("--max-time", "3600") as service:
            with service.send(message("/v1/place", ENDLESS) + b" " * 50000) as connection:
                service.await_metric("podfit_long_searches", 1)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            service.await_metric("podfit_unanswered_requests", 0)

    def test_the_time_limit_gives_the_best_so_far(self):
        with Service("--max-time", "1") as service:
            status, answer = service.post("place", ENDLESS)
            while status == 429:  # On a busy machine the wait alone can pass the limit.
                status, answer = service.post("place", ENDLESS)
            self.assertEqual(
                (status, answer["interrupted"], len(answer["nodes"])), (200, True, 256)
            )

    def test_a_slow_client_is_timed_out(self):
        with Service("--client-timeout", "0.2") as service:
            self.assert_refused(service.exchange(POST), 408, "timeout")
            self.assert_refused(service.exchange(message("/v1/place", SMALL)[:-1]), 408, "timeout")
            with service.send(b"") as idle:
                self.assertEqual(idle.recv(1), b"")

    def test_idle_connections_lock_nobody_out(self):
        with Service("--max-queue", "1", "--client-timeout", "3600") as service:
            idle = [service.send(b"") for _ in range(520)]
            self.assertEqual(service.post("place", SMALL)[0], 200)
            self.assertEqual(idle[0].recv(1), b"")
            for connection in idle:
                connection.close()

    def test_a_long_search_holds_up_no_quick_one_and_ends_with_its_client(self):
        with Service("--max-time", "3600", "--max-queue", "2", "--threads", "1") as service:
            with service.send(message("/v1/place", ENDLESS)):
                service.await_metric("podfit_long_searches", 1)
                self.assertEqual(service.post("place", SMALL)[0], 200)
                with service.send(message("/v1/place", ENDLESS)):
                    service.await_metric("podfit_unanswered_requests", 2)
                    self.assert_refused(service.post("place", SMALL), 429, "busy")
                    self.assertEqual(service.get("/health")[0], 200)
            service.await_metric("podfit_unanswered_requests", 0)
            counts = service.metrics()
            for status, count in [(200, 1), (429, 1), (499, 2)]:
                name = f'podfit_requests_total{{route="/v1/place",status="{status}"}}'
                self.assertEqual(counts[name], count)

    def test_sigterm_lets_requests_finish(self):
        whole = message("/v1/place", SMALL)
        timed = message("/v1/place", {**LARGE, "options": {"time_limit": 0.5}})
        with Service() as service, service.send(whole[:-1]) as slow, service.send(timed) as long:
            service.get("/health")  # Connections are accepted in order.
            service.process.send_signal(signal.SIGTERM)
            status, answer = receive(long)
            self.assertEqual((status, answer["interrupted"]), (200, False))
            slow.sendall(whole[-1:])
            self.assertEqual(receive(slow)[0], 200)
            slow.close()
            long.close()
            self.assertEqual(service.process.wait(PATIENCE), 0)

    def test_without_a_token_web_pages_and_foreign_hosts_are_refused(self):
        with Service() as service:
            for headers, status in [
                ({"Host": "LocalHost:9"}, 200),
                ({"Host": "[::1]:9"}, 200),
                ({"Sec-Fetch-Site": "none"}, 200),
                ({"Host": "rebound.example"}, 403),
                ({"Host": "127.0.0.1.example"}, 403),
                ({"Origin": "null"}, 403),
                ({"Sec-Fetch-Site": "cross-site"}, 403),
            ]:
                self.assertEqual(service.get("/metrics", **headers)[0], status, headers)

    def test_a_token_guards_all_but_the_health_route(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print(TOKEN, file=file, flush=True)
            for flags, variables in [
                (["--token-file", file.name], {}),
                ([], {"PODFIT_TOKEN": TOKEN}),
            ]:
                with Service(*flags, environment=variables) as service:
                    self.assertEqual(service.get("/health", Host="podfit.example")[0], 200)
                    self.assertEqual(service.get("/metrics")[0], 401)
                    for given in ["", TOKEN[:-1], TOKEN * 2, TOKEN.upper()]:
                        reply = service.post("place", SMALL, f"Authorization: Bearer {given}\r\n")
                        self.assert_refused(reply, 401, "unauthorized")
                    reply = service.post("place", SMALL, f"Authorization: Bearer {TOKEN}\r\n")
                    self.assertEqual(reply[0], 200)

    def test_it_does_not_start_unsafely(self):
        with Service() as service:
            for flags, variables, cause in [
                # An address for documentation, which no machine has, so it could never be bound.
                (["--host", "192.0.2.1", "--port", "0"], {}, "give a token"),
                (["--port", "0"], {"PODFIT_TOKEN": ""}, "at least 16 characters"),
                (["--port", str(service.port)], {}, "cannot listen"),
            ]:
                ended = subprocess.run(
                    [PODFIT, "serve", *flags],
                    env=ENVIRONMENT | variables,
                    capture_output=True,
                    text=True,
                    timeout=PATIENCE,
                )
                self.assertEqual(ended.returncode, 2)
                self.assertIn(cause, ended.stderr)


if __name__ == "__main__":
    unittest.main()
