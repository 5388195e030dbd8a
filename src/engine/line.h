// The kernel gives the ranks that yield on a core their turns in a fixed order, which is one of chance. But
// where the root of collectives moves, it mostly moves up the ranks, as in a block-cyclic factorisation. So
// ranks line up in ascending order, and the one that is next keeps its core.
//
// Both are guesses, about the kernel and about the program. They change no result, and the time that a rank
// may waste on them is rationed.
#pragma once
#include <stdbool.h>
#include <stdint.h>

// Whether a rank that needs one message, from a `source` on the node that can go on, is to keep its core.
// `need` tells that message from others.
bool line_is_next(int64_t now, int source, uint64_t need);

// For every rank that is about to give way. True if it has stepped out of the line, which does as well.
bool line_keep(int64_t now, bool may_step_out);
