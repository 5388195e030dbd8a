"""Which of the floor's measurements bounds each case."""
from pathlib import Path
from typing import NamedTuple, Optional

from .processes import Failure, run, say
from .table import Case

SHARES_A_LINE = 56  # bytes that fit in one cache line with the flag that announces them
FLAG = "flag_round_trip"
CROWD = 8  # as in floor/crowd.c


class Question(NamedTuple):
    ways: tuple[str, ...]  # the fastest counts
    operations: float = 1  # that one of their figures stands for
    size: int = 1


ONE_WAY, BOTH_WAYS = Question((FLAG,), 2), Question(("flag_exchange",))
# For each operation, its floor where the data shares the flag's line, and for more.
FLOORS: dict[str, tuple[Optional[Question], Question]] = {
    "latency bcast": (ONE_WAY, Question(("piped_round_trip", "split_round_trip"), 2)),
    "gather": (ONE_WAY, Question(("piped_gathers",), 2)),
    "scatter": (ONE_WAY, Question(("piped_scatters",), 2)),
    "reduce": (ONE_WAY, Question(("piped_reduces",), 2)),
    "allgather allgatherv": (BOTH_WAYS, Question(("piped_allgather",))),
    "alltoall alltoallv alltoallw": (BOTH_WAYS, Question(("piped_alltoall",))),
    "barrier allreduce": (BOTH_WAYS, Question(("piped_allreduce",))),
    "reduce_scatter": (BOTH_WAYS, Question(("piped_reduce_scatter",))),
    "bw rate": (None, Question(("piped_stream", "split_stream"))),
    "bibw": (None, Question(("piped_streams",))),
    "deep_queue many_iallreduces": (None, Question(("piped_streams",), 0.5)),  # a message each way
}
# These have one floor at every size.
DATA_FLOORS = {
    **{name: (name,) for name in ("column", "structs", "faces", "put_get", "accumulate", "fetch_add")},
    **{f"{name}_created": (f"{name}_private",) for name in ("put_fence", "put_get", "fetch_add")},
    "put_fence": ("put_fence", "put_fence_private"),
    "strided_file": ("mapped_file",),
}
CROWDED_FLOORS = {
    "barrier": Question(("crowded_barrier",)),
    "bcast": Question(("crowded_bcasts",), CROWD),
    "allreduce": Question(("crowded_allreduce",)),
    "alltoall": Question(("crowded_alltoall_at_once", "crowded_alltoall_in_rounds",
                          "crowded_alltoall_attached")),
}


def question_of(case: Case) -> Question:
    operation = case.name.removeprefix("i").removesuffix("_persistent")
    if case.ranks == CROWD and operation in CROWDED_FLOORS:
        return CROWDED_FLOORS[operation]._replace(size=max(case.size, 1))
    if case.ranks == 2 and operation in DATA_FLOORS:
        return Question(DATA_FLOORS[operation], size=max(case.size, 1))
    for operations, (short, long) in FLOORS.items():
        if case.ranks == 2 and operation in operations.split():
            return short if short and case.size <= SHARES_A_LINE else long._replace(size=max(case.size, 1))
    return Question(())


class Floor:
    def __init__(self, program: Path, seconds: float) -> None:
        self.program, self.seconds = program, seconds
        self.failed: set[Question] = set()

    def answer(self, question: Question) -> Optional[float]:
        if not question.ways or question in self.failed:
            return None
        try:
            lines = run([self.program, *question.ways, str(question.size)], self.seconds)
        except Failure as failure:
            say(f"no floor by {' or '.join(question.ways)} at {question.size} bytes: {failure}")
            self.failed.add(question)
            return None
        times = [float(line.split()[1]) for line in lines if line.endswith(" us")]
        return min(times) / question.operations if times else None

    def flag(self) -> float:
        """How far apart the cores are just now, or 0 if the floor cannot tell."""
        return self.answer(Question((FLAG,))) or 0
