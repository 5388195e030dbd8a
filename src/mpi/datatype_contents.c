// Remembers the arguments that made a datatype, and gives them back.
#include "base/memory.h"
#include "core/datatypes.h"
#include "data/span.h"
#include "mpi/datatype.h"

// The classes follow each other in one array.
void datatype_record(struct datatype *datatype, size_t count, const struct recorded_numbers *arguments)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        datatype->number_counts[arguments[i].kind] += arguments[i].count;
        total += (size_t)arguments[i].count;
    }
    int64_t *next[NUMBER_CLASSES], *room = datatype->few_numbers;
    if (total > LENGTH(datatype->few_numbers)) room = reallocate(NULL, total, sizeof *room);
    for (int kind = 0; kind < NUMBER_CLASSES; room += datatype->number_counts[kind++])
        datatype->numbers[kind] = next[kind] = room;
    for (const struct recorded_numbers *row = arguments; row < arguments + count; row++) {
        copy_bytes(next[row->kind], row->numbers, (size_t)row->count * sizeof *room);
        next[row->kind] += row->count;
    }
}

static int refuse_large(void)
{
    return fail(MPI_ERR_TYPE, "datatype was made by a _c function, so only the _c functions can decode it");
}

int core_type_get_envelope_c(struct datatype *datatype, int64_t *num_integers, int64_t *num_addresses,
                             int64_t *num_large_counts, int64_t *num_datatypes, int *combiner)
{
    *num_integers = datatype->number_counts[INTEGERS];
    *num_addresses = datatype->number_counts[ADDRESSES];
    *num_large_counts = datatype->number_counts[LARGE_COUNTS];
    *num_datatypes = datatype->old_count;
    *combiner = datatype->combiner;
    return MPI_SUCCESS;
}

int core_type_get_envelope(struct datatype *datatype, int64_t *num_integers, int64_t *num_addresses,
                           int64_t *num_datatypes, int *combiner)
{
    if (datatype->number_counts[LARGE_COUNTS]) return refuse_large();
    return core_type_get_envelope_c(datatype, num_integers, num_addresses, &(int64_t){0}, num_datatypes,
                                    combiner);
}

int core_type_get_contents_c(struct datatype *datatype, int64_t max_integers, int64_t max_addresses,
                             int64_t max_large_counts, int64_t max_datatypes, int *array_of_integers,
                             int64_t *array_of_addresses, int64_t *array_of_large_counts,
                             struct datatype **array_of_datatypes)
{
    if (datatype->combiner == MPI_COMBINER_NAMED)
        return fail(MPI_ERR_TYPE, "datatype is a named one, which has no contents");
    const int64_t *counts = datatype->number_counts;
    const struct {
        const char *name;
        int64_t room, needed;
    } arrays[] = {{"max_integers", max_integers, counts[INTEGERS]},
                  {"max_addresses", max_addresses, counts[ADDRESSES]},
                  {"max_large_counts", max_large_counts, counts[LARGE_COUNTS]},
                  {"max_datatypes", max_datatypes, datatype->old_count}};
    for (size_t i = 0; i < LENGTH(arrays); i++)
        if (arrays[i].room < arrays[i].needed)
            return fail(MPI_ERR_ARG, "%s is %ld, but datatype has %ld", arrays[i].name, arrays[i].room,
                        arrays[i].needed);

    for (int64_t i = 0; i < counts[INTEGERS]; i++) array_of_integers[i] = (int)datatype->numbers[INTEGERS][i];
    for (int64_t i = 0; i < counts[ADDRESSES]; i++) array_of_addresses[i] = datatype->numbers[ADDRESSES][i];
    for (int64_t i = 0; i < counts[LARGE_COUNTS]; i++)
        array_of_large_counts[i] = datatype->numbers[LARGE_COUNTS][i];
    for (int64_t i = 0; i < datatype->old_count; i++)
        array_of_datatypes[i] = datatype_retain(datatype->olds[i]);
    return MPI_SUCCESS;
}

int core_type_get_contents(struct datatype *datatype, int64_t max_integers, int64_t max_addresses,
                           int64_t max_datatypes, int *array_of_integers, int64_t *array_of_addresses,
                           struct datatype **array_of_datatypes)
{
    if (datatype->number_counts[LARGE_COUNTS]) return refuse_large();
    return core_type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes,
                                    array_of_integers, array_of_addresses, NULL, array_of_datatypes);
}
