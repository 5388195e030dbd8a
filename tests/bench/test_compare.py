"""The arithmetic and the reports of benchmarks/compare and plot, with stand-ins that print set figures."""
import csv
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
SVG = "{http://www.w3.org/2000/svg}"
PEER = """case $1 in
list) echo one two ;;
cc) touch "${!#}" ;;
run) exec "$(dirname "$0")/$2" "$@" ;;
esac"""
# The floor's source is "compiled" by copying it. The file `far` stands for cores that have moved apart.
CC = 'cp "$3" "$5"'
FLOOR = """flag=0.2; [[ -e $TOP/far ]] && flag=1
for way in "${@:1:$#-1}"; do
    case $way in flag*) time=$flag ;; piped*) time=7 ;; *) time=9 ;; esac
    echo "$way/${!#} $time us"
done"""
# Has two cases, of 8 and 64 bytes, for which it runs the shell commands `small` and `large`.
LIBRARY = """[[ $* == *--list ]] && exec printf '{name},8\\n{name},64\\n'
exec <"${{!#}}"
while echo '# ready'; read -r number _ < <(head -c 8 | od -An -i); do
    echo a line of its own
    if ((number)); then echo "{name},2,64,$({large}),,,,"; else echo "{name},2,8,$({small}),,,,"; fi
done"""


def library(small, large, name="latency"):
    small, large = (time if isinstance(time, str) else f"echo {time}" for time in (small, large))
    return LIBRARY.format(small=small, large=large, name=name)


def by_round(mark, *times):
    return f"echo >>$TOP/{mark}; echo {' '.join(map(str, times))} | cut -d' ' -f$(wc -l <$TOP/{mark})"


def compare(weft, one, two, arguments=("latency",), seconds=100):
    with tempfile.TemporaryDirectory() as directory:
        top = Path(directory)
        for folder in "bin", "floor", "weft-bench":
            (top / folder).mkdir()
        scripts = {"peer": PEER, "floor/main.c": FLOOR, "bin/cc": CC, "bin/mpiexec": weft,
                   "bin/weft-bench": "", "weft-bench/lines.h": "", "one": one, "two": two}
        for name, text in scripts.items():
            (top / name).write_text(f"#!/bin/bash\n{text}\n")
            (top / name).chmod(0o755)
        script = shutil.copy(BENCHMARKS / "compare", top / "script")
        shutil.copytree(BENCHMARKS / "comparison", top / "comparison")
        result = subprocess.run(["bash", "-c", 'TOP=$0 PATH=$0/bin:$PATH "$@"', top, script, "--build", top,
                                 "--timeout", str(seconds), "--csv", top / "out.csv", *arguments],
                                capture_output=True, text=True, timeout=110)
        lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
        return result.returncode, lines, list(csv.DictReader((top / "out.csv").read_text().splitlines()))


class Compare(unittest.TestCase):
    def test_each_case_is_set_against_its_own_best_peer(self):
        status, lines, records = compare(library(1, 4), library(8, 5), library(9, 2))
        self.assertEqual(status, 0)
        self.assertEqual(lines[2:4], ["latency 2 8 0.200 0.100 1.000 8.000 one 8.00 10.00",
                                      "latency 2 64 0.200 3.500 4.000 2.000 two 0.50 1.14"])
        self.assertIn("all cases 2.00", lines)
        self.assertEqual((lines[-3], lines[-1]), ("# Weft is behind in 1 of 2 cases", lines[3]))
        self.assertEqual([float(record["two_us"]) for record in records], [9, 2])

    def test_a_goal_is_met_by_the_mean_with_no_case_behind(self):
        for peer, shortfall, row in [(library(2, 5), "latency 64: 1.25 (1.14)", "1.58 5.35 2 0 1 1 yes"),
                                     (library(1.25, 6), "latency 8: 1.25 (10.00)", "1.37 4.63 2 0 1 0 no"),
                                     (library(8, 2), "latency 64: 0.50 (1.14)",
                                      "2.00 6.76 2 1 1 1 the mean, but not every case")]:
            with self.subTest(row):
                _, lines, _ = compare(library(1, 4), peer, peer, ["--groups", "messages", "--rounds", "1"])
                self.assertIn(shortfall, lines)
                self.assertEqual(lines[-1], f"point-to-point 1.5 {row}")

    def test_all_sizes_are_taken_again_when_the_cores_move(self):
        def by_distance(near, far):
            return f"[[ -e $TOP/far ]] && echo {far} || echo {near}"

        weft = library(by_distance(1, 5), by_distance(2, 10))
        one = library(by_distance(3, 15), "touch $TOP/far; echo 20")
        _, _, records = compare(weft, one, library(99, 99), ["latency", "--rounds", "1"])
        self.assertEqual([(record["flag_us"], record["speedup"]) for record in records],
                         [("1.00000", "3.00"), ("1.00000", "2.00")])

    def test_a_peer_that_hangs_is_named_and_its_figures_so_far_count(self):
        status, lines, _ = compare(library(1, 4), library(8, 5), library(3, "sleep 99"), seconds=3)
        self.assertEqual(status, 0)
        self.assertIn("latency 2 8 0.200 0.100 1.000 3.000 two 3.00 10.00", lines)
        self.assertIn("# two in latency on 2 ranks failed at 64 bytes: no end after 3 s", lines)

    def test_a_peer_that_is_a_hundred_times_slower_than_another_is_named_and_stopped(self):
        _, lines, records = compare(library(0.01, 4), library(2, 5), library(200, 9))
        self.assertEqual([(record["one_us"], record["two_us"]) for record in records],
                         [("2.00000", "200.00000"), ("5.00000", "")])
        self.assertIn("# two in latency on 2 ranks stopped after taking 100 times the best peer's time at "
                      "8 bytes", lines)

    def test_a_peer_that_is_twice_ten_times_slower_than_another_has_no_more_turns_at_that_case(self):
        two = library(by_round("a", 20, 20, 3, 3, 3), by_round("b", 19, 19, 3, 3, 3))
        _, _, records = compare(library(1, 1), library(2, 2), two, ["latency", "--rounds", "5"])
        self.assertEqual([float(record["two_us"]) for record in records], [20, 3])

    def test_one_stall_does_not_put_the_best_peer_out(self):
        two = library(by_round("a", 9000, 3, 3), 3)
        _, lines, records = compare(library(1, 1), library(5, 5), two)
        self.assertEqual([record["speedup"] for record in records], ["3.00", "3.00"])
        self.assertIn("# two in latency on 2 ranks stopped for a round after taking 1800 times the best "
                      "peer's time at 8 bytes", lines)

    def test_a_speedup_is_the_median_of_the_rounds_ratios(self):
        weft, peer = library(by_round("a", 1, 2, 4), 1), library(by_round("b", 3, 2, 12), 1)
        _, _, records = compare(weft, peer, library(20, 2))
        self.assertEqual([records[0][column] for column in ("weft_us", "speedup")], ["2.00000", "3.00"])

    def test_a_failure_of_weft_fails_the_comparison_and_its_goal(self):
        weft = library(1, "echo wrong data >&2; kill $$")
        status, lines, _ = compare(weft, library(8, 5), library(9, 2), ["--groups", "messages"])
        self.assertEqual(status, 1)
        self.assertEqual(lines[-2:], ["point-to-point 1.5 8.00 80.00 2 0 0 0 no: figures are missing",
                                      "# weft in latency on 2 ranks failed at 64 bytes: exit status -15: "
                                      "wrong data"])


class Plot(unittest.TestCase):
    HEADING = "name,ranks,bytes,flag_us,floor_us,weft_us,best_us,best_peer,speedup,one_us\n"

    def plot(self, text, *names):
        with tempfile.TemporaryDirectory() as directory:
            top = Path(directory)
            (top / "in.csv").write_text(text)
            result = subprocess.run([BENCHMARKS / "plot", top / "in.csv", top, *names], capture_output=True,
                                    text=True, timeout=100)
            return result, {path.name: ElementTree.parse(path) for path in top.glob("*.svg")}

    def test_equal_ratios_are_equal_distances(self):
        rows = "".join(f"latency,2,{10**power},,,{2**power},,,,{4**power}\n" for power in (1, 2, 4))
        _, plots = self.plot(self.HEADING + rows)
        dots = [(float(dot.get("cx")), float(dot.get("cy")))
                for dot in plots["messages.svg"].iter(f"{SVG}circle")]
        self.assertEqual(len(dots), 9)  # the peer, Weft and the speedup
        for first, second, third in dots[:3], dots[3:6], dots[6:]:
            self.assertTrue(first[0] < second[0] and first[1] > second[1])
            for axis in 0, 1:
                self.assertAlmostEqual(third[axis] - first[axis], 3 * (second[axis] - first[axis]), delta=0.1)

    def test_a_name_stays_text(self):
        name = "<b>a&b</b>"
        _, plots = self.plot(f"{self.HEADING}{name},2,8,,,1,,,,2\n", name)
        self.assertIn(f"{name}, 2 ranks", [text.text for text in plots["plot.svg"].iter(f"{SVG}text")])

    def test_what_cannot_be_drawn_is_refused_by_name(self):
        for text, names, cause in [("name,ranks\n", [], "no column bytes"), (self.HEADING, ["bw"], "of bw"),
                                   (self.HEADING + "bw,2,8,,,fast,,,,2\n", [], "'fast'")]:
            with self.subTest(cause):
                result, plots = self.plot(text, *names)
                self.assertEqual((result.returncode, plots, result.stderr.count("\n")), (1, {}, 1))
                self.assertIn(cause, result.stderr)


unittest.main()
