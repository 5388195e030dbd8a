// A communicator's predefined attributes.
#include "boot/boot.h"
#include "core/communicators.h"
#include "mpi/comm.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/error_code.h"
#include <limits.h>

// Every communicator has these, since programs ask whichever they were given.
static int *predefined_value(const struct keyval *keyval)
{
    static int largest_tag = INT_MAX, io_rank = MPI_ANY_SOURCE, host_rank = MPI_PROC_NULL, clock_is_global;
    switch (handle_value(keyval)) {
    case MPI_TAG_UB: return &largest_tag;
    case MPI_IO: return &io_rank;
    case MPI_HOST: return &host_rank;
    case MPI_WTIME_IS_GLOBAL: return &clock_is_global;
    case MPI_APPNUM: return &job.application;
    case MPI_UNIVERSE_SIZE: return dynamic_universe_size();
    case MPI_LASTUSEDCODE: return &last_error_class;
    default: return NULL;
    }
}

int core_comm_get_attr(struct comm *comm, struct keyval *keyval, void **value, int *flag)
{
    int *predefined = unlikely(handle_is_predefined(keyval)) ? predefined_value(keyval) : NULL;
    if (!predefined) return attributes_get(&comm->attributes, HANDLES_COMM, keyval, value, flag);
    *value = predefined;
    *flag = true;
    return MPI_SUCCESS;
}
