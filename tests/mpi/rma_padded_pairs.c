// ranks: 2
// labs: none
// MPI_MINLOC and MPI_MAXLOC on pairs with padding give the standard's result, and leave the padding alone.
#include "window.h"
#include <stdbool.h>

enum { MOST = 40003 };

struct pair {
    union {
        double real;
        long integer;
    };
    int index, padding;
};

// Few values, so that there are many ties.
static void fill(struct pair *pairs, bool real, int seed)
{
    srand48(seed);
    for (struct pair *pair = pairs; pair < pairs + MOST; pair++) {
        *pair = (struct pair){
            .integer = lrand48() % 3 - 1, .index = (int)(lrand48() % 5 - 2), .padding = (int)lrand48()};
        if (real) pair->real = (double)pair->integer;
    }
}

static void check_result(const struct pair *got, int count, bool real, MPI_Op op)
{
    static struct pair in[MOST], wanted[MOST];
    fill(in, real, 1);
    fill(wanted, real, 2);
    for (int i = 0; i < count; i++) {
        long lead = real ? (long)(in[i].real - wanted[i].real) : in[i].integer - wanted[i].integer;
        if (lead ? (lead > 0) != (op == MPI_MAXLOC) : in[i].index > wanted[i].index) continue;
        wanted[i].integer = in[i].integer;
        wanted[i].index = in[i].index;
    }
    CHECK(memcmp((const char *)got, (const char *)wanted, sizeof wanted), 0);
}

static void combine(const struct window *w, int count, bool real, MPI_Op op)
{
    static struct pair in[MOST];
    struct pair *inout = (struct pair *)w->cells;
    MPI_Datatype type = real ? MPI_DOUBLE_INT : MPI_LONG_INT;
    fill(in, real, 1);
    fill(inout, real, 2);
    MPI_Reduce_local(in, inout, count, type, op);
    check_result(inout, count, real, op);

    fill(inout, real, 2);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(in, count, type, w->right, 0, count, type, op, w->win);
    MPI_Win_fence(0, w->win);
    check_result(inout, count, real, op);
}

int main(void)
{
    begin();
    for (int kind = CREATED; kind <= ALLOCATED; kind++) {
        struct window w = open_window(kind, MOST * sizeof(struct pair) / sizeof(int));
        for (const int *count = (int[]){2, 25, MOST - 1, 0}; *count; count++) {
            for (int real = 0; real < 2; real++) {
                combine(&w, *count, real, MPI_MINLOC);
                combine(&w, *count, real, MPI_MAXLOC);
            }
        }
        close_window(&w);
    }
    return finish();
}
