#include "base/pages.h"
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22 // Linux 5.14; before that the call fails, and pages come by faults
#define MADV_POPULATE_WRITE 23
#endif

static char *page_of(char *address)
{
    return address - (uintptr_t)address % getpagesize();
}

bool pages_bring_in(char *start, size_t bytes, bool to_write)
{
    char *page = page_of(start);
    return madvise(page, start + bytes - page, to_write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

// The pages at the ends may be shared with a neighbor, or with the allocator's notes.
static bool is_absent(char *start, size_t bytes)
{
    unsigned char present;
    return mincore(page_of(start + bytes / 2), 1, &present) == 0 && !(present & 1);
}

// To ask about one page takes about as long as to copy eight, and to bring in pages that are there already
// takes longer than to copy them.
void pages_prepare_many(char *start, size_t bytes)
{
    enum { LONGEST_PAUSE = 32 << 20 };
    static size_t pause, unasked; // bytes between two questions, and before the next
    if (likely(unasked >= bytes)) {
        unasked -= bytes;
    } else if (is_absent(start, bytes) && pages_bring_in(start, bytes, true)) {
        pause = unasked = 0;
    } else {
        unasked = pause;
        pause = MIN(4 * pause + bytes, LONGEST_PAUSE);
    }
}
