// ranks: 1 2
// A wrong one-sided call gets the standard's error class and a message with the cause, and changes no memory.
#include "errors.h"
#include "window.h"
#include <stdint.h>

enum { CELLS = 2000 };
static int data[CELLS + 1];

static void wrong_synchronisation(const struct window *w)
{
    MPI_Win win = w->win;
    MPI_Aint at = cell_at(w, 0, 0);
    REFUSED(MPI_Put(data, 1, MPI_INT, 0, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC, "epoch on rank 0");
    REFUSED(MPI_Win_unlock(0, win), MPI_ERR_RMA_SYNC, "not locked rank 0");
    REFUSED(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC, "no lock");
    REFUSED(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "MPI_Win_lock_all");
    REFUSED(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "MPI_Win_start");
    REFUSED(MPI_Win_wait(win), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    REFUSED(MPI_Win_lock(7, 0, 0, win), MPI_ERR_LOCKTYPE, "lock_type is 7");
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, w->size, 0, win), MPI_ERR_RANK, "rank is");
    REFUSED(MPI_Win_fence(MPI_MODE_NOCHECK, win), MPI_ERR_ASSERT, "assert is");
    MPI_Win_fence(0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_RMA_SYNC, "already locked");
    REFUSED(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "holds a lock");
    REFUSED(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "holds a lock");
    REFUSED(MPI_Win_free(&win), MPI_ERR_RMA_SYNC, "holds a lock");
    MPI_Win_unlock(0, win);
    // The lock showed that the fence opened no epoch.
    REFUSED(MPI_Get(data, 1, MPI_INT, 0, at, 1, MPI_INT, win), MPI_ERR_RMA_SYNC, "epoch on rank 0");
}

static void wrong_arguments(const struct window *w)
{
    MPI_Win win = w->win;
    MPI_Aint at = cell_at(w, 0, 0);
    REFUSED(MPI_Put(data, 2, MPI_INT, 0, at, 1, MPI_INT, win), MPI_ERR_TRUNCATE, "8 bytes");
    REFUSED(MPI_Get(data, 1, MPI_INT, 0, at, 2, MPI_INT, win), MPI_ERR_TRUNCATE, "8 bytes");
    REFUSED(MPI_Accumulate(data, 1, MPI_INT, 0, at, 1, MPI_FLOAT, MPI_SUM, win), MPI_ERR_TYPE,
            "same basic type");
    REFUSED(MPI_Accumulate(data, 1, MPI_FLOAT, 0, at, 1, MPI_FLOAT, MPI_BOR, win), MPI_ERR_OP, "MPI_BOR");
    REFUSED(MPI_Accumulate(data, 1, MPI_INT, 0, at, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP, "MPI_NO_OP");
    REFUSED(MPI_Fetch_and_op(data, data + 1, MPI_FLOAT, 0, at, MPI_BOR, win), MPI_ERR_OP, "MPI_BOR");
    REFUSED(MPI_Compare_and_swap(data, data, data + 1, MPI_FLOAT, 0, at, win), MPI_ERR_TYPE, "MPI_FLOAT");
    if (w->kind == DYNAMIC) return;
    REFUSED(MPI_Win_attach(win, data, 4), MPI_ERR_RMA_FLAVOR, "MPI_Win_create_dynamic");
    REFUSED(MPI_Put(data, 2, MPI_INT, 0, CELLS - 1, 2, MPI_INT, win), MPI_ERR_RMA_RANGE,
            "rank 0's 8000 bytes");
    REFUSED(MPI_Get(data, 1, MPI_INT, 0, INT64_MAX / 2, 1, MPI_INT, win), MPI_ERR_RMA_RANGE, "target_disp");
    REFUSED(MPI_Get(data, 1, MPI_INT, 0, -1, 1, MPI_INT, win), MPI_ERR_DISP, "target_disp is -1");
}

// Only the target knows what it has attached, so the error may wait for the flush.
static int flushed(const struct window *w, int code)
{
    return code ? code : MPI_Win_flush(w->right, w->win);
}

static void unattached_memory(const struct window *w)
{
    MPI_Win win = w->win;
    int to = w->right;
    MPI_Aint first = cell_at(w, to, 0), last = cell_at(w, to, CELLS - 1);
    MPI_Datatype astride;
    MPI_Type_vector(2, 1, 2, MPI_INT, &astride);
    MPI_Type_commit(&astride);
    REFUSED(flushed(w, MPI_Put(data, 2, MPI_INT, to, last, 2, MPI_INT, win)), MPI_ERR_RMA_RANGE, "attached");
    REFUSED(flushed(w, MPI_Put(data, 2, MPI_INT, to, last, 1, astride, win)), MPI_ERR_RMA_RANGE, "attached");
    REFUSED(flushed(w, MPI_Get(data, 2, MPI_INT, to, last, 2, MPI_INT, win)), MPI_ERR_RMA_RANGE, "attached");
    REFUSED(flushed(w, MPI_Put(data, CELLS + 1, MPI_INT, to, first, CELLS + 1, MPI_INT, win)),
            MPI_ERR_RMA_RANGE, "attached");
    CHECK(flushed(w, MPI_Get(data + CELLS, 1, MPI_INT, to, last, 1, MPI_INT, win)), MPI_SUCCESS);
    MPI_Type_free(&astride);
    REFUSED(MPI_Win_attach(win, w->cells + 1, 4), MPI_ERR_RMA_ATTACH, "overlap");
    REFUSED(MPI_Win_detach(win, w->cells + 1), MPI_ERR_BASE, "no attached memory");
}

static void wrong_creation(void)
{
    MPI_Win win;
    void *base;
    REFUSED(MPI_Win_create(data, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE, "size is -1");
    REFUSED(MPI_Win_create(data, 4, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP, "disp_unit is 0");
    // All hear of it, though only one asks too much.
    REFUSED(MPI_Win_allocate(rank ? 8 : INT64_MAX / 4, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win),
            MPI_ERR_NO_MEM, "rank 0");
    REFUSED(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN, "win");
}

int main(void)
{
    begin_returning_errors();
    for (int i = 0; i < CELLS; i++) data[i] = 1;
    wrong_creation();
    for (int kind = 0; kind < WINDOW_KINDS; kind++) {
        struct window w = open_window(kind, CELLS);
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
        wrong_synchronisation(&w);
        // A refused operation does not show that the fence has opened an epoch.
        MPI_Win_fence(0, w.win);
        wrong_arguments(&w);
        CHECK(MPI_Win_lock_all(0, w.win), MPI_SUCCESS);
        wrong_arguments(&w);
        if (kind == DYNAMIC) unattached_memory(&w);
        CHECK(MPI_Win_unlock_all(w.win), MPI_SUCCESS);
        MPI_Barrier(w.comm);
        for (int i = 0; i < CELLS; i++) CHECK(w.cells[i], 0);
        close_window(&w);
    }
    return finish();
}
