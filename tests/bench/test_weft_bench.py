"""weft-bench's sizes, tables, checks and refusals. No test looks at how long anything took."""
import csv
import os
import struct
import subprocess
import tempfile
import unittest

BINARIES = os.environ["BINARIES"]
COLLECTIVES = """barrier bcast gather scatter allgather allgatherv alltoall alltoallv alltoallw reduce
                 allreduce reduce_scatter scan""".split()
NAMES = [form.format(name) for name in COLLECTIVES for form in ("{}", "i{}", "{}_persistent")]
PAIRS = ["latency", "bw", "bibw", "rate", "cold_receive"]


def bench(*arguments, ranks=2, preload=""):
    command = [f"{BINARIES}/mpiexec", "-n", str(ranks), "env", f"LD_PRELOAD={preload}",
               f"{BINARIES}/weft-bench", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


class WeftBench(unittest.TestCase):
    def records(self, *arguments, ranks=2):
        result = bench("--csv", *arguments, ranks=ranks)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return list(csv.DictReader(result.stdout.splitlines()))

    def sizes(self, *arguments):
        return [int(record["bytes"]) for record in self.records("-i", "1", *arguments)]

    def test_every_benchmark_finds_its_data_right(self):
        for ranks, method in (1, []), (2, ["--alloc-mem"]), (2, []), (3, []), (3, ["--osu"]):
            names = NAMES + (PAIRS if ranks > 1 else [])
            with self.subTest(ranks=ranks, method=method):
                records = self.records("-i", "3", "--sizes", "0,3,100,70001", *method, *names, ranks=ranks)
                expected = [name for name in names for _ in range(1 if "barrier" in name else 4)]
                self.assertEqual([record["name"] for record in records], expected)

    def test_the_other_parts_of_mpi_find_their_data_right(self):
        sized = """many_iallreduces deep_queue threads column structs faces put_fence put_get accumulate
                   put_fence_created put_get_created strided_file""".split()
        sizeless = ["fetch_add", "fetch_add_created", "comm_dup", "comm_split"]
        for ranks, memory in (1, []), (2, ["--alloc-mem"]), (3, []):
            with self.subTest(ranks=ranks):
                records = self.records("-i", "1", "--sizes", "0,100,7001", *memory, *sized, *sizeless,
                                       ranks=ranks)
                expected = [name for name in sized for _ in range(3)] + sizeless
                self.assertEqual([record["name"] for record in records], expected)

    def test_the_acceptance_run_gives_a_verdict(self):
        result = bench("-i", "1", "--sizes", "8,40000", "acceptance", ranks=3)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        for name in "links", "stream", "flood", "remap", "wake", "put_get_created", "progress_sleeping":
            self.assertIn(f"\n# {name}\n", result.stdout)
        self.assertIn("no network is tested", result.stdout)
        self.assertIn("acceptance: all data was right", result.stdout.splitlines()[-1])

    def test_the_acceptance_run_names_a_slow_rank_and_refuses_wrong_data(self):
        result = bench("-i", "1", "--sizes", "88", "acceptance", ranks=3, preload=os.environ["FAULTY_MPI"])
        self.assertRegex(result.stdout, r"# slow: rank 2 \(.+\) takes")
        self.assertIn("stream of 88 bytes: wrong data at byte 80 ", result.stderr)
        self.assertNotIn("all data was right", result.stdout)
        self.assertNotEqual(result.returncode, 0)

    def test_roots_take_turns_among_more_ranks_than_there_are_roots(self):
        records = self.records("-i", "9", "--sizes", "24", "bcast_persistent", "gather", ranks=11)
        self.assertEqual([record["name"] for record in records], ["bcast_persistent", "gather"])

    def test_progress_is_two_measurements_of_4_mib(self):
        records = self.records("-i", "1", "-x", "0", "progress")
        self.assertEqual([(record["name"], record["bytes"]) for record in records],
                         [("progress_computing", "4194304"), ("progress_sleeping", "4194304")])

    def test_sizes_follow_the_flags(self):
        self.assertEqual(self.sizes("-m", "0:4", "bcast"), [0, 1, 2, 4])
        self.assertEqual(self.sizes("-m", "32", "bcast"), [8, 16, 32])
        self.assertEqual(self.sizes("-m", ":2", "bcast"), [2])
        self.assertEqual(self.sizes("-m", "1k:2K", "bcast"), [1024, 2048])
        self.assertEqual(self.sizes("-m", "16:128", "--odd", "bcast"), [24, 56, 104])
        self.assertEqual(self.sizes("-m", "1:16", "allreduce"), [8, 16])
        self.assertEqual(self.sizes("-m", "4K:32K", "deep_queue"), [4096, 8192])

    def test_cases_run_by_their_numbers_in_the_list(self):
        arguments = "-i", "1", "--sizes", "3,100", "barrier", "allreduce"
        self.assertEqual(bench("--list", *arguments).stdout, "barrier,0\nallreduce,8\nallreduce,104\n")
        with tempfile.NamedTemporaryFile() as turns:  # where each rank reads every number
            turns.write(struct.pack("3i", 2, 0, 2))
            turns.flush()
            lines = bench("--csv", "--turns", turns.name, *arguments).stdout.splitlines()
        self.assertEqual(lines[1::2], ["# ready"] * 4)
        self.assertEqual([line.split(",")[2] for line in lines[2::2]], ["104", "0", "104"])

    def test_overlap_follows_from_the_other_columns(self):
        row = bench("--sizes", "1M", "--time", "1", "iallreduce").stdout.splitlines()[-1]
        size, overall, compute, pure, overlap = map(float, row.split())
        self.assertEqual(size, 1 << 20)
        self.assertAlmostEqual(overlap, max(0, 100 - 100 * (overall - compute) / pure), delta=0.1)
        self.assertEqual(self.records("-i", "1", "--no-overlap", "ibarrier")[0]["overlap_percent"], "")

    def test_wrong_data_ends_the_run(self):
        for name, byte in ("bcast", 0), ("allgather", 99), ("alltoall", 0):
            with self.subTest(name):
                result = bench("-i", "20", "--sizes", "100", name, preload=os.environ["FAULTY_MPI"])
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(f"{name} of 100 bytes: wrong data at byte {byte} ", result.stderr)

    def test_bad_arguments_are_refused_once_and_by_name(self):
        for arguments, named in [("", "name a benchmark"), ("alreduce", "'alreduce'"),
                                 ("-m 8:x bw", "'8:x'"), ("-m 64:8 bw", "64 is more than 8"),
                                 ("-m 4G bw", "'4G'"), ("-i 0 bw", "'0'"), ("--sizes 8,,9 bw", "'8,,9'"),
                                 ("bw -x", "-x needs a value"), ("--cvs bw", "--cvs"), ("-q bw", "-q")]:
            with self.subTest(arguments):
                result = bench(*arguments.split())
                self.assertEqual((result.returncode, result.stdout, result.stderr.count(named)), (2, "", 1))
        self.assertIn("latency needs at least 2 ranks", bench("latency", ranks=1).stderr)


unittest.main()
