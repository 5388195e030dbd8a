// Datatypes. A derived one has a layout of its own and lives exactly as long as that does, so whatever holds
// the layout for a pending operation also holds the datatype.
#pragma once
#include "data/layout.h"
#include "mpi/attribute.h"

// The arrays into which MPI_Type_get_contents sorts a constructor's numbers.
enum number_class { INTEGERS, ADDRESSES, LARGE_COUNTS, NUMBER_CLASSES };

struct datatype {
    struct object object;
    struct layout *layout;
    bool committed;
    // 0 until then. Afterwards no size or place overflows in a block for each rank of any job, if counts
    // and displacements are below this.
    int64_t count_limit;
    uint64_t plain_limit; // the same if its bytes lie in one run from the buffer's address, and otherwise 0
    int loans;            // how many of the program's references are only lent to its callbacks
    char *name;
    struct attributes attributes; // deleted when the program frees its last handle
    // How it was made.
    int combiner;
    int64_t number_counts[NUMBER_CLASSES], *numbers[NUMBER_CLASSES];
    int64_t old_count;
    struct datatype **olds; // their layouts are retained
    // Most need no more room for those than this.
    struct datatype *only_old;
    int64_t few_numbers[12];
};

extern INTERNAL struct handle_table datatype_handles;

// Makes the named ones.
void datatypes_start(void);

// Gives `*result` a new datatype that takes over the caller's reference to `layout`, or fails if the layout
// is NULL because it overflowed.
int datatype_derive(int combiner, struct layout *layout, int64_t old_count, struct datatype *const *olds,
                    struct datatype **result);

void datatype_commit(struct datatype *datatype);

static ALWAYS_INLINE bool datatype_is_plain(const struct datatype *datatype, int64_t count)
{
    if ((uint64_t)count >= datatype->plain_limit) return false;
    if (count < 0 || !datatype->layout->dense || datatype->layout->true_lower_bound) __builtin_unreachable();
    return true;
}

// Around a callback that is given the datatype: its handle works for that long, even if the program frees it.
uint32_t datatype_lend(struct datatype *datatype);
void datatype_end_loan(struct datatype *datatype);

struct recorded_numbers {
    enum number_class kind;
    int64_t count;
    const int64_t *numbers;
};

// Gives a new datatype all the arguments that it is to remember, in their order.
void datatype_record(struct datatype *datatype, size_t count, const struct recorded_numbers *arguments);

// A new reference, for giving to the program.
static inline struct datatype *datatype_retain(struct datatype *datatype)
{
    layout_retain(datatype->layout);
    return datatype;
}
