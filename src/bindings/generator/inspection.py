"""Under memcheck or WEFT_STATS, entry points list the blocks of their buffers for src/mpi/inspection.c."""
from __future__ import annotations

from .arguments import refuse_if
from .kinds import Buffer
from .shapes import buffers_of, shape_of
from .signatures import core_type, declare
from .table import Function, Parameter
from .variants import Variant


def _listing(function: Function, buffer: Parameter) -> list[str]:
    peer = "source" if buffer.direction == "out" else "dest"
    has_peer = any(parameter.name == peer for parameter in function.parameters)
    use = {"used": f"{peer} != MPI_PROC_NULL" if has_peer else "true",
           "read": "false" if buffer.direction == "out" else "true", **shape_of(function, buffer)}
    return [f"for (int64_t i = 0; ({buffer.condition or 'true'}) && i < ({use['blocks']}); i++)",
            "    if ({used}) inspection_add(&list, {0}, {offset}, {count}, {datatype}, {read});"
            .format(buffer.name, **use)]


def _inputs(function: Function) -> list[Parameter]:
    return [parameter for parameter in function.parameters
            if isinstance(parameter.kind, Buffer) or parameter.direction != "out"]


def _lister(function: Function) -> str:
    return "buffers_of_" + function.name.lower() + "_c" * ("large_only" in function.flags)


def buffer_lister(function: Function) -> list[str]:
    """One C function for all the variants of a row."""
    body = [line for buffer in buffers_of(function) for line in _listing(function, buffer)]
    if not body:
        return []
    inputs = _inputs(function)
    parameters = ", ".join(declare(core_type(parameter), parameter.name) for parameter in inputs)
    body = [", ".join(f"(void){parameter.name}" for parameter in inputs) + ";",
            "struct inspection *list = NULL;", *body, "return list;"]
    return ["", f"static COLD struct inspection *{_lister(function)}({parameters})", "{",
            *(f"    {line}" for line in body), "}"]


def _list_of_blocks(function: Function, arguments: list[str]) -> str:
    """`arguments` are the core's."""
    inputs = [argument for argument, parameter in zip(arguments, function.parameters)
              if parameter in _inputs(function)]
    return f"{_lister(function)}({', '.join(inputs)})"


def null_block_checks(function: Function, arguments: list[str]) -> list[str]:
    """For the buffers that have an array of counts. The others are checked by their one count."""
    nulls = [f"(buffer_is_special({buffer.name}) && !{buffer.name})" for buffer in buffers_of(function)
             if not buffer.arguments]
    broken = f"({' || '.join(nulls)}) && inspection_finds_null({_list_of_blocks(function, arguments)})"
    refusal = 'fail(MPI_ERR_BUFFER, "a buffer is a null pointer, but its counts are not all 0")'
    return [refuse_if(broken, refusal)] if nulls else []


def inspection_tests(function: Function) -> list[str]:
    """C that is true if the call's buffers are to be inspected, unless it has none."""
    buffers = buffers_of(function)
    if not buffers:
        return []
    # The last check has just made the same test, so the compiler adds no branch for this one.
    last = max(reversed(buffers), key=lambda buffer: bool(buffer.condition))
    return [f"buffer_is_special({last.name}) && inspecting"]


def inspected_call(variant: Variant, arguments: list[str], call: str) -> list[str]:
    """The statement `call`, after the checks."""
    tests = inspection_tests(variant.function)
    if not tests:
        return [call]
    listing = _list_of_blocks(variant.function, arguments)
    if variant.form == "FORM_PERSISTENT":
        return [call, f"if (unlikely(inspecting) && !error) inspect_at_start({listing}, request);"]
    return [f"if ({tests[0]}) inspect_now({listing});", call]
