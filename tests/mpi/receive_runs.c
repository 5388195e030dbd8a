// ranks: 2 3
// env: WEFT_BACKGROUND_PROGRESS=off
// Many messages lie waiting for posted receives, and are taken in runs. Most are alike, as in a stream; the
// others must each end a run and get what they would have got alone.
#include "check.h"
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 300, MOST = 600, LONGEST = 2400, SLOT = 2 * LONGEST + 64, UNTOUCHED = 0xEE };
enum kind { EXACT, ROOMY, CRAMPED, STRIDED, ANY_SOURCE, ANY_TAG, RESTARTED, FREED, KINDS };

static struct plan {
    enum kind kind;
    int length, room;
} plans[MOST];
static int order[MOST];
static unsigned char slots[MOST][SLOT];
static MPI_Request requests[MOST];
static MPI_Status statuses[MOST];
static MPI_Datatype every_other;
static unsigned seed = 1;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static int any_length(void)
{
    static const int edges[] = {2, 8, 16, 32, 40, 64, 104, 255, 1000, 2176, LONGEST - 1};
    return edges[below(sizeof edges / sizeof *edges)] + below(2);
}

static unsigned char byte_of(int round, int message, int at)
{
    return (unsigned char)((round * 31 + message * 7 + at) % UNTOUCHED);
}

// Every rank makes the same. In a shuffled round, a wild tag could take any message.
static int make_plans(bool shuffled)
{
    int count = 1 + below(below(3) ? 70 : MOST), usual_length = any_length(), oddness = below(4) * 10;
    for (int i = 0; i < count; i++) {
        enum kind kind = below(100) < oddness ? below(KINDS) : EXACT;
        if (shuffled && kind == ANY_TAG) kind = EXACT;
        int length = below(100) < oddness ? any_length() : usual_length;
        plans[i] = (struct plan){kind, length, length + (kind == ROOMY) * 9 - (kind == CRAMPED)};
        int place = shuffled ? below(i + 1) : i;
        order[i] = order[place];
        order[place] = i;
    }
    return count;
}

static void post(int i, int source, MPI_Comm comm)
{
    const struct plan *plan = &plans[i];
    memset(slots[i], UNTOUCHED, SLOT);
    if (plan->kind == RESTARTED) {
        MPI_Recv_init(slots[i], plan->room, MPI_BYTE, source, i / 2, comm, &requests[i]);
        MPI_Start(&requests[i]);
        return;
    }
    MPI_Irecv(slots[i], plan->room, plan->kind == STRIDED ? every_other : MPI_BYTE,
              plan->kind == ANY_SOURCE ? MPI_ANY_SOURCE : source, plan->kind == ANY_TAG ? MPI_ANY_TAG : i / 2,
              comm, &requests[i]);
    if (plan->kind == FREED) MPI_Request_free(&requests[i]);
}

static void send(int round, int i, int dest, MPI_Comm comm)
{
    unsigned char message[LONGEST];
    for (int at = 0; at < plans[i].length; at++) message[at] = byte_of(round, i, at);
    MPI_Send(message, plans[i].length, MPI_BYTE, dest, i / 2, comm);
}

// Nothing is on its way, so the second start can be cancelled.
static void restart_and_free(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;
    MPI_Start(request);
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled, true);
    MPI_Request_free(request);
}

static void check_receive(int round, int i, int source, bool any_cramped)
{
    const struct plan *plan = &plans[i];
    int kept = plan->length - (plan->kind == CRAMPED), step = plan->kind == STRIDED ? 2 : 1, count;
    for (int at = 0; at < kept * step + 32; at++)
        CHECK(slots[i][at], at % step || at / step >= kept ? UNTOUCHED : byte_of(round, i, at / step));
    CHECK(requests[i] == MPI_REQUEST_NULL, plan->kind != RESTARTED);
    if (plan->kind == RESTARTED) restart_and_free(&requests[i]);
    if (any_cramped) CHECK(statuses[i].MPI_ERROR, plan->kind == CRAMPED ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    if (plan->kind == FREED) return;
    MPI_Get_count(&statuses[i], MPI_BYTE, &count);
    CHECK(count, kept);
    CHECK(statuses[i].MPI_SOURCE, source);
    CHECK(statuses[i].MPI_TAG, i / 2);
}

// A message of any other kind makes the receiver sort its receives. Only a third rank's barrier sends one.
static void receive_round(int round, int count, int source, MPI_Comm comm)
{
    bool any_cramped = false;
    for (int i = 0; i < count; i++) {
        post(i, source, comm);
        any_cramped |= plans[i].kind == CRAMPED;
    }
    MPI_Send(NULL, 0, MPI_BYTE, source, MOST, comm);
    usleep(1000);
    CHECK(MPI_Waitall(count, requests, statuses), any_cramped ? MPI_ERR_IN_STATUS : MPI_SUCCESS);
    MPI_Recv(NULL, 0, MPI_BYTE, source, MOST, comm, MPI_STATUS_IGNORE); // after those for freed requests
    for (int i = 0; i < count; i++) check_receive(round, i, source, any_cramped);
}

// Two messages have each tag, and keep their order.
static void send_round(int round, int count, int dest, MPI_Comm comm)
{
    int sent[MOST / 2] = {0};
    MPI_Recv(NULL, 0, MPI_BYTE, dest, MOST, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) send(round, order[i] / 2 * 2 + sent[order[i] / 2]++, dest, comm);
    MPI_Send(NULL, 0, MPI_BYTE, dest, MOST, comm);
}

int main(void)
{
    begin();
    MPI_Comm reversed; // so that a rank is not its process's number
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_set_errhandler(reversed, MPI_ERRORS_RETURN);
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other);
    MPI_Type_commit(&every_other);
    for (int round = 0, place = size - 1 - rank; round < ROUNDS; round++) {
        int count = make_plans(below(2)), dest = round % size, source = (dest + 1) % size;
        if (place == dest) receive_round(round, count, source, reversed);
        if (place == source) send_round(round, count, dest, reversed);
        MPI_Barrier(reversed);
    }
    MPI_Type_free(&every_other);
    MPI_Comm_free(&reversed);
    return finish();
}
