"""Reads the API table and the table of constants."""
from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .kinds import Kind, Number, find_kind

FLAGS = {"immediate", "persistent", "anytime", "ungated", "starts", "variadic", "int_only", "large_only",
         "tells_large", "extension", "polls", "frequent"}

_ROW = re.compile(r"(?P<name>\w+)\((?P<parameters>.*)\)(?: -> (?P<result>\w+))?(?P<flags>(?: \w+)*)")
_PARAMETER = re.compile(r"(?P<name>\w+)(?:: (?:(?P<direction>out|inout) )?(?P<kind>\w+\??)"
                        r"(?:\((?P<arguments>.*?)\))?(?:\[(?P<length>.*?)\])?)?(?: if (?P<condition>.+))?")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: str = "in"
    arguments: tuple[str, ...] = ()
    length: str | None = None  # of an array, in C; empty if only the core knows it
    condition: str = ""  # in C: when the parameter, or its element i, means anything


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    result: Number | None  # instead of an error code
    flags: frozenset[str]
    core: str  # the name of its body; or else
    call: str  # the body itself, in C over the parameters


@dataclass
class Chapter:
    name: str
    includes: list[str]
    functions: list[Function]
    handler: str = ""  # a C function from the call's file, or NULL, to the subject that hears of errors


@dataclass(frozen=True)
class Constants:
    c_type: str
    values: dict[str, str]


def read_rows(path: Path) -> Iterator[str]:
    text = re.sub(r"#.*", "", path.read_text())
    for row in re.sub(r"\n +", " ", text).splitlines():
        if row.strip():
            yield " ".join(row.split())


def _split(text: str) -> list[str]:
    """At the commas that are not inside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _parameter(text: str) -> Parameter:
    match = _PARAMETER.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the parameter '{text}'")
    kind = find_kind(match["kind"] or match["name"])
    arguments = tuple(_split(match["arguments"] or ""))
    if isinstance(kind, Number):
        arguments = arguments or kind.default_arguments
    return Parameter(match["name"], kind, match["direction"] or "in", arguments, match["length"],
                     match["condition"] or "")


def _function(row: str) -> Function:
    head, _, body = row.partition(" = ")
    match = _ROW.fullmatch(head)
    if not match:
        raise ValueError("cannot read this row")
    flags = frozenset(match["flags"].split())
    if flags - FLAGS:
        raise ValueError(f"the flags are {', '.join(sorted(FLAGS))}")
    result = find_kind(match["result"]) if match["result"] else None
    if not (result is None or isinstance(result, Number)):
        raise ValueError("a result must be a number")
    core, call = ("", body) if "(" in body else ("core_" + (body or match["name"].lower()), "")
    return Function(match["name"], tuple(map(_parameter, _split(match["parameters"]))), result, flags,
                    core, call)


def read_chapter(path: Path) -> Chapter:
    chapter = Chapter(path.stem, [], [])
    abbreviations: dict[str, str] = {}
    for row in read_rows(path):
        row = re.sub(r"\w+", lambda word: abbreviations.get(word[0], word[0]), row)
        if row.startswith("include "):
            chapter.includes.extend(row.split()[1:])
        elif row.startswith("handler "):
            chapter.handler = row.split()[1]
        elif row.startswith("let "):
            name, text = row.removeprefix("let ").split(" = ", 1)
            abbreviations[name] = text
        else:
            try:
                chapter.functions.append(_function(row))
            except KeyError as error:
                raise SystemExit(f"{path}: {row}: {error} is not a kind") from error
            except ValueError as error:
                raise SystemExit(f"{path}: {row}: {error}") from error
    return chapter


def read_constants(path: Path) -> list[Constants]:
    rows = (row.split(": ") for row in read_rows(path))
    return [Constants(c_type, dict(re.findall(r"(\w+)=(\S+)", pairs))) for c_type, pairs in rows]
