// ranks: 2 3
// Long puts and gets with requests go in pieces or by the kernel's copy, and change ways as they are timed.
// Either way they are right, several at once, and need no call by their target.
#include "window.h"
#include <sched.h>
#include <stdbool.h>

enum { AT_ONCE = 4, BLOCK = 40000, FLAG = AT_ONCE * BLOCK, ROUNDS = 30 };

static int value(int round, int cell)
{
    return round * FLAG + cell;
}

static void put_and_get(const struct window *w, int round)
{
    static int data[FLAG];
    MPI_Request requests[AT_ONCE];
    for (int cell = 0; cell < FLAG; cell++) data[cell] = value(round, cell);
    for (int i = 0, at = 0; i < AT_ONCE; i++, at += BLOCK)
        MPI_Rput(&data[at], BLOCK, MPI_INT, w->right, at, BLOCK, MPI_INT, w->win, &requests[i]);
    MPI_Waitall(AT_ONCE, requests, MPI_STATUSES_IGNORE);
    memset(data, 0xFF, sizeof data);
    MPI_Win_flush(w->right, w->win);
    for (int i = 0, at = 0; i < AT_ONCE; i++, at += BLOCK)
        MPI_Rget(&data[at], BLOCK, MPI_INT, w->right, at, BLOCK, MPI_INT, w->win, &requests[i]);
    if (round % 2) MPI_Waitall(AT_ONCE, requests, MPI_STATUSES_IGNORE);
    for (int done = round % 2; !done;) MPI_Testall(AT_ONCE, requests, &done, MPI_STATUSES_IGNORE);
    for (int cell = 0; cell < FLAG; cell++) CHECK(data[cell], value(round, cell));
}

static void run(bool last_is_busy)
{
    struct window w = open_window(CREATED, FLAG + 1);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w.win);
    if (last_is_busy && w.rank == w.size - 1) {
        while (!__atomic_load_n(&w.cells[FLAG], __ATOMIC_ACQUIRE)) sched_yield();
    } else {
        for (int round = 0; round < ROUNDS; round++) put_and_get(&w, round);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, w.right, FLAG, 1, MPI_INT, MPI_REPLACE, w.win);
    }
    MPI_Win_unlock_all(w.win);
    close_window(&w);
}

int main(void)
{
    begin();
    run(true);
    run(false);
    return finish();
}
