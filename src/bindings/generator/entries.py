"""The C entry points. The same text is compiled for each ABI, against its own mpi.h."""
import re
from dataclasses import replace
from functools import partial

from .arguments import Passage, decline_if, passage_of, refuse_if
from .inspection import buffer_lister, inspected_call, inspection_tests, null_block_checks
from .kinds import Buffer, Handle, Kind, Number
from .reach import uses_of
from .signatures import c_prototype
from .table import Chapter, Function, Parameter
from .variants import Variant, has_forms, variants

MOST_HELD = 4  # as in mpi/hold.h


def _handles(variant: Variant) -> list[tuple[str, Handle]]:
    """Those that the program always gives."""
    return [(parameter.name, parameter.kind) for parameter in variant.parameters
            if isinstance(parameter.kind, Handle) and parameter.direction != "out"
            and not parameter.condition]


def _remoteness(kind: Kind) -> int:
    """Errors go to the handler of the argument for which this is least (MPI 5.0, 9.3)."""
    if not isinstance(kind, Handle) or not (kind.has_errhandler or kind.leads_to):
        return 3
    return 0 if kind.has_errhandler else 1 if kind.name == "errhandler" else 2


def _checking_order(function: Function, parameter: Parameter) -> tuple[int, ...]:
    """A check may rely on those before it, and the object whose handler hears of errors comes first."""
    kind = parameter.kind
    needs_arrays = isinstance(kind, Handle) and kind.name == "datatype" and any(
        other.length for other in function.parameters)
    return (3 if parameter.condition or parameter.direction == "out" else _remoteness(kind),
            isinstance(kind, Buffer), needs_arrays, parameter.length is not None, bool(parameter.condition))


def _subject(variant: Variant, handler: str) -> str:
    """The C for the object whose handler hears of errors."""
    if handler:
        file = next((name for name, kind in _handles(variant) if kind.name == "file"), "NULL")
        return f"error ? {handler}({file}) : NULL"
    for name, kind in sorted(_handles(variant), key=lambda handle: _remoteness(handle[1])):
        if kind.has_errhandler:
            return name
        if kind.leads_to:
            return f"error ? {kind.leads_to.replace('$', name)} : NULL"
    return "NULL"


def _core_arguments(variant: Variant, passages: dict[str, Passage]) -> list[str]:
    function = variant.function
    arguments = [passages[p.name].argument if p.name in passages else "NULL" for p in function.parameters]
    if has_forms(function):
        arguments += [variant.form, "NULL" if variant.form == "FORM_BLOCKING" else "&request"]
    if "tells_large" in function.flags:
        arguments.append("true" if variant.large else "false")
    return arguments


def _call(variant: Variant, passages: dict[str, Passage]) -> str:
    function = variant.function
    if function.core:
        return f"{function.core}({', '.join(_core_arguments(variant, passages))})"
    return re.sub(r"(?<![>.\w])\w+",
                  lambda word: passages[word[0]].argument if word[0] in passages else word[0], function.call)


def _checks(variant: Variant, passages: dict[str, Passage]) -> list[str]:
    checks = []
    needs_library = not variant.function.flags & {"anytime", "ungated", "starts"}
    if needs_library and not any(kind.proves_running for _, kind in _handles(variant)):
        checks.append(refuse_if("!library_running", "refuse_not_running()"))
    for parameter in sorted(variant.parameters, key=partial(_checking_order, variant.function)):
        checks += passages[parameter.name].before
    return checks + null_block_checks(variant.function, _core_arguments(variant, passages))


def _held(variant: Variant, passages: dict[str, Passage]) -> str:
    only_starts = (variant.form != "FORM_BLOCKING" and "polls" not in variant.function.flags
                   and any(kind.name == "comm" for _, kind in _handles(variant)))
    numbers = [f"HANDLE_NUMBER({passages[parameter.name].given})" for parameter in variant.parameters
               if isinstance(parameter.kind, Handle) and parameter.kind.held and parameter.direction == "in"
               and parameter.length is None and not only_starts]
    return ", ".join(numbers + ["0"] * (MOST_HELD - len(numbers)))


def _way_in_and_out(variant: Variant, subject: str, held: str) -> tuple[list[str], list[str]]:
    flags, ending = variant.function.flags, f'"{variant.name}", {subject}, error);'
    if "ungated" in flags:
        return [], ["return leave_ungated(" + ending]
    if "anytime" in flags:
        return ["bool gated = anytime_enter();"], ["anytime_leave(gated);", "return leave_ungated(" + ending]
    starting = ["library_start_for_session();"] * ("starts" in flags)
    return (["struct holds holds;", *starting, f'enter(&holds, "{variant.name}", {held});'],
            ["return leave(&holds, " + ending])


def _narrowed(parameter: Parameter, plain_counts: list[str]) -> Parameter:
    """With the rule that the usual way keeps. A count that is tested with its datatype needs none."""
    kind = parameter.kind
    if not isinstance(kind, Number) or not kind.rule:
        return parameter
    rule = replace(kind.rule, broken=kind.rule.unusual or kind.rule.broken)
    return replace(parameter, kind=replace(kind, rule=None if parameter.name in plain_counts else rule))


def _passages(variant: Variant, usual: bool) -> dict[str, Passage]:
    uses = {p.name: list(uses_of(variant.function, p.name, variant.large)) for p in variant.parameters}
    if not usual:
        return {p.name: passage_of(p, variant.large, uses[p.name]) for p in variant.parameters}
    counts = [use.count for p in variant.parameters if not p.condition for use in uses[p.name]]
    return {p.name: passage_of(_narrowed(p, counts), variant.large, [use.usually() for use in uses[p.name]])
            for p in variant.parameters}


def _function(head: str, body: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}" for line in body), "}"]


def _general_body(variant: Variant, passages: dict[str, Passage], handler: str) -> list[str]:
    call = _call(variant, passages)
    if variant.function.result:
        return [f"return {call};"]
    checks = _checks(variant, passages)
    way_in, way_out = _way_in_and_out(variant, _subject(variant, handler), _held(variant, passages))
    return ["int error;",
            *(line for passage in passages.values() for line in passage.variables),
            *way_in,
            *checks,
            *inspected_call(variant, _core_arguments(variant, passages), f"error = {call};"),
            *(line for passage in passages.values() for line in passage.after),
            *["done:"] * any("REFUSE" in line for line in checks),
            *(line for passage in passages.values() for line in passage.clean_up),
            *way_out]


def _usual_body(variant: Variant, handler: str, go_general: str) -> list[str]:
    """The same checks, but a call that fails one starts again on the general way.

    Nothing need then be kept for a message or for other threads, and the core is compiled knowing more."""
    passages = _passages(variant, usual=True)
    for part in "count", "datatype":
        origin, target = passages.get(f"origin_{part}"), passages.get(f"target_{part}")
        if origin and target:
            target.before, target.variables = [decline_if(f"{target.given} != {origin.given}")], []
            target.argument = origin.argument
    clean_up = [line for passage in passages.values() for line in passage.clean_up]
    return [*(line for passage in passages.values() for line in passage.variables),
            decline_if("!gate_enter_alone()"),
            *(re.sub(r"REFUSE\(.*", "goto decline;", line) for line in _checks(variant, passages)),
            *map(decline_if, inspection_tests(variant.function)),
            f"int error = {_call(variant, passages)};",
            *(line for passage in passages.values() for line in passage.after),
            *clean_up,
            f'return leave_alone("{variant.name}", {_subject(variant, handler)}, error);',
            "decline:", *clean_up, "gate_leave_alone();", go_general]


def _entry(variant: Variant, handler: str) -> list[str]:
    passages = _passages(variant, usual=False)
    given = [passage.given for passage in passages.values()]
    head, body = "ENTRY " + c_prototype(variant, "P", given), _general_body(variant, passages, handler)
    if "frequent" not in variant.function.flags or variant.form == "FORM_PERSISTENT":
        return _function(head, body)
    go = {way: f"return {way}_{variant.name}({', '.join(given)});" for way in ("general", "usual")}
    lines = []
    for way, its_body in ("general", body), ("usual", _usual_body(variant, handler, go["general"])):
        prototype = "WAY_IN " + c_prototype(variant, f"{way}_", given)
        lines += [f'{prototype} __asm__("P{variant.name}.{way}");', *_function(prototype, its_body), ""]
    return lines + _function(head, [f"if (likely(gate_is_free())) {go['usual']}", go["general"]])


def entry_points(chapter: Chapter) -> str:
    lines = ['#include "bindings/c/entry.h"', f'#include "core/{chapter.name}.h"']
    lines += [f'#include "{header}"' for header in chapter.includes]
    for function in chapter.functions:
        lines += buffer_lister(function)
        for variant in variants(function):
            lines += ["", *_entry(variant, chapter.handler), f"WEAK_TWIN({variant.name});"]
    return "\n".join(lines) + "\n"
