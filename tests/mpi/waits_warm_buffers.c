// ranks: 2
// env: MANY_CPUS=1
// labs: none
// A waiting rank fetches the buffers of its receives and brings in their pages, but only where they are
// likely to be filled. A second thread of the same rank keeps it waiting.
#include "check.h"
#include "many_cpus.h"
#include "paging.h"
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 200000, MOST_WAITS = 10000, SOME_WAITS = 20, DATA_TAG = 1, WAKE_TAG = 100 };

static MPI_T_pvar_session session;
static MPI_T_pvar_handle counter;
static char message[BYTES];

static long long warmed(void)
{
    unsigned long long value;
    CHECK(MPI_T_pvar_read(session, counter, &value), MPI_SUCCESS);
    return (long long)value;
}

static void *wake_later(void *unused)
{
    usleep(1000);
    MPI_Send(NULL, 0, MPI_BYTE, 0, WAKE_TAG, MPI_COMM_SELF);
    return unused;
}

static void wait_a_little(void)
{
    pthread_t waker;
    CHECK(pthread_create(&waker, NULL, wake_later, NULL), 0);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, WAKE_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    pthread_join(waker, NULL);
}

// So many bytes and, however long it goes on waiting, no more.
static void expect_warming_of(long long bytes)
{
    long long before = warmed();
    for (int i = 0; i < MOST_WAITS && warmed() - before < bytes; i++) wait_a_little();
    for (int i = 0; i < SOME_WAITS; i++) wait_a_little();
    CHECK(warmed() - before, bytes);
}

static void fill(MPI_Request *receive, int bytes, int tag)
{
    MPI_Ssend(message, bytes, MPI_BYTE, 0, tag, MPI_COMM_SELF);
    MPI_Wait(receive, MPI_STATUS_IGNORE);
}

static void new_memory_is_warmed(int with_pages)
{
    size_t page = getpagesize(), after = (BYTES / page + 1) * page;
    char *buffer = new_memory(after + page);
    MPI_Request receive;
    MPI_Irecv(buffer, BYTES, MPI_BYTE, 0, DATA_TAG, MPI_COMM_SELF, &receive);
    expect_warming_of(BYTES);
    CHECK(is_present(buffer + BYTES / 2 / page * page), with_pages && kernel_populates());
    CHECK(is_present(buffer + after), 0);
    fill(&receive, BYTES, DATA_TAG);
    CHECK(memcmp(buffer, message, BYTES), 0);
}

// The gaps may be pages that cannot be touched.
static void a_scattered_buffer_is_warmed(void)
{
    enum { BLOCKS = 100, BLOCK = 24 };
    size_t page = getpagesize(), stride = 2 * page;
    char *buffer = new_memory(BLOCKS * stride);
    for (int i = 0; i < BLOCKS; i++) CHECK(mprotect(buffer + i * stride + page, page, PROT_NONE), 0);
    MPI_Datatype column;
    MPI_Request receive;
    MPI_Type_create_hvector(BLOCKS, BLOCK, (MPI_Aint)stride, MPI_BYTE, &column);
    MPI_Type_commit(&column);
    MPI_Irecv(buffer, 1, column, 0, DATA_TAG, MPI_COMM_SELF, &receive);
    expect_warming_of((long long)BLOCKS * BLOCK);
    fill(&receive, BLOCKS * BLOCK, DATA_TAG);
    for (size_t i = 0; i < BLOCKS; i++) CHECK(memcmp(buffer + i * stride, message + i * BLOCK, BLOCK), 0);
    MPI_Type_free(&column);
}

static void the_rest_are_warmed_after_one_came_out_of_turn(void)
{
    enum { COUNT = 4, EACH = 5000 };
    static char buffers[COUNT][EACH];
    MPI_Request receives[COUNT];
    for (int i = 0; i < COUNT; i++) MPI_Irecv(buffers[i], EACH, MPI_BYTE, 0, i, MPI_COMM_SELF, &receives[i]);
    MPI_Send(message, EACH, MPI_BYTE, 0, COUNT - 1, MPI_COMM_SELF);
    expect_warming_of((long long)(COUNT - 1) * EACH);
    for (int i = 0; i < COUNT - 1; i++) fill(&receives[i], EACH, i);
    MPI_Wait(&receives[COUNT - 1], MPI_STATUS_IGNORE);
}

static void is_left_alone(int bytes)
{
    char *buffer = new_memory(bytes);
    MPI_Request receive;
    MPI_Irecv(buffer, bytes, MPI_BYTE, 0, DATA_TAG, MPI_COMM_SELF, &receive);
    expect_warming_of(0);
    CHECK(is_present(buffer), 0);
    fill(&receive, 100, DATA_TAG);
}

static void cancel_one_that_was_warmed(void)
{
    static char buffer[1000];
    MPI_Request receive;
    MPI_Irecv(buffer, sizeof buffer, MPI_BYTE, 0, DATA_TAG, MPI_COMM_SELF, &receive);
    expect_warming_of(sizeof buffer);
    MPI_Cancel(&receive);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
}

// After so many have been left cold, one is warmed again, and then hardly filled.
static void doubt_ends_and_begins_again(void)
{
    enum { DOUBTED = 64 };
    static char buffer[1000];
    long long before = warmed();
    for (int i = 0; warmed() == before; i++) {
        CHECK(i < DOUBTED + MOST_WAITS, 1);
        MPI_Request receive;
        MPI_Irecv(buffer, sizeof buffer, MPI_BYTE, 0, DATA_TAG, MPI_COMM_SELF, &receive);
        wait_a_little();
        fill(&receive, 8, DATA_TAG);
        CHECK(warmed() == before || i >= DOUBTED - 1, 1); // is_left_alone() has had one
    }
}

// However long it is, and whatever other receives have got.
static void a_collective_has_its_pages_brought_in(void)
{
    enum { LONG = 24 << 20 };
    char *buffer = new_memory(LONG);
    MPI_Request request;
    if (rank == 0) {
        memset(buffer, 7, LONG);
        MPI_Recv(NULL, 0, MPI_BYTE, 1, WAKE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Ibcast(buffer, LONG, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) {
        expect_warming_of(LONG);
        CHECK(is_present(buffer + LONG / 2), kernel_populates());
        MPI_Send(NULL, 0, MPI_BYTE, 0, WAKE_TAG, MPI_COMM_WORLD);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(buffer[0] + buffer[LONG - 1], 14);
}

int main(void)
{
    int index, level, count;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    CHECK(MPI_T_pvar_get_index("bytes_warmed", MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &counter, &count);
    MPI_T_pvar_start(session, counter);
    for (int i = 0; i < BYTES; i++) message[i] = (char)(i % 251 + 1);

    new_memory_is_warmed(0); // no message has yet been so long
    new_memory_is_warmed(1);
    a_scattered_buffer_is_warmed();
    the_rest_are_warmed_after_one_came_out_of_turn();
    is_left_alone(1 << 30);
    cancel_one_that_was_warmed();
    is_left_alone(BYTES);
    doubt_ends_and_begins_again();
    is_left_alone(BYTES);
    a_collective_has_its_pages_brought_in();

    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    return finish();
}
