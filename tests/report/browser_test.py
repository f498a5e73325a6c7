"""Opens reports in a real browser, or exits with 77 if there is none. PODFIT names the program."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from browser import CHROMIUM, Browser

DATA = Path(__file__).resolve().parents[2] / "data"
ODD_NAMES = ["<b>", "</script>", "a;$(x)", "=1+1", "<!--<script>", "&amp;"]

# Moves the mouse over a canvas in steps, and returns each different tooltip as its lines.
SWEEP = """((id, step) => {
  const canvas = document.querySelector(`#${id} canvas`), box = canvas.getBoundingClientRect();
  const tooltip = document.getElementById("tooltip"), seen = new Set();
  for (let clientY = box.top; clientY < box.bottom; clientY += step) {
    for (let clientX = box.left; clientX < box.right; clientX += step) {
      canvas.dispatchEvent(new MouseEvent("mousemove", { clientX, clientY }));
      const lines = [...tooltip.children].map((line) => line.textContent);
      if (!tooltip.hidden) seen.add(JSON.stringify(lines));
    }
  }
  return [...seen].map((lines) => JSON.parse(lines));
})"""

USE_EVERY_CONTROL = """
  for (const control of document.querySelectorAll("button, input")) control.click();
  for (const select of document.querySelectorAll("select")) {
    select.selectedIndex = select.length - 1;
    select.dispatchEvent(new Event("change"));
  }"""

PICTURE = "document.querySelector('#map canvas').toDataURL()"


class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.page = cls.folder / "report.html"
        cls.browser = Browser(cls.folder / "profile")
        cls.addClassCleanup(cls.browser.close)

    def show(self, cluster, job, verb="place", **window):
        """Places a job, opens its report and returns the result. An input is a path or a dict."""
        command = [os.environ["PODFIT"], verb, "--effort", "fast", "--format", "json"]
        for option, given in {"cluster": cluster, "job": job}.items():
            path = self.folder / f"{option}.json"
            path.write_text(given.read_text() if isinstance(given, Path) else json.dumps(given))
            command += [f"--{option}", path]
        result = json.loads(subprocess.check_output([*command, "--report", self.page]))
        self.browser.open(self.page, **window)
        return result

    def text(self, selector):
        return self.browser.evaluate(f"document.querySelector('{selector}').innerText")

    def tooltips(self, canvas, step):
        return self.browser.evaluate(f"{SWEEP}('{canvas}', {step})")

    def tearDown(self):
        self.browser.evaluate(USE_EVERY_CONTROL)
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])

    def test_circuits_are_drawn_in_place_of_the_timeline(self):
        cluster = {
            "devices_per_node": 1,
            "optical": {"ports": 2, "port_rate": 50, "reconfigure_ms": 1},
            "pods": [{"name": name, "nodes": f"n{at}"} for at, name in enumerate(ODD_NAMES)],
        }
        ring = {"name": "dp", "pattern": "ring", "size": 6, "stride": 1, "bytes": 45 * 10**9}
        result = self.show(cluster, {"ranks": 6, "traffic": [ring]}, "circuits")
        self.assertIn(
            f"Simulated: {result['iteration_seconds']:.2f} s", self.text("#circuits-note")
        )
        self.assertEqual(self.text("#slots").strip(), "6 circuits")
        self.assertTrue(self.browser.evaluate("byId('timeline-section').hidden"))

    def test_a_model_shows_its_costs_stages_and_replicas(self):
        result = self.show(DATA / "clusters/half-occupied.json", DATA / "jobs/deepseek-v3.json")
        for key in ("cost", "best_fit_cost", "lower_bound"):
            self.assertIn(f"{result[key]:,}", self.text("#costs"))
        self.assertEqual(self.text("#colourings").splitlines()[:2], ["Pipeline stage", "Replica"])
        by_stage = self.browser.evaluate(PICTURE)
        self.browser.evaluate("document.querySelectorAll('#colourings button')[1].click()")
        self.assertTrue(self.browser.evaluate(PICTURE) != by_stage)

    def test_the_timeline_names_a_transfer_and_its_link_by_mouse_and_by_keyboard(self):
        flows = {"far": [[0, 1, 45 * 10**9]], "back": [[1, 0, 9 * 10**9]]}
        self.show(
            {"devices_per_node": 1, "pods": [{"name": "a", "nodes": "n[0-1]"}]},
            {"ranks": 2, "traffic": [{"name": k, "edges": v} for k, v in flows.items()]},
        )
        tips = self.tooltips("timeline", 12)
        far = next(lines for lines in tips if lines[0] == "far")
        self.assertEqual(far[1], "1.00 s, 1.00 s exposed")
        self.assertRegex(far[2], "^Waits for the NICs of n[01], sending$")
        self.assertRegex(self.text("#waits"), r"NICs of n[01], sending\s+1.00 s\s+83.3%")
        self.assertRegex(self.text("#figures"), r"Iteration\s+1.20 s")
        self.browser.evaluate("document.querySelector('#timeline canvas').focus()")
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowRight")
        self.assertEqual(self.text("#tooltip").splitlines()[:2], ["back", "200 ms, 200 ms exposed"])

    def test_128_stages_fit_a_small_file_that_says_what_it_leaves_out(self):
        pods = [{"name": f"p{i}", "nodes": f"p{i}n[1-16]"} for i in range(8)]
        job = {"model": "Llama-3.1-405B", "ranks": 1024, "global_batch": 8192, "seq_len": 4096}
        job["parallel"] = {"tp": 4, "pp": 128}
        job["layers_per_chunk"] = [0, *[1] * 126, 0]
        self.show({"devices_per_node": 8, "pods": pods}, job)
        self.assertLess(self.page.stat().st_size, 500_000)
        note = self.text("#timeline-note")
        self.assertRegex(note, r"Only [\d,]+ micro-batches are drawn.* of 128 stages are drawn")
        self.assertEqual(self.text("#timeline-colours").splitlines()[:2], ["Forward", "Backward"])

    def test_each_task_is_on_its_node_in_a_narrow_dark_window(self):
        names = "n[8-11],r[098-101]-ib,x99y,x100y,last"
        pods = [{"name": "a", "nodes": names, "busy": "n9", "free_devices": {"n10": 5}}]
        result = self.show(
            {"devices_per_node": 8, "pods": pods},
            {"ranks": 77, "traffic": [{"name": "x", "edges": [[0, 76, 1]]}]},
            width=360,
            scheme="dark",
        )
        tips = {lines[0]: lines[1:] for lines in self.tooltips("map", 16)}
        for task, node in enumerate(result["nodes"]):
            self.assertIn(f"Task: {task}", tips[node])
        self.assertIn("Devices: 8 other tenants", tips["n9"])
        self.assertIn("Devices: 5 this job, 3 other tenants", tips["n10"])
        self.assertIn("No traffic crosses", self.text("#matrix-note"))
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 360)

    def test_odd_names_stay_text(self):
        pods = [{"name": name, "parents": [name], "nodes": name} for name in ODD_NAMES]
        ring = {"pattern": "ring", "size": len(pods), "stride": 1, "bytes": 1000}
        self.show(
            {
                "devices_per_node": 1,
                "tiers": [{"name": "pod", "cost": 1}, {"name": "<b>", "cost": 2}],
                "pods": pods,
            },
            {"ranks": len(pods), "traffic": [{"name": name, **ring} for name in ODD_NAMES]},
        )
        nodes = [lines[:2] for lines in self.tooltips("map", 24)]
        links = [line for lines in self.tooltips("matrix", 40) for line in lines]
        for name in ODD_NAMES:
            self.assertIn([name, f"Pod {name} in {name}"], nodes)
            self.assertIn(f"{name}: 1.00 kB", links)
            for part in ("#kinds", "#heaviest", "#colourings", "#link-kind", "#time-kinds"):
                self.assertIn(name, self.text(part))
        self.assertIn("<b>/<b>", self.text("#uplinks"))
        self.assertIn(self.text("#waits td"), [f"uplink of {n}/{n}, sending" for n in ODD_NAMES])
        self.assertEqual({lines[0] for lines in self.tooltips("timeline", 22)}, set(ODD_NAMES))
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('b, script').length"), 2)

    def test_16000_nodes_fit_one_view_and_a_small_file(self):
        pods = [
            {"name": f"rack{i}", "parents": [f"spine{i // 50}"], "nodes": f"r{i}n[01-16]"}
            for i in range(1000)
        ]
        tiers = [{"name": "rack", "cost": 1}, {"name": "spine", "cost": 2}]
        traffic = [
            {"name": "ep", "pattern": "all-to-all", "size": 64, "stride": 1, "bytes": 10**9},
            {"name": "pp", "pattern": "chain", "size": 16, "stride": 4096, "bytes": 10**8},
        ]
        self.show(
            {"devices_per_node": 8, "tiers": tiers, "pods": pods},
            {"ranks": 65536, "traffic": traffic},
        )
        self.assertLess(self.page.stat().st_size, 400_000)
        self.assertIn("of 16,000", self.text("#figures"))
        self.assertLessEqual(self.browser.evaluate("byId('map').scrollHeight"), 900)
        self.assertIn("A row sums", self.text("#matrix-note"))
        self.browser.evaluate("""{
          const canvas = document.querySelector("#matrix canvas");
          const { right, bottom } = canvas.getBoundingClientRect();
          const corner = { clientX: right - 9, clientY: bottom - 9 };
          canvas.dispatchEvent(new MouseEvent("click", corner));
        }""")
        self.assertNotIn("A row sums", self.text("#matrix-note"))


if __name__ == "__main__":
    if CHROMIUM is None:
        print("Skipped: neither chromium nor google-chrome is on the PATH.")
        sys.exit(77)
    unittest.main()
