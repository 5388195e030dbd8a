// ranks: 2 3
// labs: later
// Halo exchanges that keep their shape for a while, so that each burst of messages is foreseen from the last.
// Then the shape changes, or a burst comes late or in part, and every message must still be right.
#include "check.h"
#include <stdbool.h>
#include <string.h>

enum { SHAPES = 150, MOST = 12, LONGEST = 3000, UNTOUCHED = 0xEE };
enum oddity { NONE, REVERSED, LAST_ANSWERS, SYNCHRONOUS, ODDITIES };
enum manner { WAITALL, TESTALL, WAITANY, MANNERS };

static int lengths[MOST], count;
static unsigned char sent[MOST][LONGEST], received[MOST][LONGEST + 1];
static unsigned seed = 1; // every rank draws the same numbers

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

// Small values, since those are what could pass for a message's announcement in a later lap.
static unsigned char byte_of(int source, int round, int message, int at)
{
    return (unsigned char)((source + round + message + at / 64) % 9);
}

static void make_shape(void)
{
    static const int edges[] = {0, 8, 40, 104, 200, 296, 700, LONGEST - 1};
    int usual = edges[below(8)];
    count = 2 + below(MOST - 1);
    for (int i = 0; i < count; i++) lengths[i] = below(4) ? usual : edges[below(8)] + below(2);
}

static void complete(enum manner manner, int pending, MPI_Request *requests, MPI_Status *statuses)
{
    if (manner == WAITALL) MPI_Waitall(pending, requests, statuses);
    for (int done = manner != TESTALL; !done;) MPI_Testall(pending, requests, &done, statuses);
    for (int left = pending, index; manner == WAITANY && left; left--) {
        MPI_Status status;
        MPI_Waitany(pending, requests, &index, &status);
        statuses[index] = status;
    }
}

static void exchange(int round, enum oddity oddity, enum manner manner)
{
    int source = (rank + size - 1) % size, dest = (rank + 1) % size;
    MPI_Request requests[2 * MOST];
    MPI_Status statuses[MOST];
    for (int i = 0; i < count; i++) {
        memset(received[i], UNTOUCHED, lengths[i] + 1);
        for (int at = 0; at < lengths[i]; at++) sent[i][at] = byte_of(rank, round, i, at);
        MPI_Irecv(received[i], LONGEST, MPI_BYTE, source, i, MPI_COMM_WORLD, &requests[i]);
    }
    for (int step = 0; step < count; step++) {
        int i = oddity == REVERSED ? count - 1 - step : step;
        if (oddity == LAST_ANSWERS && i == count - 1) MPI_Wait(&requests[0], &statuses[0]);
        (oddity == SYNCHRONOUS ? MPI_Issend : MPI_Isend)(sent[i], lengths[i], MPI_BYTE, dest, i,
                                                         MPI_COMM_WORLD, &requests[count + i]);
    }
    bool has_first = oddity == LAST_ANSWERS;
    complete(manner, count - has_first, requests + has_first, statuses + has_first);
    MPI_Waitall(count, requests + count, MPI_STATUSES_IGNORE);
    for (int i = 0, length; i < count; i++) {
        MPI_Get_count(&statuses[i], MPI_BYTE, &length);
        CHECK(length, lengths[i]);
        CHECK(statuses[i].MPI_TAG, i);
        for (int at = 0; at < length; at++) CHECK(received[i][at], byte_of(source, round, i, at));
        CHECK(received[i][length], UNTOUCHED);
    }
}

int main(void)
{
    begin();
    for (int shape = 0, round = 0; shape < SHAPES; shape++) {
        make_shape();
        enum oddity usual = below(2) ? NONE : below(ODDITIES);
        for (int left = 1 + below(100); left--;)
            exchange(round++, below(20) ? usual : (enum oddity)below(ODDITIES), shape % MANNERS);
    }
    return finish();
}
