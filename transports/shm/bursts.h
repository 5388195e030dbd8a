// In a halo exchange a rank sends each neighbour a few messages, and then waits for as many. Taken one by
// one, each crosses between the cores alone. So where such bursts keep their lengths, their lines are fetched
// and claimed together.
#pragma once
#include <stdbool.h>

// For a wait with several receives posted. If bursts are due and come within a microsecond or so, this
// fetches them, calls `take` and returns true. It stops if trials show that the program runs faster without.
bool bursts_await(void (*take)(void));
