// The floors of messages and collectives.
#include "copy.h"
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

enum { SLOTS = 8, SLOT_BYTES = 129 << 10 };
enum { WINDOW = 64, WINDOW_BYTES = 32 << 20 }; // as in weft-bench

static struct {
    struct flag turn[2], filled[2], drained[2];
    atomic_bool cannot_attach;
    _Alignas(4096) char pipe[2][SLOTS][SLOT_BYTES];
} * shared;

static size_t longest_piece;
static bool streams_slots;
static char *source, *target;

static void flag_round_trip(void)
{
    static long round;
    round++;
    if (me) await(&shared->turn[0], round);
    post(&shared->turn[me], round);
    if (!me) await(&shared->turn[1], round);
}

// Two copies, through shared slots: from `out`, to `in`, or both at once. With `operand`, the second adds.
// An answer goes in the slots that its writer has just read. The pieces go from the end, the first one short.
static void pipe_through(const char *out, char *in, const char *operand, size_t length)
{
    static long written, read, turn;
    long slots_free_at = written;
    turn++;
    size_t piece = out && in ? longest_piece : MIN(longest_piece, MAX(length / 8, longest_piece / 4));
    for (size_t end = length, slot = 0; end; piece = longest_piece, slot++) {
        size_t at = end > piece ? roundup(end - piece, LINE) : 0;
        if (out) {
            await(&shared->drained[me], MAX(slots_free_at, written + 1 - SLOTS));
            copy(shared->pipe[(me + turn) % 2][slot % SLOTS], out + at, end - at,
                 streams_slots ? BY_STREAMING : BY_LIBRARY);
            post(&shared->filled[me], ++written);
        }
        if (in) {
            const char *arrival = shared->pipe[(other + turn) % 2][slot % SLOTS];
            await(&shared->filled[other], ++read);
            if (operand)
                add(in + at, operand + at, arrival, end - at);
            else
                memcpy(in + at, arrival, end - at);
            post(&shared->drained[other], read);
        }
        end = at;
    }
}

static void pipe_from(int sender, size_t length)
{
    pipe_through(me == sender ? source : NULL, me == sender ? NULL : target, NULL, length);
}

// One copy, by the kernel, with each core moving half.
static void split_from(int sender, size_t length)
{
    size_t at = me == sender ? 0 : length / 2, part = me == sender ? length / 2 : length - at;
    struct iovec out = {source + at, part}, in = {target + at, part};
    pid_t pid = meeting->pid[other];
    exchange();
    if ((me == sender ? process_vm_writev(pid, &out, 1, &in, 1, 0)
                      : process_vm_readv(pid, &in, 1, &out, 1, 0)) < 0)
        shared->cannot_attach = 1;
    exchange();
}

// What follows does as weft-bench does, with the same writing and reading of buffers.

static void (*move)(int sender, size_t length);

static void one_way(int sender, size_t length)
{
    if (me == sender) write_lines(source, length);
    move(sender, length);
    if (me != sender) read_lines(target, length);
}

static void round_trip(void)
{
    one_way(0, bytes);
    one_way(1, bytes);
}

static size_t window_of(size_t each)
{
    return MIN(WINDOW, WINDOW_BYTES / (each + 1) + 1);
}

// A window of messages goes as one.
static void stream(void)
{
    one_way(0, window_of(bytes) * bytes);
    exchange();
}

static void streams(void)
{
    size_t length = window_of(bytes) * bytes;
    write_lines(source, length);
    pipe_through(source, target, NULL, length);
    read_lines(target, length);
}

static void keep_and_swap(size_t blocks_given)
{
    write_lines(source, blocks_given * bytes);
    pipe_through(source + (blocks_given - 1) * bytes, target + bytes, NULL, bytes);
    memcpy(target, source, bytes);
    read_lines(target, 2 * bytes);
}

static void allgather(void)
{
    keep_and_swap(1);
}

static void alltoall(void)
{
    keep_and_swap(2);
}

static void allreduce(void)
{
    write_lines(source, bytes);
    pipe_through(source, target, source, bytes);
    read_lines(target, bytes);
}

static void reduce_scatter(void)
{
    write_lines(source, 2 * bytes);
    pipe_through(source + bytes, target, source, bytes);
    read_lines(target, bytes);
}

// These three are two calls, since the root takes turns.
static void reduces(void)
{
    for (int root = 0; root < 2; root++) {
        write_lines(source, bytes);
        pipe_through(me == root ? NULL : source, me == root ? target : NULL, source, bytes);
        if (me == root) read_lines(target, bytes);
    }
}

static void gathers(void)
{
    for (int root = 0; root < 2; root++) {
        write_lines(source, bytes);
        if (me == root) memcpy(target + bytes, source, bytes);
        move(!root, bytes);
        if (me == root) read_lines(target, 2 * bytes);
    }
}

static void scatters(void)
{
    for (int root = 0; root < 2; root++) {
        if (me == root) write_lines(source, 2 * bytes);
        move(root, bytes);
        if (me == root) memcpy(target, source + bytes, bytes);
        read_lines(target, bytes);
    }
}

static const struct way {
    const char *name;
    void (*step)(void), (*move)(int sender, size_t length);
    int windows; // in a step; its time is then given for one message
} SIZED_WAYS[] = {
    {"piped_round_trip", round_trip, pipe_from, 0},
    {"split_round_trip", round_trip, split_from, 0},
    {"piped_stream", stream, pipe_from, 1},
    {"split_stream", stream, split_from, 1},
    {"piped_streams", streams, pipe_from, 2},
    {"piped_allgather", allgather, pipe_from, 0},
    {"piped_alltoall", alltoall, pipe_from, 0},
    {"piped_allreduce", allreduce, pipe_from, 0},
    {"piped_reduces", reduces, pipe_from, 0},
    {"piped_gathers", gathers, pipe_from, 0},
    {"piped_scatters", scatters, pipe_from, 0},
    {"piped_reduce_scatter", reduce_scatter, pipe_from, 0},
    {0},
};

// With the best of long pieces, short ones, and long ones that go through memory.
static void measure(const struct way *way)
{
    size_t messages = way->windows ? way->windows * window_of(bytes) : 1;
    fill(source, MAX(window_of(bytes), 2) * bytes);
    move = way->move;
    longest_piece = 128 << 10;
    double time = time_step(way->step, messages * bytes);
    streams_slots = move == pipe_from && messages * bytes >= longest_piece / 4;
    double through_memory = streams_slots ? time_step(way->step, messages * bytes) : time;
    streams_slots = false;
    longest_piece /= 4;
    double in_short_pieces = move == pipe_from && messages * bytes > longest_piece / 4
                                 ? time_step(way->step, messages * bytes)
                                 : time;
    time = MIN(time, MIN(through_memory, in_short_pieces));
    if (move != split_from || !shared->cannot_attach)
        say(way->name, time / (double)messages);
    else if (!me)
        printf("%s/%zu: cross-memory attach is not allowed here\n", way->name, bytes);
}

void prepare_messages(size_t largest)
{
    shared = map(sizeof *shared, MAP_SHARED);
    // Two blocks, or a window of them; and a line, since sums run over.
    size_t room = 2 * largest + MIN(WINDOW * largest, WINDOW_BYTES) + LINE;
    source = map(room, MAP_PRIVATE);
    target = map(room, MAP_PRIVATE);
}

void measure_flags(void)
{
    if (is_wanted("flag_exchange")) say("flag_exchange", time_step(exchange, 0));
    if (is_wanted("flag_round_trip")) say("flag_round_trip", time_step(flag_round_trip, 0));
}

void measure_messages(void)
{
    for (const struct way *way = SIZED_WAYS; way->name; way++)
        if (is_wanted(way->name)) measure(way);
}
