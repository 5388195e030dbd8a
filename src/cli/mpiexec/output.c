#include "cli/mpiexec/output.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    READ_BYTES = 1 << 16,
    LINE_LIMIT = 1 << 20, // a longer line is passed on in parts
    TICK_MS = 50,         // how often unfinished lines are looked at
    TERMINAL_PATIENCE = 100 * MILLISECOND,
    PROMPT_PATIENCE = SECOND,
    PROMPT_LIMIT = 1024, // more at once is a full stdio buffer, which ends anywhere in a line
    HURRY_SECONDS = 3,
    LINGER = SECOND, // for silent processes that a rank left behind with its output open
};

static struct output_stream {
    int source, rank;
    struct sink *sink;
    char *held; // an unfinished line
    size_t held_bytes;
    int64_t due; // when it goes out unfinished
    bool mid_line;
} * streams;

static struct sink {
    FILE *file;
    bool terminal;
    _Atomic int error;
} sinks[2];

static int stream_count, open_count, holding_count, events, finish_bell;
static bool labelled, alone, answerable;
static pthread_t thread;

// Standard output may have been left non-blocking by another program.
static ssize_t write_patiently(void *descriptor, const char *data, size_t bytes)
{
    struct pollfd target = {.fd = (int)(intptr_t)descriptor, .events = POLLOUT};
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(target.fd, data + done, bytes - done);
        if (written < 0 && errno != EAGAIN && errno != EINTR) return 0;
        if (written < 0) poll(&target, 1, -1);
        done += MAX(written, 0);
    }
    return (ssize_t)bytes;
}

void output_prepare(int ranks, bool label)
{
    labelled = label;
    alone = ranks == 1;
    struct stat input;
    answerable = isatty(STDIN_FILENO) ||
                 (!fstat(STDIN_FILENO, &input) && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)));
    streams = allocate_zeroed(ranks, 2 * sizeof *streams);
    events = epoll_create1(EPOLL_CLOEXEC);
    finish_bell = eventfd(0, EFD_CLOEXEC);
    if (epoll_ctl(events, EPOLL_CTL_ADD, finish_bell,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLONESHOT}))
        fatal("cannot watch the ranks' output: %m");
    for (intptr_t target = 1; target <= 2; target++) {
        FILE *file = fopencookie((void *)target, "w", (cookie_io_functions_t){.write = write_patiently});
        if (!file) fatal("cannot pass on the ranks' output: %m");
        sinks[target - 1] = (struct sink){.file = file, .terminal = isatty((int)target)};
    }
}

// A rank that writes to a terminal flushes each line, as it would without mpiexec.
static bool open_terminal(int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0) return false;
    ends[1] = unlockpt(ends[0]) ? -1 : open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios mode;
    if (tcgetattr(ends[1], &mode)) {
        close(ends[0]);
        return false;
    }
    mode.c_oflag &= ~OPOST;
    tcsetattr(ends[1], TCSANOW, &mode);
    return true;
}

int output_open(int rank, int target)
{
    int ends[2];
    struct sink *sink = &sinks[target - 1];
    if (!(target == STDOUT_FILENO && sink->terminal && open_terminal(ends)) && pipe2(ends, O_CLOEXEC))
        return -1;
    struct output_stream *stream = &streams[stream_count++];
    *stream = (struct output_stream){.source = ends[0], .rank = rank, .sink = sink};
    if (epoll_ctl(events, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {.ptr = stream}})) return -1;
    open_count++;
    return ends[1];
}

static void emit(struct output_stream *stream, const char *data, size_t bytes)
{
    struct sink *sink = stream->sink;
    for (size_t length; bytes && !sink->error; data += length, bytes -= length) {
        const char *newline = labelled ? memchr(data, '\n', bytes) : NULL;
        length = newline ? (size_t)(newline + 1 - data) : bytes;
        if (labelled && !stream->mid_line) fprintf(sink->file, "[%d] ", stream->rank);
        stream->mid_line = data[length - 1] != '\n';
        fwrite(data, 1, length, sink->file);
        if (ferror(sink->file)) sink->error = errno;
    }
}

// Passes on the held text, with `more` after it.
static void release(struct output_stream *stream, const char *more, size_t bytes)
{
    emit(stream, stream->held, stream->held_bytes);
    emit(stream, more, bytes);
    if (fflush(stream->sink->file) && !stream->sink->error) stream->sink->error = errno;
    holding_count -= stream->held_bytes > 0;
    free(stream->held);
    stream->held = NULL;
    stream->held_bytes = 0;
}

// An unfinished line waits for its end, unless somebody may be waiting to see it. `bytes` came with it.
static int64_t due_time(const struct output_stream *stream, size_t bytes)
{
    if (stream->sink->terminal || alone) return clock_now() + TERMINAL_PATIENCE;
    bool may_be_prompt = stream->rank == 0 && answerable && bytes < PROMPT_LIMIT;
    return may_be_prompt ? clock_now() + PROMPT_PATIENCE : INT64_MAX;
}

static void hold(struct output_stream *stream, const char *data, size_t bytes, int64_t due)
{
    stream->due = stream->held_bytes && due != INT64_MAX ? MIN(stream->due, due) : due;
    holding_count += !stream->held_bytes;
    stream->held = reallocate(stream->held, stream->held_bytes + bytes, 1);
    memcpy(stream->held + stream->held_bytes, data, bytes);
    stream->held_bytes += bytes;
}

static void close_stream(struct output_stream *stream)
{
    release(stream, "\n", labelled && (stream->held_bytes || stream->mid_line));
    // Closing is not enough while a rank that is starting still has a copy of the descriptor; see epoll(7).
    epoll_ctl(events, EPOLL_CTL_DEL, stream->source, NULL);
    close(stream->source);
    stream->source = -1;
    open_count--;
}

static void forward(struct output_stream *stream)
{
    static char data[READ_BYTES];
    ssize_t bytes = read(stream->source, data, sizeof data);
    // Once nobody reads, closing gives the rank the broken pipe that it would have had without mpiexec.
    if (bytes <= 0 || stream->sink->error) {
        close_stream(stream);
        return;
    }
    const char *newline = memrchr(data, '\n', bytes);
    ssize_t whole = newline ? newline + 1 - data : stream->held_bytes >= LINE_LIMIT ? bytes : 0;
    if (whole) release(stream, data, whole);
    if (whole < bytes) hold(stream, data + whole, bytes - whole, due_time(stream, bytes));
}

// A line whose rest is waiting in the pipe is late only because mpiexec's reader was slow.
static void release_overdue(int64_t now)
{
    for (struct output_stream *stream = streams; stream < streams + stream_count; stream++)
        if (stream->held_bytes && now > stream->due &&
            !poll(&(struct pollfd){.fd = stream->source, .events = POLLIN}, 1, 0))
            release(stream, NULL, 0);
}

static void *run(void *unused)
{
    bool finishing = false;
    for (int64_t heard = 0, swept = 0; open_count;) {
        struct epoll_event ready[64];
        int count = epoll_wait(events, ready, LENGTH(ready), holding_count || finishing ? TICK_MS : -1);
        for (int i = 0; i < count; i++) {
            if (ready[i].data.ptr)
                forward(ready[i].data.ptr);
            else
                finishing = true;
        }
        int64_t now = clock_now();
        if (count > 0) heard = now;
        if (finishing && now - heard > LINGER) break;
        if (holding_count && now - swept > (int64_t)TICK_MS * MILLISECOND) release_overdue(swept = now);
    }
    for (int i = 0; i < stream_count; i++)
        if (streams[i].source >= 0) close_stream(&streams[i]);
    return unused;
}

void output_start(void)
{
    if ((errno = pthread_create(&thread, NULL, run, NULL))) fatal("cannot start a thread for output: %m");
}

bool output_finish(bool hurry)
{
    eventfd_write(finish_bell, 1);
    struct timespec deadline = {.tv_sec = time(NULL) + HURRY_SECONDS};
    if (hurry ? pthread_timedjoin_np(thread, NULL, &deadline) : pthread_join(thread, NULL)) return false;
    for (struct sink *sink = sinks; sink < sinks + LENGTH(sinks); sink++)
        if (sink->error && sink->error != EPIPE) {
            log_warning("the ranks' output could not be written: %s", strerror(sink->error));
            return false;
        }
    return true;
}

bool output_is_closed(void)
{
    return sinks[0].error || sinks[1].error;
}
