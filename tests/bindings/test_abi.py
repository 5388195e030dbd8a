"""mpi.h and libmpi_abi agree with each other, and with another implementation of the standard ABI."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
CC = os.environ["CC"]
HEADER = BUILD / "include/mpi.h"
TEXT = HEADER.read_text()
PROTOTYPES = dict((name, line) for line, name in re.findall(r"^(\w+ (P?MPIX?_\w+)\(.*;)$", TEXT, re.M))
LINK = [f"-I{HEADER.parent}", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmpi_abi"]


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=100)


class Case(unittest.TestCase):
    def accepts(self, source, *command):
        result = run(*command, "-fsyntax-only", "-Werror", "-", text=source + "\n")
        self.assertEqual(result.returncode, 0, result.stderr)

    def outcome(self, source, *flags):
        with tempfile.TemporaryDirectory() as folder:
            built = run(CC, "-xc", "-", "-o", f"{folder}/program", *flags, text=source)
            self.assertEqual(built.returncode, 0, built.stderr)
            return run(f"{folder}/program")


class Header(Case):
    def test_is_c89(self):
        self.accepts(f'#include "{HEADER}"', CC, "-xc", "-std=c89", "-pedantic", "-Wall", "-Wextra")

    def test_is_cxx(self):
        if not shutil.which("c++"):
            self.skipTest("there is no C++ compiler")
        self.accepts(f'#include "{HEADER}"', "c++", "-xc++", "-std=c++98", "-pedantic", "-Wall", "-Wextra")


class Library(Case):
    def program(self, body, before=""):
        source = f"#include <mpi.h>\n#include <stdio.h>\n{before}\nint main(void) {{ int x; {body} }}"
        return self.outcome(source, *LINK)

    def test_exports_what_the_header_declares(self):
        symbols = run("nm", "-D", "--defined-only", BUILD / "lib/libmpi_abi.so.1").stdout.splitlines()
        names = {re.sub(r"\.(usual|general)$", "", line.split()[-1]) for line in symbols}
        declared = {*PROTOTYPES, *re.findall(r"MPI_F\w+_IGNORE", TEXT)}
        self.assertEqual({name for name in names if not name.startswith("weft_")}, declared)

    def test_a_profiler_sees_only_the_programs_calls(self):
        profiler = 'int MPI_Barrier(MPI_Comm comm) { puts("seen"); return PMPI_Barrier(comm); }'
        result = self.program("MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize();", profiler)
        self.assertEqual((result.returncode, result.stdout), (0, "seen\n"))

    def test_errors_end_the_job_by_default(self):
        for body, message in [
            ("MPI_Comm_rank(MPI_COMM_WORLD, &x);", "MPI_Comm_rank: MPI_Init has not been called"),
            ("MPI_Init(0, 0); MPI_Finalize(); MPI_Barrier(MPI_COMM_WORLD);", "MPI_Finalize has been called"),
            ("MPI_Init(0, 0); MPI_Finalize(); MPI_Type_size(MPI_INT, &x);", "MPI_Finalize has been called"),
            ("MPI_Init(0, 0); MPI_Bcast(&x, 1, MPI_INT, 4, MPI_COMM_SELF);",
             'MPI_Bcast on "MPI_COMM_SELF": root is 4, but the ranks are 0 to 0'),
        ]:
            result = self.program(body + 'puts("went on");')
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn(message, result.stderr)

    def test_abort_gives_its_code(self):
        self.assertEqual(self.program("MPI_Init(0, 0); MPI_Abort(MPI_COMM_WORLD, 23);").returncode, 23)


class AgainstMpich(Case):
    def setUp(self):
        # Where benchmarks/peer installs it. Asking that script would start a download.
        cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
        self.theirs = Path(os.environ.get("PEERS", Path(cache, "mpi-peers")), "mpich/include/mpi_abi.h")
        if not self.theirs.exists():
            self.skipTest("MPICH 5 is not installed: see benchmarks/peer")

    def test_constants_are_equal(self):
        constant = r"^(?:#define| +) *(MPI_[A-Z0-9_]+) +[=(\w-]"
        names = sorted(set(re.findall(constant, self.theirs.read_text(), re.M)))
        self.assertEqual(sorted(set(re.findall(constant, TEXT, re.M))), names)
        values = names + [f"sizeof({name})" for name in names + ["MPI_Status", "MPI_Aint", "MPI_Count"]]
        prints = "".join(f'printf("{value} %lld\\n", (long long)(intptr_t){value});' for value in values)
        source = f"#include <stdio.h>\nint main(void) {{ {prints} }}"
        ours, theirs = (self.outcome(source, "-include", header).stdout for header in (HEADER, self.theirs))
        self.assertEqual(ours.splitlines(), theirs.splitlines())

    def test_prototypes_and_callbacks_are_compatible(self):
        known = set(re.findall(r"\bP?MPI_\w+(?=\()", self.theirs.read_text()))
        extra = {name for name in PROTOTYPES if name not in known and "MPIX_" not in name}
        conversions = "_c2f", "_f2c", "2f08", "_f082c", "_f082f"
        self.assertEqual({name for name in extra if not name.endswith(conversions)}, set())
        lines = [line for name, line in PROTOTYPES.items() if name in known]
        lines += re.findall(r"^typedef \w+ MPI_\w+_function\w*\([^;]*;", TEXT, re.M)
        self.accepts(f'#include "{self.theirs}"\n' + "\n".join(lines), CC, "-xc", "-w")


if __name__ == "__main__":
    unittest.main()
