// New memory, and what the kernel says of its pages. A call that fails ends the test.
#pragma once
#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

static inline char *new_memory(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) err(1, "mmap");
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

static inline bool is_present(char *page)
{
    unsigned char present;
    if (mincore(page, 1, &present)) err(1, "mincore");
    return present & 1;
}

static inline bool kernel_populates(void)
{
    enum { POPULATE_WRITE = 23 };
    return madvise(new_memory(1), 1, POPULATE_WRITE) == 0;
}
