// Between two uses of a receive buffer, a program's computation has usually pushed it out of the caches. A
// rank that has to wait for the message spends that time on fetching the buffer, and on bringing in its
// pages if it is new. The copy would otherwise stop for both.
#pragma once
#include <stdbool.h>

// Fetches a few more lines for the posted receives, each line once. False if there were none to fetch.
bool warming_step(void);
