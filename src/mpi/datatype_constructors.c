// The constructors of derived datatypes. `large` says that the program called the _c form.
#include "base/memory.h"
#include "core/datatypes.h"
#include "mpi/datatype.h"
#include "mpi/scratch.h"

static struct recorded_numbers counts(bool large, int64_t count, const int64_t *numbers)
{
    return (struct recorded_numbers){large ? LARGE_COUNTS : INTEGERS, count, numbers};
}

static struct recorded_numbers addresses(bool large, int64_t count, const int64_t *numbers)
{
    return (struct recorded_numbers){large ? LARGE_COUNTS : ADDRESSES, count, numbers};
}

static int derive(int combiner, struct layout *layout, struct datatype *oldtype, struct datatype **newtype,
                  size_t count, const struct recorded_numbers *arguments)
{
    int error = datatype_derive(combiner, layout, 1, &oldtype, newtype);
    if (!error) datatype_record(*newtype, count, arguments);
    return error;
}

int core_type_contiguous(int64_t count, struct datatype *oldtype, struct datatype **newtype, bool large)
{
    struct recorded_numbers arguments = counts(large, 1, &count);
    struct layout *layout = layout_vector(1, count, 0, oldtype->layout);
    return derive(MPI_COMBINER_CONTIGUOUS, layout, oldtype, newtype, 1, &arguments);
}

int core_type_vector(int64_t count, int64_t blocklength, int64_t stride, struct datatype *oldtype,
                     struct datatype **newtype, bool large)
{
    int64_t bytes;
    bool overflows = __builtin_mul_overflow(stride, oldtype->layout->extent, &bytes) && count > 1;
    struct recorded_numbers arguments = counts(large, 3, (int64_t[]){count, blocklength, stride});
    struct layout *layout = overflows ? NULL : layout_vector(count, blocklength, bytes, oldtype->layout);
    return derive(MPI_COMBINER_VECTOR, layout, oldtype, newtype, 1, &arguments);
}

int core_type_create_hvector(int64_t count, int64_t blocklength, int64_t stride, struct datatype *oldtype,
                             struct datatype **newtype, bool large)
{
    struct recorded_numbers arguments[] = {counts(large, 2, (int64_t[]){count, blocklength}),
                                           addresses(large, 1, &stride)};
    struct layout *layout = layout_vector(count, blocklength, stride, oldtype->layout);
    return derive(MPI_COMBINER_HVECTOR, layout, oldtype, newtype, LENGTH(arguments), arguments);
}

int core_type_create_resized(struct datatype *oldtype, int64_t lb, int64_t extent, struct datatype **newtype,
                             bool large)
{
    struct recorded_numbers arguments = addresses(large, 2, (int64_t[]){lb, extent});
    struct layout *layout = layout_resized(oldtype->layout, lb, extent);
    return derive(MPI_COMBINER_RESIZED, layout, oldtype, newtype, 1, &arguments);
}

// The combiner says whether there is one length or many, and what displacements count.
static int create_indexed(int combiner, int64_t count, const int64_t *lengths, const int64_t *displacements,
                          struct datatype *oldtype, struct datatype **newtype, bool large)
{
    bool one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool in_extents = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_INDEXED;
    struct layout_index index = {count, in_extents ? oldtype->layout->extent : 1, displacements, lengths,
                                 one_length};
    struct recorded_numbers arguments[] = {counts(large, 1, &count),
                                           counts(large, one_length ? 1 : count, lengths),
                                           (in_extents ? counts : addresses)(large, count, displacements)};
    return derive(combiner, layout_indexed(&index, oldtype->layout), oldtype, newtype, LENGTH(arguments),
                  arguments);
}

int core_type_indexed(int64_t count, const int64_t *array_of_blocklengths,
                      const int64_t *array_of_displacements, struct datatype *oldtype,
                      struct datatype **newtype, bool large)
{
    return create_indexed(MPI_COMBINER_INDEXED, count, array_of_blocklengths, array_of_displacements, oldtype,
                          newtype, large);
}

int core_type_create_hindexed(int64_t count, const int64_t *array_of_blocklengths,
                              const int64_t *array_of_displacements, struct datatype *oldtype,
                              struct datatype **newtype, bool large)
{
    return create_indexed(MPI_COMBINER_HINDEXED, count, array_of_blocklengths, array_of_displacements,
                          oldtype, newtype, large);
}

int core_type_create_indexed_block(int64_t count, int64_t blocklength, const int64_t *array_of_displacements,
                                   struct datatype *oldtype, struct datatype **newtype, bool large)
{
    return create_indexed(MPI_COMBINER_INDEXED_BLOCK, count, &blocklength, array_of_displacements, oldtype,
                          newtype, large);
}

int core_type_create_hindexed_block(int64_t count, int64_t blocklength, const int64_t *array_of_displacements,
                                    struct datatype *oldtype, struct datatype **newtype, bool large)
{
    return create_indexed(MPI_COMBINER_HINDEXED_BLOCK, count, &blocklength, array_of_displacements, oldtype,
                          newtype, large);
}

int core_type_create_struct(int64_t count, const int64_t *array_of_blocklengths,
                            const int64_t *array_of_displacements, struct datatype *const *array_of_types,
                            struct datatype **newtype, bool large)
{
    SCRATCH(space);
    struct layout_block *blocks = scratch_take(&space, count * (int64_t)(sizeof *blocks / sizeof(int64_t)));
    for (int64_t i = 0; i < count; i++)
        blocks[i] = (struct layout_block){array_of_displacements[i], array_of_blocklengths[i],
                                          array_of_types[i]->layout};
    int error =
        datatype_derive(MPI_COMBINER_STRUCT, layout_of_blocks(count, blocks), count, array_of_types, newtype);
    scratch_release(&space);
    struct recorded_numbers arguments[] = {counts(large, 1, &count),
                                           counts(large, count, array_of_blocklengths),
                                           addresses(large, count, array_of_displacements)};
    if (!error) datatype_record(*newtype, LENGTH(arguments), arguments);
    return error;
}

static int check_array(int ndims, int order)
{
    if (ndims == 0) return fail(MPI_ERR_ARG, "ndims is 0, but an array has at least one dimension");
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "order is %d, but it must be MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
    return MPI_SUCCESS;
}

// Layouts want the dimension that varies fastest first.
static int place_of(int dimension, int ndims, int order)
{
    return order == MPI_ORDER_FORTRAN ? dimension : ndims - 1 - dimension;
}

int core_type_create_subarray(int ndims, const int64_t *array_of_sizes, const int64_t *array_of_subsizes,
                              const int64_t *array_of_starts, int order, struct datatype *oldtype,
                              struct datatype **newtype, bool large)
{
    int error = check_array(ndims, order);
    SCRATCH(space);
    struct layout_dimension *dimensions =
        scratch_take(&space, ndims * (int64_t)(sizeof *dimensions / sizeof(int64_t)));
    for (int i = 0; i < ndims && !error; i++) {
        int64_t size = array_of_sizes[i], start = array_of_starts[i], length = array_of_subsizes[i];
        dimensions[place_of(i, ndims, order)] = (struct layout_dimension){size, start, length, 0};
        if (start > size - length)
            error =
                fail(MPI_ERR_ARG, "in dimension %d, a subsize of %ld from start %ld runs past the size, %ld",
                     i, length, start, size);
    }
    struct recorded_numbers arguments[] = {{INTEGERS, 1, &(int64_t){ndims}},
                                           counts(large, ndims, array_of_sizes),
                                           counts(large, ndims, array_of_subsizes),
                                           counts(large, ndims, array_of_starts),
                                           {INTEGERS, 1, &(int64_t){order}}};
    if (!error)
        error = derive(MPI_COMBINER_SUBARRAY, layout_of_array(ndims, dimensions, oldtype->layout), oldtype,
                       newtype, LENGTH(arguments), arguments);
    scratch_release(&space);
    return error;
}

static int check_grid(int size, int rank, int ndims, const int *psizes)
{
    if (rank >= size) return fail(MPI_ERR_RANK, "rank is %d, but size is %d", rank, size);
    double product = 1;
    for (int i = 0; i < ndims; i++) product *= psizes[i];
    if (product != size)
        return fail(MPI_ERR_ARG, "array_of_psizes makes %.0f processes, but size is %d", product, size);
    return MPI_SUCCESS;
}

// Every distribution is a cyclic one with a suitable block length. `share->size` is given.
static int distribute(int dimension, int distribution, int argument, int processes, int coordinate,
                      struct layout_dimension *share)
{
    int64_t least_block = share->size / processes + (share->size % processes != 0);
    bool by_default = argument == MPI_DISTRIBUTE_DFLT_DARG;
    if (distribution == MPI_DISTRIBUTE_NONE) {
        share->length = coordinate == 0 ? share->size : 0;
        return MPI_SUCCESS;
    }
    if (distribution != MPI_DISTRIBUTE_BLOCK && distribution != MPI_DISTRIBUTE_CYCLIC)
        return fail(MPI_ERR_ARG, "array_of_distribs[%d] is %d, which is no MPI_DISTRIBUTE_ constant",
                    dimension, distribution);
    int64_t least = distribution == MPI_DISTRIBUTE_BLOCK ? least_block : 1;
    if (!by_default && argument < least)
        return fail(MPI_ERR_ARG, "array_of_dargs[%d] is %d, but it must be at least %ld", dimension, argument,
                    least);
    share->length = by_default ? least : argument;
    share->start = coordinate * share->length;
    share->period = distribution == MPI_DISTRIBUTE_CYCLIC ? processes * share->length : 0;
    return MPI_SUCCESS;
}

int core_type_create_darray(int size, int rank, int ndims, const int64_t *array_of_gsizes,
                            const int *array_of_distribs, const int *array_of_dargs,
                            const int *array_of_psizes, int order, struct datatype *oldtype,
                            struct datatype **newtype, bool large)
{
    int error = check_array(ndims, order);
    if (!error) error = check_grid(size, rank, ndims, array_of_psizes);
    struct layout_dimension *dimensions = allocate_zeroed((size_t)ndims, sizeof *dimensions);
    // The grid of processes is in row-major order, whatever the array's order is.
    for (int i = ndims - 1, rest = rank; i >= 0 && !error; rest /= array_of_psizes[i--]) {
        struct layout_dimension *share = &dimensions[place_of(i, ndims, order)];
        share->size = array_of_gsizes[i];
        error = distribute(i, array_of_distribs[i], array_of_dargs[i], array_of_psizes[i],
                           rest % array_of_psizes[i], share);
    }
    int64_t *grid = reallocate(NULL, 3 * (size_t)ndims, sizeof *grid);
    for (int64_t i = 0; i < ndims; i++) {
        grid[i] = array_of_distribs[i];
        grid[ndims + i] = array_of_dargs[i];
        grid[2L * ndims + i] = array_of_psizes[i];
    }
    struct recorded_numbers arguments[] = {{INTEGERS, 3, (int64_t[]){size, rank, ndims}},
                                           counts(large, ndims, array_of_gsizes),
                                           {INTEGERS, 3L * ndims, grid},
                                           {INTEGERS, 1, &(int64_t){order}}};
    if (!error)
        error = derive(MPI_COMBINER_DARRAY, layout_of_array(ndims, dimensions, oldtype->layout), oldtype,
                       newtype, LENGTH(arguments), arguments);
    free(grid);
    free(dimensions);
    return error;
}
