// Arrays that last for one call or operation. The C library would hand the pages of long ones back to the
// kernel, and faulting them in for the next call takes several times as long as using them.
#pragma once
#include "base/memory.h"

// For any thread, in any order.
NEVER_NULL void *borrow(size_t count, size_t bytes_each);
void give_back(void *array);
// Frees the arrays that are kept for the next call.
void borrowing_stop(void);
