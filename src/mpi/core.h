// This room is MPI's meaning, written once for every ABI and language. A function named core_* is the body of
// a row of the API table, and its prototype is generated, in "core/CHAPTER.h". It runs inside the gate, on
// arguments that have passed the table's checks, with objects in place of handles and NULL for a null handle.
// Only a kind named raw_* stays a handle.
// It returns MPI_SUCCESS or fail(CLASS, ...). An object that it gives out comes with one reference.
// The room is compiled once for each ABI, with that one's constants: assume nothing of their values or order.
#pragma once
#include "base/error.h"
#include "core/constants.h"

// Which of a row's functions was called. The blocking one has no request.
enum form { FORM_BLOCKING, FORM_IMMEDIATE, FORM_PERSISTENT };

// The program's function, and the binding's function that calls it. Each use declares the type of `caller`.
typedef void any_function(void);
struct callback {
    any_function *caller, *function;
};

// Around the program's callbacks, which may wait for another thread that needs MPI: for an interpreter's
// lock, say. They may call MPI themselves, so their callers are ready for anything to change meanwhile.
void callback_begins(void);
void callback_ends(void);

// A struct status lies as the ABI's MPI_Status does. A pointer to one is NULL where the program ignores it.
// Only the calls that complete several requests may touch `error`.
static inline void status_set(struct status *status, int source, int tag, size_t bytes)
{
    if (!status) return;
    status->source = source;
    status->tag = tag;
    status->cancelled = false;
    status->bytes = (int64_t)bytes;
}

static inline void status_set_empty(struct status *status)
{
    status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
}

// From the first MPI_Init or MPI_Session_init, until nothing can use the engine again.
extern INTERNAL bool library_running;
COLD int refuse_not_running(void);

// Copies as much of `text` as fits in `capacity` bytes with a terminator, and returns the copy's length.
int copy_text(char *target, int capacity, const char *text);
// An object's name is NULL, or is to be freed. Neither can fail.
int name_set(char **name, const char *text);
int name_get(const char *name, char *text, int *length);
