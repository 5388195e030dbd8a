// Waits that last, for whatever finds and explains hangs. A short wait pays nothing for this.
#pragma once
#include "engine/transfer.h"

struct stall {
    int64_t waited; // nanoseconds since the call first found nothing to do
    // At most one is known.
    const struct completion *awaited;
    const struct envelope *probed;
};

// `watch` is called after each nap of a wait that has lasted a tenth of a second, and now and then with NULL
// in a program that polls in vain. It runs on the program's thread, past the gate. NULL ends the watch.
void stall_watch(void (*watch)(const struct stall *));
// In a control handler or an errand: the wait that it interrupts, or NULL.
const struct stall *stall_now(void);
// Past the gate: whether some thread is asleep in a wait.
bool stall_has_sleepers(void);

// As arrival_find(), but it waits for one.
struct arrival *arrival_await(const struct envelope *wanted);
// The same after a poll.
struct arrival *arrival_poll(const struct envelope *wanted);
