"""What CI runs: each thing that only a real API server can confirm, once."""

import base64
import json
import random
import threading

from control_plane import MANIFESTS, wait_for
from scene import JOBS, REQUIRED, Scene


class Kills(Scene):
    def kill_at(self, step: int) -> None:
        """Runs a controller until that step: each write has one before it and one after."""
        relay, config = self.relay()
        steps, lock, killed = iter(range(step)), threading.Lock(), threading.Event()

        def at_step() -> bool:
            with lock:
                if next(steps, None) is None:
                    process.kill()
                    killed.set()
            return not killed.is_set()

        relay.at_step = at_step
        process = self.controller(config=config)
        self.assertTrue(killed.wait(40), f"there was no step {step}")
        self.kill_controllers()
        relay.cut_watches()

    def survive_a_kill(self, seed: int) -> bool:
        """Two Jobs fit and a third does not. Returns whether the kill left a gang half released."""
        draw = random.Random(seed)
        sizes = {"a": draw.randint(3, 6), "b": draw.randint(3, 6), "c": 11}
        self.add_job("a", sizes["a"], draw.choice([4, 8]))
        self.add_job("b", sizes["b"])
        self.add_job("c", sizes["c"])
        # A record and an event for each that fits, a patch for each pod, and the third's event.
        self.kill_at(draw.randrange(2 * (sizes["a"] + sizes["b"] + 5)))
        self.assert_no_device_is_given_twice()
        before = {name: (self.recorded(name), self.pins(name)) for name in "ab"}

        self.controller(f"--seed={seed + 1}")
        for name, (recorded, _) in before.items():
            nodes = self.bound(name, sizes[name])
            self.assertEqual(nodes, recorded or nodes)
            self.assertEqual(len(self.events(name, "Placed")), 1)
        self.await_event("c", "Waiting")
        self.assertEqual(set(self.pins("c")), {""})
        self.assert_no_device_is_given_twice()
        self.clear()
        return any(any(pins) and not all(pins) for _, pins in before.values())


class Short(Kills):
    def test_the_example_runs_under_the_shipped_rights(self) -> None:
        self.controller()
        self.plane.kubectl("apply", "-f", MANIFESTS / "example-job.yaml")
        self.assertEqual(len(set(self.bound("mixtral", 8))), 8)
        self.add_job("second", 6)
        self.assertIn("no room now for 6 pods", self.await_event("second", "Waiting"))
        self.plane.call("PATCH", f"{JOBS}/mixtral", {"spec": {"suspend": True}})
        wait_for("the record to go", lambda: not self.recorded("mixtral"))
        self.controllers[0].terminate()
        self.assertEqual(self.controllers[0].wait(10), 0)
        self.assertNotIn("warning", self.log.read_text())

    def test_every_affinity_term_is_narrowed_by_a_client_with_a_certificate(self) -> None:
        key = base64.b64encode((self.plane.folder / "client.key").read_bytes()).decode()
        user = {"client-certificate": "client.crt", "client-key-data": key}
        self.controller(config=self.plane.kubeconfig("certified", user))
        high = [
            {"key": "number", "operator": "Gt", "values": ["9"]},
            {"key": "x", "operator": "DoesNotExist"},
        ]
        named = [{"key": "metadata.name", "operator": "In", "values": ["n2"]}]
        terms = [{"matchExpressions": high}, {"matchFields": named}, {}]
        self.add_job(
            "picky", 6, 4, affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}
        )
        self.assertCountEqual(self.bound("picky", 6), ["n2", "n10", "n11"] * 2)

    def test_a_wrong_authority_or_token_is_a_bad_configuration(self) -> None:
        wrong = self.plane.kubeconfig("wrong", self.plane.account, authority="client.crt")
        stranger = self.plane.kubeconfig("stranger", {"token": "unknown"})
        for config, cause in ((wrong, "certificate"), (stranger, "Unauthorized")):
            self.assertEqual(self.controller(config=config).wait(20), 2)
            self.assertIn(cause, self.log.read_text())

    def test_no_error_shows_a_misplaced_secret(self) -> None:
        key = (self.plane.folder / "client.key").read_text()
        pasted = self.plane.kubeconfig("pasted", {"client-key": key})
        in_url = self.plane.kubeconfig("in-url", self.plane.account)
        in_url.write_text(in_url.read_text().replace("https://", "https://me:hidden@"))
        for config in (pasted, in_url):
            self.assertEqual(self.controller(config=config).wait(20), 2)
        self.assertEqual(self.controller_under("env", "KUBECONFIG=token: hidden").wait(20), 2)
        for secret in ("hidden", key.splitlines()[1]):
            self.assertNotIn(secret, self.log.read_text())

    def test_kubeconfig_may_list_missing_and_empty_files(self) -> None:
        (self.plane.folder / "empty").touch()
        config = self.plane.kubeconfig("listed", self.plane.account)
        self.controller_under("env", f"KUBECONFIG=missing:empty:{config}")
        self.add_job("a", 2)
        self.bound("a", 2)

    def test_bad_annotations_harm_no_other_job(self) -> None:
        (self.plane.folder / "config.json").write_text("{}")
        model = {"model": "./config.json", "ranks": 8, "global_batch": 8, "seq_len": 64}
        self.add_job("a-file", 1, notes={"podfit.io/job": json.dumps(model)})
        self.add_job("b-huge", 1, notes={"podfit.io/job": '{"ranks": 16777216, "traffic": []}'})
        self.add_job("c-endless", 6, notes={"podfit.io/options": '{"time_limit": 1e9}'})
        ring = {"name": "\udc00", "pattern": "ring", "size": 8, "stride": 1, "bytes": 1}
        odd = json.dumps({"ranks": 8, "traffic": [ring]})
        self.add_job("c-no-unicode", 1, notes={"podfit.io/job": odd})
        self.add_job(
            "c-odd-key", 1, notes={"podfit.io/options": '{"\\udc00\\u0000": 1}', "x": "\0"}
        )
        self.add_job("d-good", 4)
        self.controller("--search-time=0.5", "--backfill-time=0")
        self.bound("c-endless", 6)
        self.bound("d-good", 4)
        self.assertIn("preset", self.await_event("a-file", "InvalidJob"))
        self.assertIn("2,097,152 tasks", self.await_event("b-huge", "InvalidJob"))

    def test_a_killed_controller_is_made_good(self) -> None:
        self.survive_a_kill(0)
