"""Parameters' types, as C programs and as the core see them."""
from __future__ import annotations

from .kinds import Buffer, Callback, Handle, Number, Pointer
from .table import Function, Parameter
from .variants import REQUEST, Variant, has_forms


def declare(c_type: str, name: str) -> str:
    if "(*)" in c_type:
        return c_type.replace("(*)", f"(*{name})")
    return c_type + name if c_type.endswith("*") else f"{c_type} {name}"


def _passed(element: str, parameter: Parameter) -> str:
    """The type in which elements of that type are passed."""
    if parameter.direction != "in":
        return declare(element, "*")
    if parameter.length is None:
        return element
    return f"{element}const *" if element.endswith("*") else f"const {element} *"


def c_element(kind: Number | Handle, large: bool) -> str:
    return kind.large_type if isinstance(kind, Number) and large and kind.large_type else kind.c_type


def core_element(kind: Number | Handle) -> str:
    if isinstance(kind, Number):
        return kind.core_type
    return "raw_handle" if kind.raw else f"struct {kind.name} *"


def c_type(parameter: Parameter, large: bool) -> str:
    kind, reads = parameter.kind, parameter.direction == "in"
    if isinstance(kind, Buffer):
        return "const void *" if reads else "void *"
    if isinstance(kind, Pointer):
        return kind.read if reads else kind.written
    if isinstance(kind, Callback):
        return f"{large and kind.large_type or kind.c_type} *"
    return _passed(c_element(kind, large), parameter)


def core_type(parameter: Parameter) -> str:
    kind = parameter.kind
    if isinstance(kind, (Number, Handle)):
        return _passed(core_element(kind), parameter)
    if isinstance(kind, Callback):
        return "struct callback"
    if isinstance(kind, Pointer):
        own_type = kind.core_read if parameter.direction == "in" else kind.core_written
        return own_type or c_type(parameter, False)
    return c_type(parameter, False)


def c_prototype(variant: Variant, prefix: str, names: list[str] | None = None) -> str:
    names = names or [parameter.name for parameter in variant.parameters]
    parameters = [declare(c_type(parameter, variant.large), name)
                  for parameter, name in zip(variant.parameters, names)]
    if "variadic" in variant.function.flags:
        parameters.append("...")
    result = variant.function.result
    return f"{result.c_type if result else 'int'} {prefix}{variant.name}({', '.join(parameters) or 'void'})"


def core_prototype(function: Function) -> str:
    parameters = [core_type(parameter) for parameter in function.parameters]
    if has_forms(function):
        parameters += ["enum form", core_type(REQUEST)]
    if "tells_large" in function.flags:
        parameters.append("bool")
    result = function.result.core_type if function.result else "int"
    return f"{result} {function.core}({', '.join(parameters) or 'void'})"
