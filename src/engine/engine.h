// The engine's life and its progress. Starting and stopping happen outside the gate; all else inside it.
#pragma once
#include "engine/chore.h"
#include "engine/gate.h"
#include "engine/transfer.h"

// After boot_start(). Makes the job's one fence, so what was published before it can be fetched after it.
// With `threads`, any number of the program's threads may be at the gate together.
void engine_start(bool threads);
// Inside the gate, before the processes agree to stop. A peer that is yet to hear from this one may have to
// ask the launcher who it is, which it cannot do once it is stopping.
void engine_flush(void);
// When every process has finished its operations and said so: sends what is still queued, then closes.
void engine_stop(void);

// If this node's ranks share a few cores, several to each: how many. Otherwise 0. All get the same answer.
int engine_shared_cores(void);

// A few looks at the transports, for the calls that test. It gives way to other ranks on a crowded node.
void engine_poll(void);
// The same, but it stops as soon as `awaited` is done.
void engine_poll_for(const struct completion *awaited);
// For a caller that goes on to wait. It never gives way.
void engine_look_once(void);
// Before polling or waiting for several receives. It may spend a microsecond; see shm/bursts.h. True if it
// may have completed some.
bool engine_await_bursts(void);

// For waiting on any condition: `struct patience patience = {0}; while (!ready) engine_wait_turn(&patience);`
// Turns spin at first, then yield, then sleep, and let other threads through the gate.
struct patience {
    unsigned idle_turns;
    uint32_t began; // in milliseconds, unless 0; it outlasts the turns that find work
    int64_t idle_since;
    int naps;
    uint8_t summons;
    bool all_warm;
};
void engine_wait_turn(struct patience *patience);
void engine_wait(const struct completion *completion);

// The last thing that a call does when it returns with work on `bytes` of data unfinished.
void engine_continue_in_background(size_t bytes);
// If that work reduces: Weft's own threads then round as the caller would.
void engine_note_floating_point_mode(void);

// Once `profiling` is set: send_now() declines everything, so that sends need be counted only on the slow
// way.
void engine_count_every_send(void);
