// MPI_Init makes one fence, by its own counter, and every rank then reaches every other.
#include "../mpi/counter.h"

int main(void)
{
    struct counter fences = counter_start("fences");
    begin();
    for (int distance = 1; distance < size; distance++) {
        int word = rank, from = (rank + size - distance) % size;
        MPI_Sendrecv_replace(&word, 1, MPI_INT, (rank + distance) % size, 0, from, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        CHECK(word, from);
    }
    unsigned long long count = counter_stop(fences);
    CHECK(count, 1);
    return finish();
}
