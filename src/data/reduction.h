// Combining two streams of elements. Operands are packed, whatever the datatype, and need no alignment.
#pragma once
#include "data/layout.h"

// out = left op right, over whole elements. `out` may be either operand; otherwise nothing overlaps.
typedef void reduce_kernel(void *out, const void *left, const void *right, size_t bytes);

enum reduce_operation {
    REDUCE_SUM,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_PROD,
    REDUCE_BAND,
    REDUCE_BOR,
    REDUCE_BXOR,
    REDUCE_LAND,
    REDUCE_LOR,
    REDUCE_LXOR,
    REDUCE_MINLOC,
    REDUCE_MAXLOC,
    REDUCE_REPLACE, // out = left: as in a user's function, `left` comes in and `right` was there
    REDUCE_NO_OP,   // out = right
    REDUCE_OPERATION_COUNT
};

// As memcpy(), for at least a cache line.
typedef void copy_kernel(char *to, const char *from, size_t bytes);

struct kernel_set {
    const char *name;           // of the instruction set
    copy_kernel *copy, *stream; // the second leaves its target in no cache
    // As `copy`, and meanwhile brings as many bytes at `ahead` into the cache.
    void (*copy_fetching)(char *to, const char *from, size_t bytes, const char *ahead);
    const struct copier *medium_blocks;
    reduce_kernel *kernels[ELEMENT_MIXED + 1][REDUCE_OPERATION_COUNT];
    reduce_kernel *padded[2][2]; // see reduction_padded_kernel()
};

// Every set gives the same bits. The portable one serves until reduction_choose_kernels() is called.
extern INTERNAL const struct kernel_set *reduction_kernels;

// Call after settings_load(). False, with the reason in failure_text(), if WEFT_SIMD names an instruction set
// that this processor lacks.
bool reduction_choose_kernels(void);

// NULL if the operation does not apply to such elements. Pass a layout's `element`; the unit is then
// element_layouts[element].size.
static inline reduce_kernel *reduction_kernel(enum reduce_operation operation, enum element element)
{
    return reduction_kernels->kernels[element][operation];
}

// One for operands that are not packed, but lie as `layout` says; its `bytes` still leave the padding out.
// NULL unless that is the layout of MPI_LONG_INT or MPI_DOUBLE_INT, and the instruction set can skip the
// padding.
static inline reduce_kernel *reduction_padded_kernel(reduce_kernel *packed, const struct layout *layout)
{
    bool real = layout == &element_layouts[ELEMENT_DOUBLE_INT];
    if (!real && layout != &element_layouts[ELEMENT_LONG_INT]) return NULL;
    for (int most = 0; most < 2; most++)
        if (packed == reduction_kernel(REDUCE_MINLOC + most, layout->element))
            return reduction_kernels->padded[real][most];
    return NULL;
}

// A value: copying it keeps an operation usable after the program has freed it.
struct reduction {
    reduce_kernel *kernel; // NULL for a user's operation, which may run only on a user's thread
    size_t unit;           // bytes in one packed element
    bool commutative;
    struct {
        // inout = in op inout, on `count` elements that lie as `layout` says.
        void (*call)(const struct reduction *self, void *in, void *inout, int64_t count);
        void (*caller)(void), (*function)(void), *datatype; // for `call`
        struct layout *layout;
    } user;
};

void reduction_apply_user(const struct reduction *, void *out, const void *left, const void *right,
                          size_t bytes);

static inline void reduction_apply(const struct reduction *reduction, void *out, const void *left,
                                   const void *right, size_t bytes)
{
    if (likely(reduction->kernel))
        reduction->kernel(out, left, right, bytes);
    else
        reduction_apply_user(reduction, out, left, right, bytes);
}
