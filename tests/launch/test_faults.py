"""How a job under mpiexec ends when something goes wrong."""
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from common import AFTER_FAULT, AFTER_LAUNCHER, BUILD, HOST, MEMBER, MPIEXEC, PATIENCE, Case, is_alive, run


def is_killed(pid):
    """It will run no more, though a busy kernel may not yet have cleared it away."""
    try:
        pending = re.search(r"ShdPnd:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    except (FileNotFoundError, ProcessLookupError):
        return True
    return int(pending, 16) >> (signal.SIGKILL - 1) & 1 or not is_alive(pid)


class Ranks(Case):
    def fault(self, action, number, status, message):
        result = self.cause_fault(4, MPIEXEC, "-n", 4, MEMBER, action, number, 2)
        self.assert_fails(result, status, f"rank 2 ({HOST}){message}")
        self.assertFalse(any(map(is_alive, result.stdout.split())))

    def test_a_crash(self):
        self.fault("signal", 11, 139, " was killed by signal 11 (Segmentation fault)")

    def test_a_kill(self):
        self.fault("signal", 9, 137, " was killed by signal 9 (Killed)")

    def test_an_exit_without_finalize(self):
        self.fault("exit", 3, 3, " exited with status 3 without calling MPI_Finalize")
        self.fault("exit", 0, 1, " exited with status 0 without calling MPI_Finalize")

    def test_the_code_of_an_abort_is_the_status_and_never_wraps_to_success(self):
        for code, status in (42, 42), (0, 0), (256, 1), (-1, 255):
            self.fault("abort", code, status, f": giving up with {code}")

    def test_mpi_abort_and_a_kill_end_ranks_that_wait_inside_mpi(self):
        for killed, status, message in [(False, 42, ": MPI_Abort was called with code 42"),
                                        (True, 137, " was killed by signal 9")]:
            job = self.start(MPIEXEC, "-l", "-n", 3, BUILD / "tests/harsh_tenant", "abort",
                             stdin=subprocess.PIPE)
            pids = dict(job.stdout.readline().split() for _ in range(3))
            if killed:
                os.kill(int(pids["[0]"]), signal.SIGKILL)
            errors = job.communicate("\n", AFTER_FAULT)[1]
            self.assert_fails(subprocess.CompletedProcess([], job.returncode, "", errors), status,
                              f"rank 0 ({HOST}){message}")

    def test_a_rank_that_aborts_stays_until_the_others_have_been_told(self):
        """Or they could add complaints about it to its message."""
        cue, said = self.scratch / "cue", self.scratch / "said"
        os.mkfifo(cue)
        job = self.start(MPIEXEC, "-n", 2, "sh", "-c", 'exec "$0" abort <>"$1" 2>>"$2"',
                         BUILD / "tests/harsh_tenant", cue, said)
        pids = [int(job.stdout.readline()) for _ in range(2)]
        job.send_signal(signal.SIGSTOP)
        self.wait_until(lambda: ") T " in Path(f"/proc/{job.pid}/stat").read_text())
        cue.write_text("\n")
        self.wait_until(said.read_text)
        time.sleep(0.1)
        self.assertTrue(all(map(is_alive, pids)))
        job.send_signal(signal.SIGCONT)
        self.assertEqual(job.wait(AFTER_FAULT), 42)

    def test_a_rank_that_never_joins(self):
        result = run(MPIEXEC, MEMBER, ":", "true")
        self.assert_fails(result, 1, f"rank 1 ({HOST}) exited without calling MPI_Init")

    def test_a_failing_program_that_is_not_mpi(self):
        result = run(MPIEXEC, "sleep", 60, ":", "sh", "-c", "exit 7")
        self.assert_fails(result, 7, f"rank 1 ({HOST}) exited with status 7")

    def test_a_failure_after_finalize_lets_the_others_finish(self):
        result = run(MPIEXEC, "sh", "-c", '"$0" >/dev/null; exit 5', MEMBER, ":",
                     "sh", "-c", '"$0" >/dev/null; sleep 0.5; echo saved', MEMBER)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (5, "saved\n", ""))

    def test_a_rank_that_ignores_sigterm_is_killed(self):
        result = self.cause_fault(2, MPIEXEC, "-n", 2, "sh", "-c", 'trap "" TERM; exec "$0" exit 3 0', MEMBER)
        self.assert_fails(result, 3, "rank 0")

    def test_a_request_that_is_not_pmi(self):
        for line, message in ("cmd=dance", 'does not serve: "cmd=dance"'), ("x" * 5000, "of more than"):
            result = run(MPIEXEC, "-n", 1, "bash", "-c", 'echo "$0" >&"$PMI_FD"; sleep 60', line)
            self.assert_fails(result, 1, message)

    def test_the_time_limit(self):
        result = run(MPIEXEC, "-n", 2, MEMBER, "hang", env={"MPIEXEC_TIMEOUT": "1"})
        self.assert_fails(result, 124, "limit of 1 s")

    def test_the_time_limit_holds_while_nobody_reads_the_output(self):
        """A rank that is slow to start can be ended before it writes. It is then given longer."""
        for limit in 1, 4, 16:
            said = self.scratch / f"pid{limit}"
            job = self.start(MPIEXEC, "--timeout", limit, "-n", 1,
                             "sh", "-c", 'echo $$ >"$0"; exec yes', said)
            self.assertEqual(job.wait(PATIENCE), 124)
            if "y\n" in job.stdout.read():
                self.assert_all_end([int(said.read_text())])
                return
        self.fail("the rank never wrote")


class Signals(Case):
    def launch(self, *command):
        job = self.start(MPIEXEC, "-n", 2, *command, preexec_fn=self.reset_signals)
        return job, [int(job.stdout.readline()) for _ in range(2)]

    @staticmethod
    def reset_signals():
        for number in signal.SIGINT, signal.SIGHUP, signal.SIGTSTP:
            signal.signal(number, signal.SIG_DFL)

    def test_ranks_and_their_children_die_with_mpiexec(self):
        for command in [(MEMBER, "hang"), ("sh", "-c", "sleep 60 & echo $!; wait"),
                        ("setsid", MEMBER, "hang"), ("timeout", 60, MEMBER, "hang")]:
            with self.subTest(command):
                job, pids = self.launch(*command)
                job.kill()
                job.wait(PATIENCE)
                self.wait_until(lambda: all(map(is_killed, pids)), AFTER_LAUNCHER)
                self.assert_all_end(pids)

    def test_signals_that_end_the_job(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            job, pids = self.launch(MEMBER, "hang")
            job.send_signal(number)
            self.assertEqual(job.wait(PATIENCE), 128 + number)
            self.assertRegex(job.stderr.read(), rf"\Aweft: the job was ended by signal {number:d} .*\n\Z")
            self.assert_all_end(pids)

    def test_ranks_can_catch_what_is_passed_on(self):
        for name, status in ("USR1", 0), ("TERM", 143):
            job, _ = self.launch("sh", "-c", f"trap 'echo caught; exit 0' {name}; echo $$; "
                                             "while :; do sleep 0.05; done 2>/dev/null")
            job.send_signal(getattr(signal, "SIG" + name))
            self.assertEqual(job.communicate(timeout=PATIENCE)[0], "caught\n" * 2)
            self.assertEqual(job.returncode, status)

    def test_ranks_stop_and_go_on_with_mpiexec(self):
        job, pids = self.launch(MEMBER, "hang")

        def stopped():
            return [") T " in Path(f"/proc/{pid}/stat").read_text() for pid in [job.pid, *pids]]

        job.send_signal(signal.SIGTSTP)
        self.wait_until(lambda: all(stopped()))
        os.kill(job.pid, signal.SIGCONT)
        self.wait_until(lambda: not any(stopped()))
