"""Standard input and output through mpiexec."""
import ctypes
import os
import pty
import select
import subprocess
import sys
import time

from common import MPIEXEC, PATIENCE, Case, run

PYTHON = sys.executable, "-Sc"


class Streams(Case):
    def test_only_rank_0_reads_the_input(self):
        self.assert_prints(run(MPIEXEC, "-l", "-n", 3, "cat", input="a\nb"), ["[0] a", "[0] b"])

    def test_output_and_errors_stay_apart(self):
        result = run(MPIEXEC, "--tag-output", "-n", 1, "sh", "-c", "echo out; echo error >&2")
        self.assertEqual((result.stdout, result.stderr), ("[0] out\n", "[0] error\n"))

    def test_no_output_is_lost_while_another_process_shares_the_pipes(self):
        """As a rank does until its exec has closed them."""
        pidfd_getfd = 438
        script = 'if [ $PMI_RANK = 0 ]; then echo ready; read -r _; else sleep 1; echo late; fi'
        job = self.start(MPIEXEC, "-n", 2, "sh", "-c", script, stdin=subprocess.PIPE)
        self.assertEqual(job.stdout.readline(), "ready\n")
        launcher = os.pidfd_open(job.pid)
        self.addCleanup(os.close, launcher)
        for number in map(int, os.listdir(f"/proc/{job.pid}/fd")):
            if number > 2 and os.readlink(f"/proc/{job.pid}/fd/{number}").startswith("pipe:"):
                copy = ctypes.CDLL(None).syscall(pidfd_getfd, launcher, number, 0)
                if copy < 0:
                    self.skipTest("this system lets no process copy another's descriptors")
                self.addCleanup(os.close, copy)
        job.stdin.write("\n")
        job.stdin.flush()
        self.assertEqual((job.stdout.read(), job.wait(PATIENCE), job.stderr.read()), ("late\n", 0, ""))

    def test_lines_written_in_pieces_stay_whole(self):
        program = ("import os\nfor length in [3, 700, 40000] * 20:\n"
                   "    for piece in range(5): os.write(1, os.environ['PMI_RANK'].encode() * length)\n"
                   "    os.write(1, b'\\n')")
        expected = [str(rank) * 5 * length for rank in range(4) for length in [3, 700, 40000] * 20]
        lines = run(MPIEXEC, "-n", 4, *PYTHON, program).stdout.splitlines()
        self.assertTrue(sorted(lines) == sorted(expected))

    def test_a_line_stays_whole_however_long_its_end_takes(self):
        result = run(MPIEXEC, "-n", 2, "sh", "-c", "printf 'begun '; sleep 1.3; echo ended")
        self.assert_prints(result, ["begun ended"] * 2)

    def test_a_prompt_comes_through_a_pipe(self):
        job = self.start(MPIEXEC, "--timeout", PATIENCE, "-n", 1, "sh", "-c", 'printf "? "; cat', ":", "true",
                         stdin=subprocess.PIPE)
        self.assertEqual(job.stdout.read(2), "? ")
        self.assertEqual((job.communicate("yes\n")[0], job.returncode), ("yes\n", 0))

    def test_bytes_pass_unchanged(self):
        data = bytes(range(256)) * 4000 + b"x" * 3_000_000
        self.assertTrue(run(MPIEXEC, "-n", 2, "cat", input=data, text=False).stdout == data)

    def test_a_closed_pipe_ends_the_job_quietly(self):
        job = self.start(MPIEXEC, "-n", 3, "yes")
        self.assertEqual(job.stdout.readline(), "y\n")
        job.stdout.close()
        self.assertEqual((job.wait(PATIENCE), job.stderr.read()), (141, ""))

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assert_fails(run(MPIEXEC, "-n", 2, "echo", stdout=full), 1, "No space left on device")

    def test_a_non_blocking_output_loses_nothing(self):
        job = self.start(MPIEXEC, "-n", 2, "head", "-c", 3000000, "/dev/zero",
                         preexec_fn=lambda: os.set_blocking(1, False))
        self.assertEqual(len(job.communicate(timeout=PATIENCE)[0]), 6000000)

    def test_closed_descriptors_are_harmless(self):
        self.assert_prints(run("sh", "-c", '"$0" -n 2 sh -c "cat; echo" <&- >&-', MPIEXEC), [])

    def test_what_a_rank_leaves_running_may_finish_writing(self):
        """It writes once the rank is gone. Only a second of silence excuses a loss, and another try."""
        script = '(while kill -0 $$; do sleep 0.01; done; sleep 0.1; echo late) 2>/dev/null &'
        for _ in range(10):
            began = time.monotonic()
            result = run(MPIEXEC, "-n", 1, "sh", "-c", script)
            if result.stdout or time.monotonic() - began < 1:
                break
        self.assert_prints(result, ["late"])

    def test_a_prompt_shows_on_a_terminal_and_is_answered_from_it(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        job = self.start("setsid", "--ctty", "--wait", MPIEXEC, "-n", 1, "sh", "-c",
                         'test -t 1 && printf "name? " && read name && echo "hello $name"',
                         stdin=terminal, stdout=terminal, stderr=subprocess.STDOUT)
        self.addCleanup(os.close, terminal)

        def expect(text):
            seen = b""
            while text not in seen:
                self.assertTrue(select.select([keyboard], [], [], PATIENCE)[0], seen)
                seen += os.read(keyboard, 100)

        expect(b"name? ")
        os.write(keyboard, b"weft\n")
        expect(b"hello weft\r\n")
        self.assertEqual(job.wait(PATIENCE), 0)
