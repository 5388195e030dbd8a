#include "base/borrow.h"
#include <malloc.h>
#include <stdatomic.h>

enum { SHORTEST_KEPT = 32 << 10, LONGEST_KEPT = 4 << 20 };

static void *_Atomic kept[3]; // as many as one constructor of datatypes has

static bool is_worth_keeping(size_t bytes)
{
    return bytes >= SHORTEST_KEPT && bytes <= LONGEST_KEPT;
}

void *borrow(size_t count, size_t bytes_each)
{
    size_t bytes;
    bool suits = !__builtin_mul_overflow(count, bytes_each, &bytes) && is_worth_keeping(bytes);
    void *array = NULL;
    for (size_t i = 0; suits && !array && i < LENGTH(kept); i++) array = atomic_exchange(&kept[i], NULL);
    if (array && malloc_usable_size(array) >= bytes) return array;
    free(array);
    return reallocate(NULL, count, bytes_each);
}

void give_back(void *array)
{
    bool suits = is_worth_keeping(malloc_usable_size(array));
    for (size_t i = 0; suits && array && i < LENGTH(kept); i++) array = atomic_exchange(&kept[i], array);
    free(array);
}

void borrowing_stop(void)
{
    for (size_t i = 0; i < LENGTH(kept); i++) free(atomic_exchange(&kept[i], NULL));
}
