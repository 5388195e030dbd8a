// Waiting on a crowded node, where ranks take turns on the cores.
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { FEW_CORES = 8 };

// As shm_poll(), but for a few polls a collective's long message that has no receive stays where it is. A
// rank finds the messages of whole turns at once, and the others on its core would wait while it copied them
// aside.
bool turns_poll(void);

// For a rank that could go on, such as one that only tests.
void turns_yield(void);

// Yields, unless no other rank on this core could go on: a rank that gives way just before its message comes
// loses a whole round of turns.
void turns_give_way(int64_t now, int64_t idle_time);
