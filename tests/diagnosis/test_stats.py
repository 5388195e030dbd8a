"""WEFT_STATS gives the numbers that follow from what profiled.c does."""
import re

from common import BUILD, MPIEXEC, Case, run

PROFILED = BUILD / "tests/diagnosis/diagnosis_profiled"
RULES = {"WEFT_COLL_ALLREDUCE": "recursive:radix=2", "WEFT_COLL_BCAST": "flat"}
MESSAGES = 8 + 1000 + 2**20


class Stats(Case):
    def profile(self, *command, **settings):
        result = run(MPIEXEC, *command, env={**RULES, **settings})
        self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)
        rows = (re.split(r"  +", line.removeprefix("weft:").strip()) for line in result.stderr.splitlines())
        return {name: cells for name, *cells in rows}

    def test_calls_bytes_and_time(self):
        rows = self.profile("-n", 4, PROFILED, WEFT_STATS="1")
        for name, calls, size in [("MPI_Send", 4, MESSAGES), ("MPI_Recv", 4, MESSAGES), ("MPI_Wait", 20, 0),
                                  ("MPI_Allreduce", 40, 40 * 8), ("MPI_Start", 20, 20 * 4096)]:
            self.assertEqual(rows[name][:2], [str(calls), str(size)], name)
        self.assertGreaterEqual(float(rows["MPI_Sendrecv"][3]), 0.1)
        self.assertEqual([rows[name][0] for name in ("allreduce recursive", "bcast flat")], ["40", "20"])
        self.assertEqual([cells[0] for name, cells in rows.items() if name.startswith("barrier ")], ["4"])
        self.assertEqual(rows["schedules"], ["36", "12"])
        # Two rounds of recursive doubling, and a broadcast to three ranks.
        self.assertEqual(rows["shm"][1], str(MESSAGES + 40 * 2 * 4 + 5 * 3 * 4096))

    def test_the_network_is_counted_apart(self):
        rows = self.profile("-n", 2, "env", f"LD_LIBRARY_PATH={BUILD}/tests/transport/hostile/lib", PROFILED,
                            WEFT_STATS="1", WEFT_TRANSPORTS="verbs")
        self.assertNotIn("shm", rows)
        self.assertIn([str(5 + 20 + 5), str(MESSAGES + 20 * 4 + 5 * 4096)], rows.values())

    def test_rank_0_decides(self):
        self.assertEqual(self.profile("-n", 2, PROFILED), {})
        rows = self.profile("-n", 1, "env", "WEFT_STATS=1", PROFILED, ":", "-n", 1, PROFILED)
        self.assertEqual(rows["MPI_Allreduce"][0], "20")
        rows = self.profile("-n", 1, PROFILED, ":", "-n", 1, "env", "WEFT_STATS=1", PROFILED)
        self.assertNotIn("MPI_Allreduce", rows)
