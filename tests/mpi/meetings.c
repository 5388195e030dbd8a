// ranks: 4 7
// labs: none
// On a crowded node, a short collective gives the same result whether its meeting is held or called off.
#include "counter.h"
#include "crowd.h"

enum { MOST_RANKS = 7, COUNT = 37, CALLS = 4 };
static struct counter meetings;
static MPI_Datatype spaced; // an int, and a gap as long

// One of the four, with values that tell the round, the sender and the receiver. Odd ranks' blocks have gaps.
static void call_and_check(int call, int round, MPI_Comm comm)
{
    int out[MOST_RANKS][COUNT], in[2 * MOST_RANKS * COUNT] = {0}, step = 1 + rank % 2;
    MPI_Datatype type = rank % 2 ? spaced : MPI_INT;
    for (int to = 0; to < size; to++)
        for (int i = 0; i < COUNT; i++) out[to][i] = round * 10000 + rank * 1000 + to * 100 + i;
    if (call == 0) COLL(Barrier, Ibarrier, comm);
    if (call == 1) COLL(Allgather, Iallgather, out, COUNT, MPI_INT, in, COUNT, type, comm);
    if (call == 2) COLL(Alltoall, Ialltoall, out, COUNT, MPI_INT, in, COUNT, type, comm);
    if (call == 3) COLL(Allreduce, Iallreduce, MPI_IN_PLACE, out, COUNT, MPI_INT, MPI_SUM, comm);
    for (int i = 0; (call == 1 || call == 2) && i < size * COUNT; i++)
        CHECK(in[i * step], round * 10000 + i / COUNT * 1000 + (call - 1) * rank * 100 + i % COUNT);
    for (int i = 0; call == 3 && i < COUNT; i++)
        CHECK(out[0][i], size * (round * 10000 + i) + size * (size - 1) / 2 * 1000);
}

// All ranks count the same meetings as held.
static void each_call_meets(void)
{
    EACH_FORM
    {
        for (int call = 0; call < CALLS; call++)
            for (unsigned long long before = counter_read(meetings), round = 0;
                 counter_read(meetings) == before; round++)
                call_and_check(call, (int)(round % 100), MPI_COMM_WORLD);
    }
}

// For about as long as the others wait before they sleep.
static void some_come_late(void)
{
    for (int round = 0; round < 300; round++) {
        if (drand48() < 0.05) usleep(lrand48() % 1000);
        form = round % FORMS;
        call_and_check(round % CALLS, round, MPI_COMM_WORLD);
    }
}

// Rank 0 goes on to another meeting before any other rank has come, and so calls off both.
static void sum_by_messages(const double *terms, double *sums)
{
    MPI_Request requests[2];
    if (rank) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(terms, sums, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &requests[0]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[1]);
    for (int to = 1; !rank && to < size; to++) MPI_Send(NULL, 0, MPI_INT, to, 0, MPI_COMM_WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void sums_have_the_same_bits(void)
{
    double terms[COUNT], by_messages[COUNT], met[COUNT];
    for (int i = 0; i < COUNT; i++) terms[i] = 1 / (drand48() - 0.5);
    unsigned long long before = counter_read(meetings);
    while (counter_read(meetings) == before)
        MPI_Allreduce(terms, met, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    sum_by_messages(terms, by_messages);
    CHECK(counter_read(meetings), before + 1);
    for (int i = 0; i < COUNT; i++) CHECK(met[i] == by_messages[i], 1);
}

// Each rank waits in its first call until all have come to one or the other.
static void ranks_come_for_different_calls(void)
{
    MPI_Comm comms[2];
    MPI_Request requests[2];
    int terms[2] = {1, 100}, sums[2], first = rank % 2;
    for (int i = 0; i < 2; i++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int round = 0; round < 20; round++) {
        int token = 0;
        MPI_Iallreduce(&terms[first], &sums[first], 1, MPI_INT, MPI_SUM, comms[first], &requests[0]);
        MPI_Reduce(&round, &token, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
        MPI_Bcast(&token, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Iallreduce(&terms[!first], &sums[!first], 1, MPI_INT, MPI_SUM, comms[!first], &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(sums[0], size);
        CHECK(sums[1], 100 * size);
    }
    for (int i = 0; i < 2; i++) MPI_Comm_free(&comms[i]);
}

// So odd ranks are a meeting ahead while all wait for the second barrier.
static void some_start_a_call_later(void)
{
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    for (int round = 0; round < 20; round++) {
        MPI_Request first, second;
        if (rank % 2) MPI_Ibarrier(other, &first);
        MPI_Ibarrier(MPI_COMM_WORLD, &second);
        for (int done = 0; !done;) MPI_Test(&second, &done, MPI_STATUS_IGNORE);
        if (rank % 2 == 0) MPI_Ibarrier(other, &first);
        MPI_Wait(&first, MPI_STATUS_IGNORE);
        call_and_check(3, round, MPI_COMM_WORLD);
    }
    MPI_Comm_free(&other);
}

// The hub finds it, as it would with no meeting.
static void other_counts_are_found(void)
{
    int terms[2] = {0}, sums[2];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = MPI_Allreduce(terms, sums, rank == 1 ? 2 : 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank < 2) CHECK(error != MPI_SUCCESS, 1);
}

int main(void)
{
    keep_two_cpus(&(cpu_set_t){0});
    begin();
    srand48(rank + 1);
    meetings = counter_start("meetings");
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    some_come_late();
    ranks_come_for_different_calls();
    some_start_a_call_later();
    sums_have_the_same_bits();
    each_call_meets();
    other_counts_are_found();
    MPI_Type_free(&spaced);
    return finish();
}
