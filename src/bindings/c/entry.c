#include "bindings/c/entry.h"
#include "mpi/tools/statistics.h"
#include <stdio.h>

_Static_assert(sizeof(struct status) == sizeof(MPI_Status), "the core writes to the program's statuses");
_Static_assert(sizeof(MPI_Aint) == sizeof(int64_t), "the core reads the program's arrays of addresses");

static NO_INLINE void enter_slowly(struct holds *holds, const char *function, struct handles_given given)
{
    if (profiling) statistics_call_begins(function);
    if (!gate.locking) return;
    gate_lock();
    holds_defer(holds, given);
}

// A favoured thread need save no registers.
NO_INLINE void enter_by_detour(struct holds *holds, const char *function, struct handles_given given)
{
    if (likely(!profiling && gate_lock_by_favour()))
        holds_defer(holds, given);
    else
        enter_slowly(holds, function, given);
}

static NO_INLINE void leave_slowly(struct holds *holds)
{
    if (profiling) statistics_call_ends();
    if (!gate.locking) return;
    if (!holds_drop_deferred(holds)) holds_release(holds);
    gate_unlock();
}

NO_INLINE void leave_by_detour(struct holds *holds)
{
    if (likely(!profiling && holds_drop_deferred(holds)))
        gate_unlock();
    else
        leave_slowly(holds);
}

int leave_failing(struct holds *holds, const char *function, const void *subject, int error)
{
    error_blame_unless_known(subject); // while it is still held
    gate_step_out();
    leave_by_detour(holds);
    return error_raise(function, NULL, error);
}

int leave_alone_failing(const char *function, const void *subject, int error)
{
    error_blame_unless_known(subject);
    gate_leave_alone();
    return error_raise(function, NULL, error);
}

int refuse_buffer(const char *name, const void *buffer)
{
    if (buffer) return fail(MPI_ERR_BUFFER, "%s may not be MPI_IN_PLACE here", name);
    return fail(MPI_ERR_BUFFER, "%s is a null pointer", name);
}

const char *element_name(const char *name, int64_t index)
{
    static _Thread_local char text[64];
    snprintf(text, sizeof text, "%s[%lld]", name, (long long)index);
    return text;
}
