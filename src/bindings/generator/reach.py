"""The checks that a datatype is committed, and that its buffers do not overflow: see c/reach.h."""
from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .shapes import arrays_of, buffers_of, shape_of
from .table import Function

ALWAYS = "true"


@dataclass(frozen=True)
class Use:
    """C for one buffer that a datatype describes."""
    suspect: str  # true unless the buffer surely fits and the datatype is committed
    check: str
    datatype: str = ""
    count: str = ""  # both, if there is just one count

    def usually(self) -> Use:
        """For a way that declines what is suspect, or does not lie in one run."""
        return Use(f"!datatype_is_plain({self.datatype}, {self.count})" if self.count else self.suspect, "")


def _equal_blocks(name: str, blocks: str, count: str, datatype: str, any_of_array: str) -> Use:
    check = f'check_equal_blocks("{name}", {blocks}, {count}, {datatype})'
    if blocks == "partitions":  # which may be more than a job has ranks
        return Use(ALWAYS, check)
    if not re.fullmatch(r"\w+", count):
        return Use(any_of_array, check)
    return Use(f"{count} >= {datatype}->count_limit", check, datatype, count)


def uses_of(function: Function, datatype: str, large: bool) -> Iterator[Use]:
    any_of_array = ALWAYS if large else f"{datatype}->count_limit <= INT_MAX"
    if datatype == "target_datatype":  # whose buffer is no parameter
        yield _equal_blocks("the target", "1", "target_count", datatype, any_of_array)
    for buffer in buffers_of(function):
        shape, arrays = shape_of(function, buffer), arrays_of(function, buffer)
        if shape["datatype"].removesuffix("[i]") != datatype or shape["count"] == "1":
            continue
        if arrays:
            kind, suspect = ("typed", ALWAYS) if arrays[2].length else ("placed", any_of_array)
            names = ", ".join(parameter.name for parameter in arrays)
            yield Use(suspect, f'check_{kind}_blocks("{buffer.name}", {shape["blocks"]}, {names})')
        else:
            blocks = f'{buffer.condition} ? {shape["blocks"]} : 0' if buffer.condition else shape["blocks"]
            yield _equal_blocks(buffer.name, blocks, shape["count"], datatype, any_of_array)
