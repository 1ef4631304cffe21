"""debye-mpi under its launcher."""

import json
import signal
import unittest
from pathlib import Path

from programs import (
    MPIEXEC,
    InScratch,
    finish,
    main,
    ranks_of,
    said,
    send,
    start,
    wait_for,
    write_gas,
)

JOB = {"structure.file": "gas.xyz", "q.max": 8, "q.step": 0.1, "compute.method": "histogram"}
SAVED = {"checkpoint.file": "run.ckpt", "checkpoint.every": 0.001}
ENDLESS = JOB | {"compute.method": "reference", "q.step": 0.01}


@unittest.skipUnless(MPIEXEC, "debye-mpi was not built")
class Ranks(InScratch):
    def setUp(self):
        super().setUp()
        write_gas("gas.xyz", 8000)

    def start_endless(self, settings):
        job = start(ENDLESS | settings, 3)
        self.assertTrue(wait_for(job, lambda: "8000 atoms" in said()), said())
        return job

    def test_the_rows_are_those_of_the_plain_program(self):
        wanted = self.rows_of(JOB)
        for ranks in 1, 3:
            self.assertEqual(self.rows_of(JOB | {"output.report": "report.json"}, ranks), wanted)
            self.assertEqual(json.loads(Path("report.json").read_text())["ranks"], ranks)
            self.assertEqual(said().count("wrote out.dat"), 1)

    def test_small_frames_are_shared(self):
        write_gas("gas.xyz", 200, frames=150)
        each = JOB | {"output.frames": "each"}
        self.assertEqual(self.rows_of(each, 2), self.rows_of(each))

    def test_bad_input_gives_one_message_and_exit_2(self):
        self.assert_ends(start(JOB | {"structure.file": "missing.xyz"}, 3), 2)
        self.assertEqual(said().count("missing.xyz"), 1)

    def test_a_signal_to_one_rank_saves_the_work_and_exits_75(self):
        job = self.start_endless({"checkpoint.file": "run.ckpt"})
        send(ranks_of(job)[-1:], signal.SIGTERM)
        self.assert_ends(job, 75, "saved in run.ckpt")

    def test_a_signal_to_the_launcher_saves_the_work_and_exits_75(self):
        job = self.start_endless({"checkpoint.file": "run.ckpt"})
        job.send_signal(signal.SIGUSR1)
        self.assertEqual(finish(job), 75, said())
        self.assertTrue(Path("run.ckpt").exists())

    def test_a_killed_rank_ends_the_job(self):
        job = self.start_endless(SAVED)
        send(ranks_of(job)[-1:], signal.SIGKILL)
        self.assertNotEqual(finish(job), 0)
        self.assertFalse(Path("out.dat").exists())

    def test_the_launcher_of_another_mpi_is_refused(self):
        job = start(JOB, 1, environment={"MV2_COMM_WORLD_SIZE": "2"}, launched=False)
        self.assert_ends(job, 2, "does not belong to this MPI")


if __name__ == "__main__":
    main()
