// An allreduce at a meeting. Each rank adds up a short one for itself, from the parts. A longer one is cut
// into a slice for each rank, and each slice is added up once. So it needs one turn of each rank, and all the
// cores work at it.
#pragma once
#include "coll/schedule/brackets.h"
#include "data/reduction.h"

// Whether such a sum is faster at a meeting; and if so, whether it is to be cut even where it is bracketed
// alike throughout.
bool meet_sum_pays(size_t bytes, int ranks);
bool meet_sum_is_long(size_t bytes, int ranks);

// Before the meeting. Returns the length of this rank's part.
size_t meet_sum_give(const struct brackets *brackets, const char *term);
// Once it has been held. The additions name the ranks by their places on the node.
void meet_sum_take(const struct brackets *brackets, reduce_kernel *kernel, char *result);
