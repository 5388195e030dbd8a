// When a reader looks. One that polls a line before it is written takes it from the writer, and so makes the
// message cross between the cores twice. Each of these spins for a few microseconds at most.
#pragma once
#include "transports/shm/shm.h"

// From this length, an exchange fetches its peer's message during its own local copy, and not in the wait.
enum { FETCHED_IN_COPY = 2 << 10 };

// Before the channel is polled for one message of up to `bytes`. Where a peer's answers take a steady time,
// this waits that long. It stops doing so if trials show that the program runs faster without.
void rhythm_await(struct channel *channel, size_t bytes);

// After polling has found nothing, with `expected` messages still to come. If this rank has only been reading
// one stream, this lets its writer get some way ahead.
void rhythm_lag(size_t expected);
