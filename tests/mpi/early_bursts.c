// ranks: 1
// labs: none
// A program whose long messages keep coming before their receives gets no new pages for them each time.
#include "check.h"
#include <string.h>
#include <sys/resource.h>

enum { MESSAGES = 40, BYTES = 400000, PAGE = 4096 };

static char sent[MESSAGES][BYTES], received[BYTES];

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

// The last message is received first, so all the others have to be kept.
static void burst(int round, int bytes)
{
    MPI_Request sends[MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        memset(sent[i], round + i, bytes);
        MPI_Isend(sent[i], bytes, MPI_CHAR, 0, i, MPI_COMM_SELF, &sends[i]);
    }
    for (int i = MESSAGES; i--;) {
        MPI_Recv(received, BYTES, MPI_CHAR, 0, i, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        CHECK(memcmp(received, sent[i], bytes), 0);
    }
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
}

static void bursts_settle(int bytes)
{
    for (int round = 0; round < 3; round++) burst(round, bytes);
    long before = page_faults();
    for (int round = 3; round < 8; round++) burst(round, bytes);
    CHECK(page_faults() - before < MESSAGES * bytes / PAGE / 4, 1);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    bursts_settle(BYTES);
    bursts_settle(BYTES / 2);
    return finish();
}
