// ranks: 1 2 4
// A window that follows freed ones starts as clean as the first, and shares nothing with any that is alive.
#include "window.h"

enum { CELLS = 3000 };

struct allocated {
    MPI_Win win;
    int *cells, rank, size;
};

static struct allocated open_clean(MPI_Comm comm, int shared)
{
    struct allocated w;
    MPI_Comm_rank(comm, &w.rank);
    MPI_Comm_size(comm, &w.size);
    (shared ? MPI_Win_allocate_shared : MPI_Win_allocate)(CELLS * sizeof(int), sizeof(int), MPI_INFO_NULL,
                                                          comm, &w.cells, &w.win);
    for (int i = 0; i < CELLS; i++) CHECK(w.cells[i], 0);
    return w;
}

static void fill_right(const struct allocated *w, int value)
{
    int data[CELLS];
    for (int i = 0; i < CELLS; i++) data[i] = value;
    MPI_Win_fence(0, w->win);
    MPI_Put(data, CELLS, MPI_INT, (w->rank + 1) % w->size, 0, CELLS, MPI_INT, w->win);
    MPI_Win_fence(0, w->win);
}

static void check_and_free(struct allocated *w, int value)
{
    for (int i = 0; i < CELLS; i++) CHECK(w->cells[i], value);
    MPI_Win_free(&w->win);
}

static void many_at_once_stay_apart(MPI_Comm comm, int shared)
{
    struct allocated windows[7];
    for (int count = 1; count <= 7; count++) {
        for (int i = 0; i < count; i++) windows[i] = open_clean(comm, shared);
        for (int i = 0; i < count; i++) fill_right(&windows[i], i + 1);
        for (int i = 0; i < count; i++) check_and_free(&windows[i], i + 1);
    }
}

// Windows of its own make rank 0 forget what the others still have.
static void members_may_have_different_histories(void)
{
    for (int round = 1; round <= 6; round++) {
        struct allocated w = open_clean(MPI_COMM_WORLD, 0);
        fill_right(&w, round);
        check_and_free(&w, round);
        if (rank == 0 && round % 2) many_at_once_stay_apart(MPI_COMM_SELF, 0);
    }
}

// A fence or a flush that met an earlier window's counts would return too soon, or never.
static void synchronisation_starts_afresh(int kind)
{
    for (int round = 1; round <= 6; round++) {
        struct window w = open_window(kind, 1);
        for (int i = 1; i <= round % 4; i++) {
            MPI_Win_fence(0, w.win);
            MPI_Accumulate(&round, 1, MPI_INT, w.right, cell_at(&w, w.right, 0), 1, MPI_INT, MPI_SUM, w.win);
            MPI_Win_fence(0, w.win);
            CHECK(w.cells[0], i * round);
        }
        close_window(&w);
    }
}

int main(void)
{
    MPI_Comm node, half;
    begin();
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split(node, rank % 2, 0, &half);
    for (int shared = 0; shared < 2; shared++) {
        many_at_once_stay_apart(node, shared);
        many_at_once_stay_apart(half, shared);
    }
    members_may_have_different_histories();
    for (int kind = 0; kind < WINDOW_KINDS; kind++) synchronisation_starts_afresh(kind);
    MPI_Comm_free(&half);
    MPI_Comm_free(&node);
    return finish();
}
