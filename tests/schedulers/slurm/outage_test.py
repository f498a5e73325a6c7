"""Slurm's controller goes away, and comes back."""

from slurm_rig import SlurmTest, pairs


class Outage(SlurmTest):
    POD_SIZES = (2, 2)

    def test_a_waiting_job_is_kept_and_a_new_one_refused(self):
        tenant = self.occupy("n[01-03]")
        words = ["--job", self.write("job.json", pairs(2)), "--", self.write("job.sh", "#!/bin/sh")]
        waiting = self.submit("--follow", *words)
        self.assertIn("submitted", waiting.stderr.readline())
        self.controller.terminate()
        self.controller.wait()
        self.answers(self.submit(*words), 1, "Unable to contact slurm controller")
        self.assertIn("trying again", waiting.stderr.readline())
        self.daemon("slurmctld", "-D")
        self.slurm("scancel", tenant)
        [answer] = self.answers(waiting)
        self.assertEqual(answer["state"], "running")
