// Many programs ask for MPI_THREAD_MULTIPLE and then call from one thread. So a thread that has taken the
// gate's mutex many times in a row is favoured: it passes with plain stores, until another pays for both with
// membarrier.
#pragma once
#include "base/compiler.h"

// Before all else. False if the kernel has no such call, or forbids it; nobody is then favoured.
bool favour_open(void);
// A full fence on every thread of the process. A program may forbid it after MPI_Init.
bool fence_all_threads(void);

// Unless this gives NULL, the caller is favoured, and is now inside.
struct favour *favour_enter(void);
void favour_leave(struct favour *favour);
// Whether another thread is waiting for the favoured one to leave.
bool favour_is_ending(void);

// The rest need the mutex.

// For a thread of the program's. Returns once no other is inside.
void favour_note_entry(void);
// For one of Weft's own, which ends no favour. False if the favoured thread is inside.
bool favour_suspend(void);
void favour_resume(void);
