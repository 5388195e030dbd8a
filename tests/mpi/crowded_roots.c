// ranks: 7
// labs: none
// Ranks that share cores line up for roots that take turns. None is left asleep when another goes away.
#include "crowd.h"

int main(void)
{
    keep_two_cpus(&(cpu_set_t){0});
    begin();
    srand48(rank + 1);
    for (int round = 0; round < 1000; round++) {
        int root = round < 800 ? round % size : size - 1 - round % size, word = rank == root ? round : -1;
        if (drand48() < 0.005) usleep(lrand48() % 1000);
        MPI_Bcast(&word, 1, MPI_INT, root, MPI_COMM_WORLD);
        CHECK(word, round);
    }
    return finish();
}
