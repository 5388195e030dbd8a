// A datatype's life, and what it tells about itself.
#include "mpi/datatype.h"
#include "base/memory.h"
#include "core/datatypes.h"

struct handle_table datatype_handles = HANDLE_TABLE(HANDLES_DATATYPE, struct datatype);

static void destroy(void *owner)
{
    struct datatype *datatype = owner;
    for (int64_t i = 0; i < datatype->old_count; i++) layout_release(datatype->olds[i]->layout);
    if (datatype->numbers[0] != datatype->few_numbers) free(datatype->numbers[0]); // and the other classes
    if (datatype->old_count != 1) free(datatype->olds);
    free(datatype->name);
    handle_recycle(&datatype_handles, datatype);
}

int datatype_derive(int combiner, struct layout *layout, int64_t old_count, struct datatype *const *olds,
                    struct datatype **result)
{
    if (!layout)
        return fail(MPI_ERR_VALUE_TOO_LARGE, "the new datatype's size or bounds do not fit in 64 bits");
    struct datatype *datatype = *result = object_create(&datatype_handles);
    datatype->layout = layout;
    datatype->combiner = combiner;
    datatype->old_count = old_count;
    datatype->olds = old_count == 1 ? &datatype->only_old : reallocate(NULL, (size_t)old_count, sizeof *olds);
    for (int64_t i = 0; i < old_count; i++) datatype->olds[i] = datatype_retain(olds[i]);
    layout->owner = datatype;
    layout->destroy_owner = destroy;
    return MPI_SUCCESS;
}

int core_type_dup(struct datatype *oldtype, struct datatype **newtype)
{
    struct datatype *copy = NULL;
    int error =
        datatype_derive(MPI_COMBINER_DUP, layout_vector(1, 1, 0, oldtype->layout), 1, &oldtype, &copy);
    if (!copy) return error;
    if (oldtype->committed) datatype_commit(copy);
    error = attributes_copy(&oldtype->attributes, oldtype, &copy->attributes);
    if (!error) {
        *newtype = copy;
        return MPI_SUCCESS;
    }
    object_hand_out(copy); // to the delete callbacks
    attributes_clear(&copy->attributes, copy, true);
    layout_release(copy->layout);
    return error;
}

// The layout was compiled when the datatype was made. A job has at most 2^22 ranks.
void datatype_commit(struct datatype *datatype)
{
    const struct layout *layout = datatype->layout;
    const int64_t block_bytes = INT64_C(1) << 40, far = INT64_C(1) << 60;
    bool near = layout->true_lower_bound > -far && layout->true_lower_bound < far &&
                layout->true_extent < far && layout->extent > -far;
    datatype->committed = true;
    datatype->count_limit = 1 + (near ? block_bytes / MAX(MAX(labs(layout->extent), layout->size), 1) : 0);
    datatype->plain_limit = layout->dense && !layout->true_lower_bound ? datatype->count_limit : 0;
}

int core_type_commit(struct datatype **datatype)
{
    datatype_commit(*datatype);
    return MPI_SUCCESS;
}

uint32_t datatype_lend(struct datatype *datatype)
{
    datatype->loans++;
    return object_hand_out(datatype_retain(datatype));
}

void datatype_end_loan(struct datatype *datatype)
{
    datatype->loans--;
    object_take_back(datatype);
    layout_release(datatype->layout);
}

int core_type_free(struct datatype **datatype)
{
    if (!(*datatype)->layout->owner) return fail(MPI_ERR_TYPE, "datatype is predefined, and cannot be freed");
    int64_t own = (*datatype)->object.held - (*datatype)->loans;
    if (!own) return fail(MPI_ERR_TYPE, "datatype has been freed already");
    int error = own > 1 ? MPI_SUCCESS : attributes_clear(&(*datatype)->attributes, *datatype, false);
    if (error) return error;
    object_take_back(*datatype);
    layout_release((*datatype)->layout);
    *datatype = NULL;
    return MPI_SUCCESS;
}

int core_type_size(struct datatype *datatype, int64_t *size)
{
    *size = datatype->layout->size;
    return MPI_SUCCESS;
}

int core_type_get_extent(struct datatype *datatype, int64_t *lb, int64_t *extent)
{
    *lb = datatype->layout->lower_bound;
    *extent = datatype->layout->extent;
    return MPI_SUCCESS;
}

int core_type_get_true_extent(struct datatype *datatype, int64_t *true_lb, int64_t *true_extent)
{
    *true_lb = datatype->layout->true_lower_bound;
    *true_extent = datatype->layout->true_extent;
    return MPI_SUCCESS;
}

int core_get_address(const void *location, int64_t *address)
{
    *address = (intptr_t)location;
    return MPI_SUCCESS;
}

int64_t core_aint_add(int64_t base, int64_t disp)
{
    return (int64_t)((uint64_t)base + (uint64_t)disp);
}

int64_t core_aint_diff(int64_t addr1, int64_t addr2)
{
    return (int64_t)((uint64_t)addr1 - (uint64_t)addr2);
}
