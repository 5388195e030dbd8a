// ranks: 1 2
// A synchronous send may bring its data along, but ends only once a receive has taken it: not when it has
// arrived, nor when a probe has seen or claimed it.
#include "check.h"
#include <string.h>

enum { LONGEST = 140000, DATA = 0, STEP = 1 };
enum meeting { BY_RECEIVE, BY_MATCHED_PROBE, CANCELLED, MEETINGS };

static char out[LONGEST], in[LONGEST + 1];

// Whatever either rank said before this has been heard after it.
static void step(int partner)
{
    for (int trip = 0; trip < 2; trip++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, partner, STEP, NULL, 0, MPI_BYTE, partner, STEP, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void check_pending(MPI_Request *send, int partner)
{
    int done;
    step(partner);
    MPI_Test(send, &done, MPI_STATUS_IGNORE);
    CHECK(done, 0);
    step(partner);
}

static void cancel(MPI_Request *send, int partner)
{
    MPI_Status status;
    int cancelled, found;
    MPI_Cancel(send);
    MPI_Wait(send, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled, 1);
    step(partner);
    MPI_Iprobe(partner, DATA, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(found, 0);
}

static void send_early(int bytes, enum meeting meeting, int partner)
{
    MPI_Request send;
    MPI_Status status;
    MPI_Message message;
    int count;
    memset(out, 1 + bytes % 100 + meeting, bytes);
    memset(in, 0, bytes + 1);
    MPI_Issend(out, bytes, MPI_BYTE, partner, DATA, MPI_COMM_WORLD, &send);
    if (meeting == BY_MATCHED_PROBE)
        MPI_Mprobe(partner, DATA, MPI_COMM_WORLD, &message, &status);
    else
        MPI_Probe(partner, DATA, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(count, bytes);
    check_pending(&send, partner);
    if (meeting == BY_MATCHED_PROBE)
        MPI_Mrecv(in, bytes + 1, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    else if (meeting == BY_RECEIVE)
        MPI_Recv(in, bytes + 1, MPI_BYTE, partner, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        cancel(&send, partner);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    if (meeting != CANCELLED) CHECK(memcmp(in, out, bytes), 0);
    CHECK(in[bytes], 0);
    step(partner);
}

int main(void)
{
    static const int lengths[] = {0, 8, 300, 5000, 40000, LONGEST};
    begin();
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int meeting = 0; meeting < MEETINGS; meeting++) send_early(lengths[i], meeting, size - 1 - rank);
    return finish();
}
