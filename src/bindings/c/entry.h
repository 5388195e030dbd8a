// What the generated C entry points are made of.
#pragma once
#include "bindings/c/callbacks.h"
#include "bindings/c/reach.h"
#include "engine/gate.h"
#include "mpi/anytime.h"
#include "mpi/datatype.h"
#include "mpi/errhandler.h"
#include "mpi/hold.h"
#include "mpi/inspection.h"
#include "mpi/scratch.h"
#include <limits.h>

#define ENTRY __attribute__((visibility("default")))
// An entry point jumps to these, so they take its place on the stack. Their symbols have its name and a
// suffix, and are exported for `weft status` to find.
#define WAY_IN __attribute__((visibility("protected"), noinline))
// A profiler defines MPI_X and calls PMPI_X.
#define WEAK_TWIN(name) ENTRY __attribute__((weak, alias("P" #name))) extern __typeof__(P##name)(name)

// A handle is an int or a pointer, by its kind and the ABI.
#define HANDLE_NUMBER(handle)                                                                                \
    _Generic((handle), int : (uintptr_t)(uint32_t)(uintptr_t)(handle), default : (uintptr_t)(handle))

#define REFUSE(failure)                                                                                      \
    do {                                                                                                     \
        error = (failure);                                                                                   \
        if (!error) __builtin_unreachable();                                                                 \
        goto done;                                                                                           \
    } while (0)

// `subject` is the call's communicator, session, window or file, or NULL.
static ALWAYS_INLINE int leave_ungated(const char *function, const void *subject, int error)
{
    return likely(!error) ? MPI_SUCCESS : error_raise(function, subject, error);
}

// gate_enter() and gate_leave(), with WEFT_STATS and the call's holds behind the test that they make anyway.
void enter_by_detour(struct holds *holds, const char *function, struct handles_given given);
void leave_by_detour(struct holds *holds);

// The numbers are the handles to hold, or 0.
static ALWAYS_INLINE void enter(struct holds *holds, const char *function, uint32_t first, uint32_t second,
                                uint32_t third, uint32_t fourth)
{
    if (unlikely(gate.detour))
        enter_by_detour(holds, function, (struct handles_given){{first, second, third, fourth}});
    gate_step_in();
}

COLD int leave_failing(struct holds *holds, const char *function, const void *subject, int error);

static ALWAYS_INLINE int leave(struct holds *holds, const char *function, const void *subject, int error)
{
    if (unlikely(error)) return leave_failing(holds, function, subject, error);
    gate_step_out();
    if (unlikely(gate.detour)) leave_by_detour(holds);
    return MPI_SUCCESS;
}

// The same after gate_enter_alone().
COLD int leave_alone_failing(const char *function, const void *subject, int error);

static ALWAYS_INLINE int leave_alone(const char *function, const void *subject, int error)
{
    if (unlikely(error)) return leave_alone_failing(function, subject, error);
    gate_leave_alone();
    return MPI_SUCCESS;
}

static inline bool buffer_is_special(const void *buffer)
{
    // In each ABI the two are neighbours, so one comparison finds both.
    return unlikely((uintptr_t)buffer - (uintptr_t)MIN((intptr_t)MPI_IN_PLACE, 0) <= special_buffer_limit);
}

static inline bool status_is_ignored(const MPI_Status *status)
{
    return (uintptr_t)status <= (uintptr_t)MPI_STATUS_IGNORE;
}

// MPI_BOTTOM is a null pointer, and is right only with a datatype that holds addresses.
static inline bool buffer_is_bad(const void *buffer, int64_t count, const struct datatype *datatype)
{
    if (buffer) return buffer == MPI_IN_PLACE;
    return count > 0 && datatype->layout->size > 0 && datatype->layout->true_lower_bound == 0;
}

// In place of MPI_DATATYPE_NULL, which programs written on MPICH give for an empty message.
static inline struct datatype *datatype_of_nothing(void)
{
    return handle_find(&datatype_handles, HANDLE_BYTE);
}

static inline int int_or_undefined(int64_t value)
{
    return value >= INT_MIN && value <= INT_MAX ? (int)value : MPI_UNDEFINED;
}

COLD int refuse_buffer(const char *name, const void *buffer);
// "name[index]", valid until this thread calls it again.
COLD const char *element_name(const char *name, int64_t index);
