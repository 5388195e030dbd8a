"""`weft status` and WEFT_HANG_REPORT, on jobs that really hang."""
import os
import re
import shutil
import signal
import socket
from pathlib import Path

from common import BUILD, HOST, MPIEXEC, PATIENCE, run
from stuck import RING, WEFT, StuckCase, plain

NOBODY = 65534


def control_socket(pid):
    """The address of that rank's own."""
    own = {os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}
    for line in Path("/proc/net/unix").read_text(errors="replace").splitlines():
        if "@weft-control" in line and f"socket:[{line.split()[6]}]" in own:
            return "\0" + line.partition("@")[2]


def ask(address, packet):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        connection.connect(address)
        try:
            connection.send(packet)
            return connection.recv(8192)
        except (BrokenPipeError, ConnectionResetError):
            return b""


class Status(StuckCase):
    def test_a_ring_is_folded_and_its_cycle_shown_from_any_process(self):
        jobs = [self.hang(how, 4) for how in ("ring", "ring threads")]
        for job in jobs:
            text = self.assert_comes_to_show(job.pid, RING)
            self.assertRegex(text, rf"^ranks 0-3 \({re.escape(HOST)}\): waiting in MPI_Recv, [1-9][-\d]* s\n")
            self.assert_comes_to_show(job.pids[2], RING)
        self.assert_fails(run(WEFT, "status", os.getpid()), 1, "more than one job")

    def test_the_rank_that_has_not_joined_is_named_though_it_computes(self):
        for job in [self.hang("absent", 2, settings=more) for more in ([], ["WEFT_BACKGROUND_PROGRESS=off"])]:
            self.assert_comes_to_show(job.pid, [
                "rank 0: waiting in MPI_Allreduce",
                '    for allreduce #1, which needs rank 1, 4 bytes, on "halo"',
                "rank 1: outside MPI",
                'Missing from allreduce #1 on "halo": rank 1.'])

    def test_the_rank_that_a_fence_waits_for_is_named(self):
        self.assert_comes_to_show(self.hang("fence", 2).pid, [
            "rank 0: waiting in MPI_Win_fence",
            "    for barrier #4, which needs rank 1, on a window, a file or a freed communicator",
            "rank 1: waiting in MPI_Recv",
            '    for a receive from rank 0, tag 3, 4 bytes, on "halo"',
            "Missing from barrier #4 on a window, a file or a freed communicator: rank 1.",
            "Deadlock: rank 0 waits for rank 1, which waits for rank 0."])

    def test_asking_does_not_change_how_a_sum_is_rounded(self):
        """Ranks that share a core meet for it, and a question ends their meeting."""
        cue = self.scratch / "cue"
        job = self.start("taskset", "-c", min(os.sched_getaffinity(0)), MPIEXEC, "-n", 3,
                         BUILD / "tests/diagnosis/diagnosis_rounding", cue,
                         env={"WEFT_BACKGROUND_PROGRESS": "off"})
        self.assertEqual([job.stdout.readline() for _ in range(3)], ["started\n"] * 3)
        self.assert_comes_to_show(job.pid, ["ranks 0-2: outside MPI"])
        cue.touch()
        self.assertEqual((job.communicate(timeout=PATIENCE), job.returncode), (("ok\n", ""), 0))

    def test_a_rank_in_finalize_is_part_of_a_cycle(self):
        self.assert_comes_to_show(self.hang("unsent", 2, name="").pid, [
            "rank 0: waiting in MPI_Finalize",
            "    for the end of the job, which needs rank 1",
            "rank 1: waiting in MPI_Recv",
            "    for a receive from rank 0, tag 3, 4 bytes, on an unnamed communicator of size 2",
            "Missing from the end of the job: rank 1.",
            "Deadlock: rank 0 waits for rank 1, which waits for rank 0."])

    def test_each_way_of_waiting_is_described_and_a_name_stays_text(self):
        job = self.hang("many", 4, name="a\nb\x1b[2J%n", settings=["WEFT_COLL_BCAST=flat"])
        self.assert_comes_to_show(job.pid, [
            "rank 0: waiting in MPI_Probe",
            '    for a probe for any rank, any tag, on "a?b?[2J%n"',
            "rank 1: waiting in MPI_Send",
            '    for a send to rank 2, tag 5, 1048576 bytes, on "MPI_COMM_WORLD"',
            "rank 2: waiting in MPI_Waitany",
            '    has bcast #1 with root 3, which needs rank 3, 8 bytes, on "a?b?[2J%n"',
            '    has a receive from rank 1, tag 6, 4 bytes, on "a?b?[2J%n"',
            "rank 3: outside MPI",
            '    has a receive from rank 1, tag 6, 4 bytes, on "a?b?[2J%n"'])

    def test_a_rank_that_never_waits_answers(self):
        result = run(WEFT, "status", self.hang("busy", 1).pid)
        self.assertRegex(result.stdout, r"^rank 0 \(.*\): (making MPI calls|outside MPI)\n$")

    def test_a_stopped_rank_is_named_and_goes_on(self):
        job = self.hang("ring", 4)
        os.kill(job.pids[1], signal.SIGSTOP)
        self.wait_until(lambda: all(path.read_text().split()[2] == "T"
                                    for path in Path(f"/proc/{job.pids[1]}/task").glob("*/stat")))
        text = run(WEFT, "status", job.pid).stdout
        os.kill(job.pids[1], signal.SIGCONT)
        self.assertIn("rank 1: no answer", text)
        self.assertNotIn("Deadlock", text)
        self.assert_comes_to_show(job.pid, RING)

    def test_bad_targets_are_refused(self):
        for target, message in [*((text, "neither a process id") for text in ("", "12x", "-1", "1.")),
                                ("999999999", "there is no process"),
                                (self.start("sleep", 60).pid, "has no rank")]:
            self.assert_fails(run(WEFT, "status", target), 1, message)

    def test_malformed_requests_are_dropped(self):
        job = self.hang("ring", 4)
        address = control_socket(job.pids[0])
        too_long = b"status" + bytes(9000)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as silent:
            silent.connect(address)
            for packet in b"", b"\0", b"status", b"status\0", b"status\0x", b"other\0\0", too_long:
                self.assertEqual(ask(address, packet), b"", packet[:20])
        self.assertIn(HOST.encode(), ask(address, b"status\0\0"))
        self.assert_comes_to_show(job.pid, RING)

    def test_only_the_jobs_user_is_answered(self):
        if os.geteuid():
            self.skipTest("only root can become another user")
        job = self.hang("ring", 4)
        address = control_socket(job.pids[0])
        self.assertTrue(ask(address, b"status\0\0"))
        os.seteuid(NOBODY)
        try:
            answer = ask(address, b"status\0\0")
        finally:
            os.seteuid(0)
        self.assertEqual(answer, b"")
        os.chmod(copy := shutil.copy(WEFT, self.scratch), 0o755)
        with open(copy, "rb") as command:  # its folders are closed to that user
            result = run(f"/proc/self/fd/{command.fileno()}", "status", job.pid, user=NOBODY,
                         pass_fds=[command.fileno()])
        self.assert_fails(result, 1, "is another user's")

    def test_nothing_is_left_when_the_job_is_killed(self):
        job = self.hang("ring", 4)
        address = control_socket(job.pids[0])
        files = [os.readlink(path) for path in Path(f"/proc/{job.pids[0]}/fd").iterdir()]
        self.assertEqual([name for name in files if name.startswith(("/tmp/", "/dev/shm/"))], [])
        job.kill()
        self.assert_all_end(job.pids.values())
        self.wait_until(lambda: address[1:] not in Path("/proc/net/unix").read_text(errors="replace"))


class HangReport(StuckCase):
    def report_of(self, job, lines):
        self.assertRegex(job.stderr.readline(), r"^weft: rank \d .*has waited \d+ s, .* WEFT_HANG_REPORT")
        return plain("".join(job.stderr.readline().removeprefix("weft: ") for _ in range(lines)))

    def test_it_comes_unasked_on_any_transport(self):
        hostile = f"LD_LIBRARY_PATH={BUILD}/tests/transport/hostile/lib"
        networks = [[], ["WEFT_TRANSPORTS=verbs", hostile]]
        networks += [["WEFT_TRANSPORTS=ucx", "UCX_NET_DEVICES=lo"]] * (BUILD / "lib/weft/ucx.so").exists()
        for job in [self.hang("absent", 2, settings=["WEFT_HANG_REPORT=1500ms", *more]) for more in networks]:
            self.assertEqual(self.report_of(job, 4), [
                "rank 0: waiting in MPI_Allreduce",
                '    for allreduce #1, which needs rank 1, 4 bytes, on "halo"',
                "rank 1: outside MPI",
                'Missing from allreduce #1 on "halo": rank 1.'])

    def test_one_rank_speaks_for_all_once(self):
        job = self.hang("ring", 4, settings=["WEFT_HANG_REPORT=2s"])
        self.assertEqual(self.report_of(job, 2), RING[:2])
        self.wait_until(lambda: re.search(r"MPI_Recv, ([4-9]|\d\d)", run(WEFT, "status", job.pid).stdout))
        job.terminate()
        self.assertNotIn("WEFT_HANG_REPORT", job.stderr.read())
