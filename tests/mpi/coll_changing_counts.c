// ranks: 1 2 5
// Counts and displacements change at every call, also while earlier calls are pending or persistent.
#include "check.h"
#include <stdbool.h>
#include <string.h>

enum { MOST_RANKS = 8, LONGEST = 300, ROOM = MOST_RANKS * (LONGEST + 2), CALLS = 150, UNTOUCHED = -1 };

struct exchange {
    int send_counts[MOST_RANKS], receive_counts[MOST_RANKS], places[MOST_RANKS];
    int sent[ROOM], received[ROOM];
};

// Now and then a block is empty.
static int count_in(int call, int from, int to)
{
    return (call + 3 * from + to) % 23 ? 1 + (call * 7 + from * 5 + to) % LONGEST : 0;
}

static int value_in(int call, int from, int to, int index)
{
    return ((call * MOST_RANKS + from) * MOST_RANKS + to) * LONGEST + index;
}

static void prepare(struct exchange *it, int call)
{
    memset(it->received, UNTOUCHED, sizeof it->received);
    for (int peer = 0; peer < size; peer++) {
        it->send_counts[peer] = count_in(call, rank, peer);
        it->receive_counts[peer] = count_in(call, peer, rank);
        it->places[peer] = (peer + call) % size * (LONGEST + 2) + call % 2;
        for (int i = 0; i < LONGEST; i++) it->sent[it->places[peer] + i] = value_in(call, rank, peer, i);
    }
}

static void check_received(const struct exchange *it, int call)
{
    for (int peer = 0; peer < size; peer++)
        for (int i = 0; i <= LONGEST; i++)
            CHECK(it->received[it->places[peer] + i],
                  i < it->receive_counts[peer] ? value_in(call, peer, rank, i) : UNTOUCHED);
}

#define ARGUMENTS(it)                                                                                        \
    (it).sent, (it).send_counts, (it).places, MPI_INT, (it).received, (it).receive_counts, (it).places,      \
        MPI_INT, MPI_COMM_WORLD

static void calls_under_way_keep_their_counts(void)
{
    static struct exchange lasting, pending, blocking;
    MPI_Request persistent, request;
    prepare(&lasting, 1);
    MPI_Alltoallv_init(ARGUMENTS(lasting), MPI_INFO_NULL, &persistent);
    for (int call = 2; call < CALLS; call++) {
        bool overlaps = call % 4 == 0;
        prepare(&pending, CALLS + call), prepare(&blocking, call);
        if (overlaps) MPI_Ialltoallv(ARGUMENTS(pending), &request);
        MPI_Alltoallv(ARGUMENTS(blocking));
        check_received(&blocking, call);
        if (!overlaps) continue;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_received(&pending, CALLS + call);
    }
    MPI_Start(&persistent);
    MPI_Wait(&persistent, MPI_STATUS_IGNORE);
    check_received(&lasting, 1);
    MPI_Request_free(&persistent);
}

// In place, a sum needs scratch memory of its own length.
static void sums_grow_and_shrink(void)
{
    static int sums[ROOM];
    for (int call = 0; call < CALLS; call++) {
        int count = 1 + call * 7 % 30 * 64 + call / 75;
        for (int i = 0; i <= count; i++) sums[i] = call + i + rank;
        MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < count; i++) CHECK(sums[i], (call + i) * size + size * (size - 1) / 2);
        CHECK(sums[count], call + count + rank);
    }
}

// Each call has a datatype of its own, whose memory goes to another shape while the call is under way.
static void equal_datatypes_come_and_go(void)
{
    enum { MOST = 80, EXTENT = 3 };
    static int values[MOST * EXTENT];
    MPI_Datatype others[CALLS];
    for (int call = 0; call < CALLS; call++) {
        int count = 1 + call / 2 * 16 % MOST + call / 10 % 2;
        for (int i = 0; i < MOST * EXTENT; i++) values[i] = rank ? UNTOUCHED : call + i;
        MPI_Datatype ends;
        MPI_Request request;
        MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
        MPI_Type_commit(&ends);
        MPI_Ibcast(values, count, ends, 0, MPI_COMM_WORLD, &request);
        MPI_Type_free(&ends);
        MPI_Type_vector(3, 2, 7, MPI_SHORT, &others[call]);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < MOST * EXTENT; i++)
            CHECK(values[i], !rank || (i < count * EXTENT && i % EXTENT != 1) ? call + i : UNTOUCHED);
    }
    for (int call = 0; call < CALLS; call++) MPI_Type_free(&others[call]);
}

int main(void)
{
    begin();
    CHECK(size <= MOST_RANKS, true);
    calls_under_way_keep_their_counts();
    sums_grow_and_shrink();
    equal_datatypes_come_and_go();
    return finish();
}
