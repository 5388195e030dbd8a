// ranks: 1 2 3
// Every send mode in every form delivers its data and status round a ring, at eager and rendezvous sizes.
#include "check.h"
#include <unistd.h>

enum { LONGEST = 200000, TAG = 9 };
static const int lengths[] = {0, 1, 100, 5000, 75000, LONGEST};
static int out[LONGEST], in[LONGEST + 1], next, previous, turn;

typedef int blocking(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int requesting(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
static const struct mode {
    blocking *send;
    requesting *start, *init;
} modes[] = {{MPI_Send, MPI_Isend, MPI_Send_init},
             {MPI_Ssend, MPI_Issend, MPI_Ssend_init},
             {MPI_Rsend, MPI_Irsend, MPI_Rsend_init},
             {MPI_Bsend, MPI_Ibsend, MPI_Bsend_init}};

static void fill(int *data, int n)
{
    turn++;
    for (int i = 0; i < n; i++) data[i] = i + 7 * turn + 1000 * rank;
}

static void verify(const MPI_Status *status, int n)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK(count, n);
    CHECK(status->MPI_SOURCE, previous);
    CHECK(status->MPI_TAG, TAG);
    for (int i = 0; i < n; i++) CHECK(in[i], i + 7 * turn + 1000 * previous);
}

static void ring(const struct mode *mode, int n, MPI_Comm comm)
{
    MPI_Request receive, send = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Recv_init(in, n + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &receive);
    if (form == PERSISTENT) mode->init(out, n, MPI_INT, next, TAG, comm, &send);
    for (int repeat = 0; repeat < 2; repeat++) {
        fill(out, n);
        MPI_Start(&receive);
        MPI_Barrier(comm); // for the ready mode
        if (form == BLOCKING) mode->send(out, n, MPI_INT, next, TAG, comm);
        if (form == NONBLOCKING) mode->start(out, n, MPI_INT, next, TAG, comm, &send);
        if (form == PERSISTENT) MPI_Start(&send);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        MPI_Wait(&receive, &status);
        verify(&status, n);
    }
    MPI_Request_free(&receive);
    if (form == PERSISTENT) MPI_Request_free(&send);
}

static void exchanges(int n, MPI_Comm comm)
{
    MPI_Status status;
    MPI_Request request;
    fill(out, n);
    MPI_Sendrecv(out, n, MPI_INT, next, TAG, in, n, MPI_INT, previous, TAG, comm, &status);
    verify(&status, n);
    fill(in, n);
    MPI_Sendrecv_replace(in, n, MPI_INT, next, TAG, previous, MPI_ANY_TAG, comm, &status);
    verify(&status, n);
    fill(out, n);
    MPI_Isendrecv(out, n, MPI_INT, next, TAG, in, n, MPI_INT, previous, TAG, comm, &request);
    MPI_Wait(&request, &status);
    verify(&status, n);
    fill(in, n);
    MPI_Isendrecv_replace(in, n, MPI_INT, next, TAG, previous, TAG, comm, &request);
    MPI_Wait(&request, &status);
    verify(&status, n);
}

// Shared memory fills up in the middle of one of these, whose rest must not come from the reused buffer.
static void buffered_burst(int n, MPI_Comm comm)
{
    enum { MESSAGES = 6 };
    MPI_Status status;
    MPI_Barrier(comm);
    if (rank) usleep(10000);
    for (int i = 0; i < MESSAGES; i++) {
        fill(out, n);
        MPI_Bsend(out, n, MPI_INT, next, TAG, comm);
    }
    turn -= MESSAGES;
    for (int i = 0; i < MESSAGES; i++) {
        turn++;
        MPI_Recv(in, n, MPI_INT, previous, TAG, comm, &status);
        verify(&status, n);
    }
}

static void probes(int n, MPI_Comm comm)
{
    MPI_Request send;
    MPI_Status probed, status;
    MPI_Message message;
    int flag;
    fill(out, n);
    MPI_Isend(out, n, MPI_INT, next, TAG, comm, &send);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &probed);
    MPI_Mprobe(previous, TAG, comm, &message, MPI_STATUS_IGNORE);
    MPI_Iprobe(previous, TAG, comm, &flag, MPI_STATUS_IGNORE);
    CHECK(flag, 0);
    MPI_Mrecv(in, n, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL, 1);
    verify(&probed, n);
    verify(&status, n);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
}

// Each part is marked ready by itself, out of order; the receiver cuts the buffer differently.
static void partitions(int n, MPI_Comm comm)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (n % 4) return;
    MPI_Precv_init(in, 2, n / 2, MPI_INT, previous, TAG, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(out, 4, n / 4, MPI_INT, next, TAG, comm, MPI_INFO_NULL, &requests[1]);
    for (int repeat = 0; repeat < 2; repeat++) {
        MPI_Startall(2, requests);
        fill(out, n);
        MPI_Pready(3, requests[1]);
        MPI_Pready_range(0, 1, requests[1]);
        MPI_Pready_list(1, (int[]){2}, requests[1]);
        for (int arrived = 0; !arrived;) MPI_Parrived(requests[0], 1, &arrived);
        MPI_Waitall(2, requests, statuses);
        verify(&statuses[0], n);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

int main(void)
{
    MPI_Comm reversed; // so that ranks differ from the job's
    begin();
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_rank(reversed, &rank);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Comm_attach_buffer(reversed, MPI_BUFFER_AUTOMATIC, 0);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        EACH_FORM for (size_t m = 0; m < sizeof modes / sizeof *modes; m++)
            ring(&modes[m], lengths[i], reversed);
        exchanges(lengths[i], reversed);
        buffered_burst(lengths[i], reversed);
        probes(lengths[i], reversed);
        partitions(lengths[i], reversed);
    }
    // MPI_Finalize gives up on a freed receive that nothing matches.
    MPI_Request unmatched;
    MPI_Precv_init(in, 1, 1, MPI_INT, previous, TAG + 1, reversed, MPI_INFO_NULL, &unmatched);
    MPI_Start(&unmatched);
    MPI_Request_free(&unmatched);
    MPI_Comm_free(&reversed);
    return finish();
}
