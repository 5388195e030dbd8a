// One system call brings in a run of pages for much less than a fault on each.
#pragma once
#include "base/compiler.h"

// A read maps shared memory for writing too, and several pages at a time if another process has brought them
// in. But it leaves them clean, and the processor then stops at the first store to each. False if the
// kernel would not.
COLD bool pages_bring_in(char *start, size_t bytes, bool to_write);

enum { SHORTEST_PREPARED = 32 << 10 };

void pages_prepare_many(char *start, size_t bytes);

// Before all these bytes are written: brings them in if they are many and seem to be newly allocated. While
// it finds old memory it looks ever more seldom. For one thread at a time.
static inline void pages_prepare(char *start, size_t bytes)
{
    if (bytes >= SHORTEST_PREPARED) pages_prepare_many(start, bytes);
}
