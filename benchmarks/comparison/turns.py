"""Gives each library, and the floor, a turn at each case, with the cores the same distance apart for all."""
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median_low
from time import monotonic
from typing import Callable, Hashable, NamedTuple

from .floors import Floor, Question, question_of
from .goals import LAUNCH
from .processes import Command, Failure, Job, run, say
from .table import WEFT, Case, Row

MOST_ATTEMPTS = 3
# A peer that takes so many times the best peer's time is suspended from that case, or from that name.
OUTRUN, HOPELESS = 10, 100
PROBE_INTERVAL = 0.1  # seconds
FLOOR = "floor"

Launcher = Callable[[int], Command]  # starts a library's weft-bench on that many ranks


class Batch(NamedTuple):
    """What one job of each library runs."""
    ranks: int
    arguments: list[str]
    cases: list[Case]  # as weft-bench numbers them
    threads: int = 1  # in each rank


@dataclass
class Sample:
    """One turn of each at one case."""
    flags: list[float]  # before, between and after the turns
    times: dict[str, float] = field(default_factory=dict)

    @property
    def steady(self) -> bool:
        return alike(*self.flags)


def alike(*flags: float) -> bool:
    return max(flags) <= 2 * min(flags)


class Suspensions:
    """One stall can slow the best peer too, so only the second in two rounds outlasts its round."""

    def __init__(self) -> None:
        self.round = 0
        self.last_round: dict[Hashable, int] = {}
        self.for_good: set[Hashable] = set()

    def add(self, what: Hashable) -> None:
        if self.last_round.get(what) == self.round - 1:
            self.for_good.add(what)
        self.last_round[what] = self.round

    def __contains__(self, what: Hashable) -> bool:
        return what in self.for_good or self.last_round.get(what) == self.round


class Comparison:
    def __init__(self, launchers: dict[str, Launcher], floor: Floor, seconds: float) -> None:
        self.launchers, self.floor, self.seconds = launchers, floor, seconds
        self.samples: dict[Case, list[Sample]] = defaultdict(list)
        self.left_out: dict[tuple[str, str, int], str] = {}  # why, by library, name and ranks
        self.stopped: dict[tuple[str, str, int], str] = {}  # the same, for suspensions
        self.suspensions = Suspensions()
        self.floors: dict[Question, Sample] = {}  # of this batch
        self.flag, self.probed_at = 0.0, 0.0

    def probe(self) -> float:
        self.flag, self.probed_at = self.floor.flag(), monotonic()
        return self.flag

    def time_launch(self, library: str, ranks: int) -> float:
        command = [*self.launchers[library](ranks), "--help"]
        start = monotonic()
        run(command, self.seconds)
        return (monotonic() - start) * 1e6

    def take_turns(self, jobs: dict[str, Job], number: int, case: Case) -> Sample:
        sample = Sample([self.flag])
        for library, job in jobs.items():
            at_name = library, case.name, case.ranks
            if at_name in self.left_out or at_name in self.suspensions or (library, case) in self.suspensions:
                continue
            try:
                sample.times[library] = (self.time_launch(library, case.ranks) if case.name == LAUNCH
                                         else job.time_case(number))
            except Failure as failure:
                self.left_out[at_name] = f"failed at {case.size} bytes: {failure}"
            if monotonic() - self.probed_at > PROBE_INTERVAL:
                sample.flags.append(self.probe())
        sample.flags.append(self.probe())
        self.drop_the_slow(case, sample.times)
        self.add_floor(question_of(case), sample)
        return sample

    def drop_the_slow(self, case: Case, times: dict[str, float]) -> None:
        peers = {peer: time for peer, time in times.items() if peer != WEFT}
        for peer, time in peers.items():
            factor = time / min(peers.values())
            if factor >= OUTRUN:
                self.suspensions.add((peer, case))
            if factor >= HOPELESS:
                at_name = peer, case.name, case.ranks
                self.suspensions.add(at_name)
                length = "" if at_name in self.suspensions.for_good else " for a round"
                self.stopped[at_name] = (f"stopped{length} after taking {factor:.0f} times the best peer's "
                                         f"time at {case.size} bytes")

    def add_floor(self, question: Question, sample: Sample) -> None:
        """Names share a floor, which is measured again once the cores have moved."""
        if question not in self.floors or not alike(self.flag, *self.floors[question].flags):
            before, time = self.flag, self.floor.answer(question)
            self.floors[question] = Sample([before, self.probe()], {FLOOR: time} if time else {})
        sample.flags += self.floors[question].flags
        sample.times |= self.floors[question].times

    def run_name(self, jobs: dict[str, Job], cases: dict[int, Case]) -> None:
        """A virtual machine's cores can move. Then the sizes from before are taken again."""
        taken: dict[int, Sample] = {}
        for attempt in range(MOST_ATTEMPTS):
            due = [number for number in cases if not attempt or not alike(self.flag, *taken[number].flags)]
            if attempt and due:
                say(f"the cores moved during {cases[due[0]].name}")
            for number in due:
                sample = self.take_turns(jobs, number, cases[number])
                if not attempt or sample.steady:
                    taken[number] = sample
        for number, sample in taken.items():
            self.samples[cases[number]].append(sample)

    def run_batch(self, batch: Batch, round_number: int) -> None:
        self.suspensions.round = round_number
        libraries = list(self.launchers)
        first = round_number % len(libraries)  # no library always follows the same one
        jobs = {library: Job(["env", f"RANK_THREADS={batch.threads}", *self.launchers[library](batch.ranks),
                              *batch.arguments], batch.ranks, self.seconds)
                for library in libraries[first:] + libraries[:first]}
        try:
            self.floors.clear()
            self.probe()
            for _, cases in groupby(enumerate(batch.cases), key=lambda numbered: numbered[1].name):
                self.run_name(jobs, dict(cases))
            for library, job in jobs.items():
                try:
                    job.finish()
                except Failure as failure:
                    self.left_out[library, "MPI_Finalize", batch.ranks] = f"failed: {failure}"
        finally:
            for job in jobs.values():
                job.stop()

    def unsteady(self) -> list[Case]:
        return [case for case, samples in self.samples.items() if not any(one.steady for one in samples)]

    def rows(self) -> list[Row]:
        return [row_of(case, samples) for case, samples in self.samples.items()]

    @property
    def weft_failed(self) -> bool:
        return any(library == WEFT for library, _, _ in self.left_out)


def typical_time(taker: str, samples: list[Sample]) -> float:
    """The machine's speed drifts between rounds, so a peer's turns are set against Weft's beside them."""
    turns = [one.times for one in samples]
    ratios = [times[taker] / times[WEFT] for times in turns if taker in times and times.get(WEFT)]
    if taker in (WEFT, FLOOR) or not ratios:
        return median_low(times[taker] for times in turns if taker in times)
    return median_low(ratios) * typical_time(WEFT, samples)


def row_of(case: Case, samples: list[Sample]) -> Row:
    """Turns between which the cores moved count only if there are no others."""
    samples = [sample for sample in samples if sample.steady] or samples
    takers = {taker for sample in samples for taker in sample.times}
    times = {taker: typical_time(taker, samples) for taker in takers}
    floor = times.pop(FLOOR, None)
    return Row(case, times, floor, median_low(sample.flags[0] for sample in samples) or None)
