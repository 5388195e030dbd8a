// Many operations outstanding at once.
#include "growth.h"

enum { POLLS = 50, LONG_MESSAGE = 300000 };

typedef int start_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static int *counting(int n)
{
    int *numbers = TAKE(int, n);
    for (int i = 0; i < n; i++) numbers[i] = i;
    return numbers;
}

static void finish(int n, MPI_Request *requests, const int *received, int factor)
{
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < n; i++) expect(received[i] == factor * i);
}

static MPI_Request *post(int n, int *received, int source)
{
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++) MPI_Irecv(&received[i], 1, MPI_INT, source, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    return requests;
}

static void send_down(int from, int to)
{
    for (int i = from; i-- > to;) MPI_Send(&i, 1, MPI_INT, next, i, MPI_COMM_WORLD);
}

static void post_and_finish(int n, int source)
{
    int *received = TAKE(int, n);
    MPI_Request *requests = post(n, received, source);
    send_down(n, 0);
    finish(n, requests, received, 1);
}

static void receives(int n)
{
    post_and_finish(n, previous);
}

static void wildcard_receives(int n)
{
    post_and_finish(n, MPI_ANY_SOURCE);
}

// Each of these calls is given the whole array, so their number is fixed.
static void waitany_and_testsome(int n)
{
    int *received = TAKE(int, n), *indices = TAKE(int, n), left = n;
    MPI_Request *requests = post(n, received, previous);
    for (int index, count; left && left > n - POLLS; left--) {
        MPI_Testsome(n, requests, &count, indices, MPI_STATUSES_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        send_down(left, left - 1);
        MPI_Waitany(n, requests, &index, MPI_STATUS_IGNORE);
        expect(count == 0 && index == left - 1);
    }
    MPI_Barrier(MPI_COMM_WORLD); // or the rest could reach the last MPI_Waitany
    send_down(left, 0);
    finish(n, requests, received, 1);
}

static void cancelled_receives(int n)
{
    int *received = TAKE(int, n);
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Irecv(&received[i], 1, MPI_INT, previous, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[i]);
    for (int i = n; i--;) MPI_Cancel(&requests[i]);
    finish(n, requests, received, 0);
}

static void send_early(int n, start_send *start, int source)
{
    int *sent = counting(n), *received = TAKE(int, n);
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++) start(&sent[i], 1, MPI_INT, next, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = n; i--;) {
        MPI_Probe(source, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(&received[i], 1, MPI_INT, source, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    finish(n, requests, received, 1);
}

static void unexpected(int n)
{
    send_early(n, MPI_Isend, previous);
}

static void wildcard_unexpected(int n)
{
    send_early(n, MPI_Isend, MPI_ANY_SOURCE);
}

static void synchronous_sends(int n)
{
    send_early(n, MPI_Issend, previous);
}

static void buffered_sends(int n)
{
    int bytes;
    void *buffer = take(n, sizeof(int) + MPI_BSEND_OVERHEAD);
    MPI_Buffer_attach_c(buffer, (MPI_Count)n * (MPI_Count)(sizeof(int) + MPI_BSEND_OVERHEAD));
    send_early(n, MPI_Ibsend, previous);
    MPI_Buffer_detach(&buffer, &bytes);
}

static void long_sends(int n)
{
    int *sent = counting(LONG_MESSAGE / 4 + n), *received = TAKE(int, LONG_MESSAGE / 4);
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Isend(&sent[i], LONG_MESSAGE, MPI_BYTE, next, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = n; i--;) {
        MPI_Recv(received, LONG_MESSAGE, MPI_BYTE, previous, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect(*received == i);
    }
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

static void partitions(int n)
{
    int *received = TAKE(int, n);
    MPI_Request requests[2];
    MPI_Psend_init(counting(n), n, 1, MPI_INT, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(received, n, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Startall(2, requests);
    for (int i = n, arrived; i--;) {
        MPI_Pready(i, requests[0]);
        MPI_Parrived(requests[1], i, &arrived);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < n; i++) expect(received[i] == i);
    for (int i = 0; i < 2; i++) MPI_Request_free(&requests[i]);
}

static void collectives(int n)
{
    int *sent = counting(n), *sums = TAKE(int, n);
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Iallreduce(&sent[i], &sums[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[i]);
    finish(n, requests, sums, ranks);
}

static void persistent_collectives(int n)
{
    int *sent = counting(n), *sums = TAKE(int, n);
    MPI_Request *requests = TAKE(MPI_Request, n);
    for (int i = 0; i < n; i++)
        MPI_Allreduce_init(&sent[i], &sums[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    for (int i = 0; i < n; i++) MPI_Start(&requests[rank % 2 ? n - 1 - i : i]);
    finish(n, requests, sums, ranks);
    for (int i = 0; i < n; i++) MPI_Request_free(&requests[i]);
}

const struct work request_work[] = {
    {"receives", receives, 20000},
    {"wildcard_receives", wildcard_receives, 20000},
    {"waitany_and_testsome", waitany_and_testsome, 10000},
    {"cancelled_receives", cancelled_receives, 20000},
    {"unexpected", unexpected, 20000},
    {"wildcard_unexpected", wildcard_unexpected, 20000},
    {"synchronous_sends", synchronous_sends, 20000},
    {"buffered_sends", buffered_sends, 20000},
    {"long_sends", long_sends, 300},
    {"partitions", partitions, 20000},
    {"collectives", collectives, 10000},
    {"persistent_collectives", persistent_collectives, 5000},
    {0},
};
