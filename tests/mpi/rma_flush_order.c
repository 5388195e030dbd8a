// ranks: 2
// labs: none
// A flushed write is complete: of two ranks that each write a cell, flush, and then read the other's cell, at
// least one sees the write.
#include "window.h"
#include <stdbool.h>

enum { ROUNDS = 500, APART = 32 }; // cells, so that no two share a cache line
enum { BY_GET, BY_FETCH, BY_LOAD, READS };

static int read_cell(struct window *w, int how, int cell)
{
    int value;
    if (how == BY_LOAD) return ((volatile int *)w->cells)[cell];
    if (how == BY_GET)
        MPI_Get(&value, 1, MPI_INT, w->rank, cell, 1, MPI_INT, w->win);
    else
        MPI_Fetch_and_op(NULL, &value, MPI_INT, w->rank, cell, MPI_NO_OP, w->win);
    MPI_Win_flush(w->rank, w->win);
    return value;
}

static void race(bool puts, int how)
{
    static int seen[ROUNDS];
    struct window w = open_window(ALLOCATED, ROUNDS * APART);
    int one = 1;
    MPI_Win_lock_all(0, w.win);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(w.comm);
        if (puts)
            MPI_Put(&one, 1, MPI_INT, w.right, round * APART, 1, MPI_INT, w.win);
        else
            MPI_Accumulate(&one, 1, MPI_INT, w.right, round * APART, 1, MPI_INT, MPI_REPLACE, w.win);
        MPI_Win_flush(w.right, w.win);
        seen[round] = read_cell(&w, how, round * APART);
    }
    MPI_Win_unlock_all(w.win);
    MPI_Allreduce(MPI_IN_PLACE, seen, ROUNDS, MPI_INT, MPI_MAX, w.comm);
    for (int round = 0; round < ROUNDS; round++) CHECK(seen[round], 1);
    close_window(&w);
}

int main(void)
{
    begin();
    for (int how = 0; how < READS; how++) race(true, how), race(false, how);
    return finish();
}
