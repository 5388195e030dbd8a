"""What a parameter can be: its type in C, its type in the core, and the rules that its value must keep."""
from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Union


@dataclass(frozen=True)
class Rule:
    """C fragments, in which $ is the value and {0}, {1}... are the kind's arguments."""
    broken: str
    error_class: str
    reason: str  # follows "count is -1, but "
    reason_values: str = ""
    unusual: str = ""  # if some values that keep the rule are left to a frequent function's general way


@dataclass(frozen=True)
class Number:
    c_type: str
    large_type: str = ""  # in the _c form, where that differs
    rule: Rule | None = None
    default_arguments: tuple[str, ...] = ()

    @property
    def core_type(self) -> str:
        return "int64_t" if self.large_type or self.c_type.startswith("MPI_") else self.c_type


@dataclass(frozen=True)
class Handle:
    """Names a `struct NAME` in the table NAME_handles."""
    c_type: str
    name: str
    null: str
    nullable: bool = False
    giver: str = "object_hand_out"  # a C function from an object that the core gives out to its number
    has_errhandler: bool = False
    leads_to: str = ""  # or else C for the subject whose handler hears of errors, with $ for the object
    proves_running: bool = False  # none exists outside MPI_Init...MPI_Finalize or a session
    rule: Rule | None = None
    held: bool = True  # by each call that is given it: see mpi/hold.h
    finder: str = "handle_find"  # a C function from the table and a number to the object
    raw: bool = False  # an array of them is checked, but the core then works on the program's own


@dataclass(frozen=True)
class Pointer:
    """The same for one value as for an array. `read` is for direction in, `written` for the others."""
    read: str
    written: str
    core_read: str = ""  # where it differs
    core_written: str = ""
    nullable: bool = False


@dataclass(frozen=True)
class Buffer:
    """Data to move. Its arguments, if it has any, are its count and datatype."""


@dataclass(frozen=True)
class Callback:
    """Reaches the core as a `struct callback`, with the function that calls it in this language."""
    c_type: str
    caller: str
    large_type: str = ""
    large_caller: str = ""
    nullable: bool = False


Kind = Union[Number, Handle, Pointer, Buffer, Callback]


def _not_negative(error_class: str, unless: str = "") -> Rule:
    if unless:
        reason = f"it may not be negative, unless it is {unless}"
        return Rule(f"$ < 0 && $ != {unless}", error_class, reason, unusual="$ < 0")
    return Rule("$ < 0", error_class, "it may not be negative")


def _rank(no_rank: str, error_class: str, size: str = "peer_count", unless: str = "") -> Number:
    broken = " && ".join([f"unlikely({no_rank})", *(f"$ != MPI_{name}" for name in unless.split())])
    rule = Rule(broken, error_class, "the ranks are 0 to %d", f"{{0}}->{size} - 1", no_rank)
    return Number("int", rule=rule, default_arguments=("comm",))


def _handle(name: str) -> Handle:
    return Handle(f"MPI_{name.title()}", name, f"MPI_{name.upper()}_NULL")


def _subject(name: str, rule: Rule | None = None) -> Handle:
    return replace(_handle(name), has_errhandler=True, proves_running=True, rule=rule)


def _comm_with(broken: str, topology: str) -> Handle:
    return _subject("comm", Rule(f"topology_kind($) {broken}", "MPI_ERR_TOPOLOGY", f"has no {topology}"))


def _anytime(name: str, leads_to: str = "") -> Handle:
    return replace(_handle(name), finder="anytime_find", giver="anytime_hand_out", leads_to=leads_to)


def _tool_handle(name: str) -> Pointer:
    return Pointer(f"MPI_T_{name}", f"MPI_T_{name} *", "uintptr_t", "uintptr_t *")


_NO_PEER = "!comm_has_peer({0}, $)"
_NO_MEMBER = "(unsigned)$ >= (unsigned){0}->size"
_REQUEST = replace(_handle("request"), giver="handle_value", proves_running=True, held=False)

# With `?` after it, a kind also takes its null handle or a null pointer, which reaches the core as NULL.
KINDS: dict[str, Kind] = {
    "int": Number("int"),
    "logical": Number("int"),
    "index": Number("int"),  # into an array, so Fortran counts from 1
    "double": Number("double"),
    "aint": Number("MPI_Aint"),
    "int64": Number("MPI_Count"),
    "file_offset": Number("MPI_Offset"),
    "length": Number("int", rule=_not_negative("MPI_ERR_ARG")),
    "aint_size": Number("MPI_Aint", rule=_not_negative("MPI_ERR_ARG")),
    "int_count": Number("int", rule=_not_negative("MPI_ERR_COUNT")),
    "int64_count": Number("MPI_Count", rule=_not_negative("MPI_ERR_COUNT")),
    "count": Number("int", "MPI_Count", _not_negative("MPI_ERR_COUNT")),
    "size": Number("int", "MPI_Count", _not_negative("MPI_ERR_ARG")),
    "displacement": Number("int", "MPI_Aint"),
    "offset": Number("int", "MPI_Count"),
    "byte_offset": Number("MPI_Aint", "MPI_Count"),
    "byte_size": Number("MPI_Aint", "MPI_Count", _not_negative("MPI_ERR_ARG")),
    "tag": Number("int", rule=_not_negative("MPI_ERR_TAG")),
    "tag_or_any": Number("int", rule=_not_negative("MPI_ERR_TAG", "MPI_ANY_TAG")),
    "rank": _rank(_NO_PEER, "MPI_ERR_RANK"),
    "dest": _rank(_NO_PEER, "MPI_ERR_RANK", unless="PROC_NULL"),
    "source": _rank(_NO_PEER, "MPI_ERR_RANK", unless="PROC_NULL ANY_SOURCE"),
    "member": _rank(_NO_MEMBER, "MPI_ERR_RANK", "size"),  # of a group, or a local group
    "member_or_null": _rank(_NO_MEMBER, "MPI_ERR_RANK", "size", unless="PROC_NULL"),
    "color": Number("int", rule=_not_negative("MPI_ERR_ARG", "MPI_UNDEFINED")),
    "window_size": Number("MPI_Aint", rule=_not_negative("MPI_ERR_SIZE")),
    "disp_unit": Number("int", "MPI_Aint", Rule("$ <= 0", "MPI_ERR_DISP", "it must be positive")),
    "root": _rank("!comm_takes_root({0}, $)", "MPI_ERR_ROOT"),

    "comm": _subject("comm"),
    "intracomm": _subject("comm", Rule("comm_is_inter($)", "MPI_ERR_COMM", "is an intercommunicator")),
    "intercomm": _subject("comm", Rule("!comm_is_inter($)", "MPI_ERR_COMM", "is not an intercommunicator")),
    "topology_comm": _comm_with("== MPI_UNDEFINED", "topology"),
    "cart_comm": _comm_with("!= MPI_CART", "Cartesian topology"),
    "graph_comm": _comm_with("!= MPI_GRAPH", "graph topology"),
    "dist_graph_comm": _comm_with("!= MPI_DIST_GRAPH", "distributed graph topology"),
    "session": _subject("session"),
    "win": _subject("win"),
    "file": replace(_handle("file"), has_errhandler=True),
    "request": _REQUEST,
    "raw_request": replace(_REQUEST, raw=True),
    "message": replace(_handle("message"), giver="handle_value", proves_running=True, held=False,
                       leads_to="message_subject($)"),
    "datatype": replace(_handle("datatype"), rule=Rule("!$->committed", "MPI_ERR_TYPE", "is not committed")),
    "any_datatype": _handle("datatype"),
    "op": replace(_handle("op"), held=False),
    "group": replace(_handle("group"), leads_to="group_subject($)"),
    "info": _anytime("info"),
    "errhandler": _anytime("errhandler"),
    "new_comm_errhandler": _anytime("errhandler", leads_to="unmade_subject(HANDLES_COMM, $)"),
    "new_session_errhandler": _anytime("errhandler", leads_to="unmade_subject(HANDLES_SESSION, $)"),
    "keyval": Handle("int", "keyval", "MPI_KEYVAL_INVALID", giver="handle_value", held=False,
                     finder="keyval_find"),

    "buffer": Buffer(),
    "string": Pointer("const char *", "char *"),
    "address": Pointer("void *", "void *", core_written="void **"),  # a value that is only handed on
    "location": Pointer("const void *", "", nullable=True),  # never read, so any value will do
    "status": Pointer("const MPI_Status *", "MPI_Status *", "const struct status *", "struct status *"),
    "fortran_status": Pointer("const MPI_Fint *", "MPI_Fint *", "const struct status *", "struct status *"),
    "f08_status": Pointer("const MPI_F08_status *", "MPI_F08_status *", "const struct status *",
                          "struct status *"),
    "weights": Pointer("const int *", "int *", nullable=True),  # or MPI_UNWEIGHTED, or MPI_WEIGHTS_EMPTY
    "ranges": Pointer("int (*)[3]", ""),
    "arguments": Pointer("char **", "char ***"),
    "argument_count": Pointer("", "int *"),
    "argument_list": Pointer("char **", "", nullable=True),  # ends with NULL; or MPI_ARGV_NULL
    "argument_lists": Pointer("char ***", "", nullable=True),  # `count` of those; or MPI_ARGVS_NULL
    "commands": Pointer("char **", ""),  # `count` strings
    "error_codes": Pointer("", "int *", nullable=True),  # or MPI_ERRCODES_IGNORE

    "user_function": Callback("MPI_User_function", "call_user_function",
                              "MPI_User_function_c", "call_user_function_c"),
    "comm_errhandler_function": Callback("MPI_Comm_errhandler_function", "call_errhandler"),
    "session_errhandler_function": Callback("MPI_Session_errhandler_function", "call_errhandler"),
    "file_errhandler_function": Callback("MPI_File_errhandler_function", "call_errhandler"),
    "datarep_conversion_function": Callback("MPI_Datarep_conversion_function", "call_conversion",
                                            "MPI_Datarep_conversion_function_c", "call_conversion_c", True),
    "datarep_extent_function": Callback("MPI_Datarep_extent_function", "call_datarep_extent"),
    "type_copy_function": Callback("MPI_Type_copy_attr_function", "call_attribute_copy", nullable=True),
    "type_delete_function": Callback("MPI_Type_delete_attr_function", "call_attribute_delete", nullable=True),
    "comm_copy_function": Callback("MPI_Comm_copy_attr_function", "call_attribute_copy", nullable=True),
    "comm_delete_function": Callback("MPI_Comm_delete_attr_function", "call_attribute_delete", nullable=True),
    "win_errhandler_function": Callback("MPI_Win_errhandler_function", "call_errhandler"),
    "win_copy_function": Callback("MPI_Win_copy_attr_function", "call_attribute_copy", nullable=True),
    "win_delete_function": Callback("MPI_Win_delete_attr_function", "call_attribute_delete", nullable=True),
    "grequest_query_function": Callback("MPI_Grequest_query_function", "call_grequest_query"),
    "grequest_free_function": Callback("MPI_Grequest_free_function", "call_grequest_free"),
    "grequest_cancel_function": Callback("MPI_Grequest_cancel_function", "call_grequest_cancel"),
    "checkpoint_function": Callback("MPIX_Checkpoint_function", "call_grequest_free"),  # called alike

    # MPI_T's functions check their own arguments and raise no error, so these reach the core as they are.
    **{f"t_{name}": Number("int") for name in ("error", "verbosity", "bind", "scope", "class")},
    **{f"t_{name}": _tool_handle(name) for name in
       ("enum", "cvar_handle", "pvar_session", "pvar_handle", "event_registration", "event_instance")},
    **{f"t_{name}": Pointer(f"MPI_T_{name} *", "", "any_function *") for name in
       ("event_cb_function", "event_free_cb_function", "event_dropped_cb_function")},
    "t_cb_safety": Pointer("MPI_T_cb_safety", "", "int"),
    "t_source_order": Pointer("", "MPI_T_source_order *", core_written="int *"),
    "t_datatype": Pointer("", "MPI_Datatype *", core_written="raw_handle *"),
    "t_info": Pointer("MPI_Info", "MPI_Info *", "uintptr_t", "void *"),  # only events have any
}


def find_kind(name: str) -> Kind:
    kind = KINDS[name.removesuffix("?")]
    if name.endswith("?") and isinstance(kind, (Handle, Pointer, Callback)):
        return replace(kind, nullable=True)
    return kind
