"""How one argument of a C entry point is checked, passed to the core, and passed back."""
from __future__ import annotations

from dataclasses import dataclass, field

from .kinds import Buffer, Callback, Handle, Number, Pointer, Rule
from .reach import Use
from .signatures import c_element, c_type, core_element, core_type, declare
from .table import Parameter


@dataclass
class Passage:
    given: str  # the C parameter; the plain name is kept for the core's value, which the table's C refers to
    argument: str
    variables: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    clean_up: list[str] = field(default_factory=list)


def refuse_if(condition: str, refusal: str) -> str:
    return f"if (unlikely({condition})) REFUSE({refusal});"


def decline_if(condition: str) -> str:
    """For the usual way into a frequent function, which leaves all else to the general one."""
    return f"if (unlikely({condition})) goto decline;"


def _block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in body), "}"] if body else []


def _when(condition: str, body: list[str]) -> list[str]:
    return _block(f"if ({condition})", body) if condition else body


def _refuse_null(parameter: Parameter, given: str) -> str:
    needed = f" && {parameter.length} > 0" if parameter.length else ""
    return refuse_if(f"!{given}{needed}", f'fail(MPI_ERR_ARG, "{parameter.name} is a null pointer")')


def _label(parameter: Parameter) -> str:
    """The C for the name of the argument, or of its element i, in a message."""
    return f'"{parameter.name}"' if parameter.length is None else f'element_name("{parameter.name}", i)'


def _keep_rule(parameter: Parameter, rule: Rule | None, value: str) -> list[str]:
    if not rule or parameter.direction == "out":
        return []
    text, values = f"%s {rule.reason}", [_label(parameter)]
    if isinstance(parameter.kind, Number):
        text, values = f"%s is %lld, but {rule.reason}", [*values, f"(long long){value}"]
    if rule.reason_values:
        values.append(rule.reason_values.format(*parameter.arguments))
    broken = rule.broken.format(*parameter.arguments).replace("$", value)
    return [refuse_if(broken, f'fail({rule.error_class}, "{text}", {", ".join(values)})')]


def _fit(uses: list[Use], rule: list[str]) -> list[str]:
    """One test on the short path stands for a datatype's rule and for the checks of its buffers."""
    if not uses:
        return rule
    suspect = " || ".join(dict.fromkeys(use.suspect for use in uses))
    checks = [f"if ((error = {use.check})) goto done;" for use in uses if use.check]
    return _when(f"unlikely({suspect})", rule + checks) if checks else [decline_if(suspect)]


def _take(parameter: Parameter, kind: Number | Handle, given: str, value: str, uses: list[Use]) -> list[str]:
    """From the program's value to the core's."""
    if parameter.direction == "out":
        return []
    if isinstance(kind, Number):
        return [f"{value} = {given};"] * (given != value) + _keep_rule(parameter, kind.rule, value)
    number = f"HANDLE_NUMBER({given})"
    missing = f"!{value} && {given} != {kind.null}" if kind.nullable else f"!{value}"
    rule = _fit(uses, _keep_rule(parameter, kind.rule, value))
    return [f"{value} = {kind.finder}(&{kind.name}_handles, {number});",
            *(f"if (unlikely(!{value}) && {given} == {kind.null} && !{count}) "
              f"{value} = datatype_of_nothing();" for count in parameter.arguments),
            refuse_if(missing, f"refuse_handle(&{kind.name}_handles, {_label(parameter)}, {number})"),
            *_when(value if kind.nullable else "", rule)]


def _give(parameter: Parameter, kind: Number | Handle, large: bool, given: str, value: str) -> list[str]:
    """From the core's value to the program's."""
    if parameter.direction == "in":
        return []
    if isinstance(kind, Number):
        narrowed = f"int_or_undefined({value})" if c_element(kind, large) == "int" else value
        return [f"if (!error) {given} = {narrowed};"]
    if parameter.direction == "inout":
        return [f"if (!{value}) {given} = {kind.null};"]
    handle = f"({kind.c_type})(uintptr_t){kind.giver}({value})"
    if parameter.length is not None:
        return [f"if ({value}) {given} = {handle};"]
    return [f"{given} = {value} ? {handle} : {kind.null};"]


def _is_converted(parameter: Parameter, kind: Number | Handle, large: bool) -> bool:
    if isinstance(kind, Handle):
        return True
    by_value = parameter.direction == "in" and parameter.length is None
    return not by_value and c_element(kind, large) == "int" and kind.core_type != "int"


def _scalar(parameter: Parameter, kind: Number | Handle, large: bool, uses: list[Use]) -> Passage:
    name, by_value = parameter.name, parameter.direction == "in"
    passage = Passage(name, name)
    if _is_converted(parameter, kind, large):
        passage = Passage(f"given_{name}", name if by_value else f"&{name}",
                          [f"{declare(core_element(kind), name)} = 0;"])
    given = passage.given if by_value else f"*{passage.given}"
    checks = [] if by_value else [_refuse_null(parameter, passage.given)]
    checks += _take(parameter, kind, given, name if passage.variables else given, uses)
    passage.before = _when(parameter.condition, checks)
    if passage.variables:
        passage.after = _when(parameter.condition, _give(parameter, kind, large, given, name))
    return passage


def _array(parameter: Parameter, kind: Number | Handle, large: bool, uses: list[Use]) -> Passage:
    name = parameter.name
    passage = Passage(name, name)
    if not parameter.length:
        return passage
    each = f"for (int64_t i = 0, end = {parameter.length}; i < end; i++)"
    if isinstance(kind, Handle) and kind.raw:
        check = [f"const struct {kind.name} *found;", *_take(parameter, kind, f"{name}[i]", "found", [])]
        return Passage(name, f"({core_type(parameter)}){name}",
                       before=[_refuse_null(parameter, name), *_block(each, check)])
    setting: list[str] = []
    if _is_converted(parameter, kind, large):
        passage = Passage(f"given_{name}", name, clean_up=[f"scratch_release(&{name}_space);"])
        passage.variables = [f"{declare(core_element(kind), '*' + name)} = NULL;", f"SCRATCH({name}_space);"]
        passage.before = [f"{name} = scratch_take(&{name}_space, {parameter.length});"]
        passage.after = _block(each, _give(parameter, kind, large, f"given_{name}[i]", f"{name}[i]"))
        if parameter.condition or parameter.direction == "out":
            setting = [f"{name}[i] = 0;"]
    taking = _when(parameter.condition, _take(parameter, kind, f"{passage.given}[i]", f"{name}[i]", []))
    passage.before.insert(0, _refuse_null(parameter, passage.given))
    passage.before += _block(each, setting + taking) + _fit(uses, [])
    return passage


def _buffer(parameter: Parameter) -> Passage:
    name, contents = parameter.name, ", ".join(parameter.arguments)
    broken = f"buffer_is_bad({name}, {contents})" if contents else f"{name} == MPI_IN_PLACE"
    refusal = _when(parameter.condition, [refuse_if(broken, f'refuse_buffer("{name}", {name})')])
    return Passage(name, name, before=_when(f"buffer_is_special({name})", refusal))


def passage_of(parameter: Parameter, large: bool, uses: list[Use]) -> Passage:
    kind, name = parameter.kind, parameter.name
    if isinstance(kind, (Number, Handle)):
        return (_scalar if parameter.length is None else _array)(parameter, kind, large, uses)
    if isinstance(kind, Buffer):
        return _buffer(parameter)
    passage = Passage(name, name)
    if isinstance(kind, Pointer) and kind.written == "MPI_Status *":
        passage.before = [f"if (status_is_ignored({name})) {name} = NULL;"]
    if not kind.nullable:
        passage.before += _when(parameter.condition, [_refuse_null(parameter, name)])
    if isinstance(kind, Callback):
        passage.argument = f"CALLBACK({large and kind.large_caller or kind.caller}, {name})"
    elif isinstance(kind, Pointer) and core_type(parameter) != c_type(parameter, large):
        passage.argument = f"({core_type(parameter)}){name}"
    return passage
