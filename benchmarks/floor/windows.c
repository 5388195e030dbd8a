// The floors of one-sided calls and of files.
#include "copy.h"
#include "data.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FILE_PIECE = 256 }; // as in weft-bench

static char *windows[2], *own_window; // shared, and private
static int file;
static char *file_memory;

static void write_round(void *block)
{
    lines_write(block, bytes, ++round_number);
}

static void check_round(const void *block)
{
    if (lines_compare(block, bytes, round_number)) stop("a window's word is wrong");
}

// With `backwards`, it begins with the block that was written last, and ends with the one to be read first.
static inline void copy_all(void *to, const void *from, int way, bool backwards)
{
    size_t block = backwards ? MAX(8 << 10, bytes / 32 & -4096UL) : bytes;
    for (size_t end = bytes, at; end; end = at) {
        at = end > block ? (end - 1) / block * block : 0;
        copy((char *)to + at, (const char *)from + at, end - at, way);
    }
}

// Both ways at once, from the end. The variant's bits choose the boxes, their length and the last copy.
enum { TRADES = 8 };
static void trade(void *to, const void *from)
{
    size_t piece = variant & 2 ? BOX_BYTES / 2 : BOX_BYTES / 8;
    for (size_t end = bytes, at; end; end = at) {
        at = (end - 1) / piece * piece;
        memcpy(box_to_fill(end - at), (const char *)from + at, end - at);
        copy((char *)to + at, trade_boxes(end - at), end - at,
             variant & 4 && end - at >= 4096 ? BY_STREAMING : BY_LIBRARY);
    }
}

// Where the kernel may not, the boxes stand in for it.
static bool by_kernel(bool putting, void *memory)
{
    struct iovec here = {memory, bytes}, there = {own_window, bytes};
    return variant == TRADES &&
           (putting ? process_vm_writev : process_vm_readv)(meeting->pid[other], &here, 1, &there, 1, 0) > 0;
}

static void put_fence(void)
{
    write_round(sent);
    copy_all(windows[other], sent, variant / 2 % COPIES, variant >= 2 * COPIES);
    meet();
    check_round(windows[me]);
    meet();
}

// The data comes with the first fence, and its target stores it. This serves any window.
static void put_fence_private(void)
{
    write_round(sent);
    if (by_kernel(true, sent))
        meet();
    else
        trade(own_window, sent);
    check_round(own_window);
    meet();
}

static void put_get(void)
{
    write_round(sent);
    copy_all(windows[other], sent, variant % COPIES, variant / COPIES & 1);
    atomic_thread_fence(memory_order_seq_cst); // a flush makes the put visible; a get needs none
    copy_all(received, windows[other], variant % COPIES, variant / COPIES & 2);
    check_round(received);
}

// A flush waits for the target's word that the put is done, and a get must ask.
static void put_get_private(void)
{
    write_round(sent);
    if (!by_kernel(true, sent) || !by_kernel(false, received)) {
        trade(own_window, sent);
        meet();
        meet();
        trade(received, own_window);
    }
    check_round(received);
}

// It takes a locked instruction, or a fence, for the sum to be atomic and visible.
static void accumulate(void)
{
    char *sums = windows[other];
    const char *terms = (const char *)received;
    if (variant && round_number++ % 2) { // begins with what the last one left in the cache
        for (size_t i = howmany(bytes, LINE); i--;)
            add_line(sums + i * LINE, sums + i * LINE, terms + i * LINE);
    } else {
        add(sums, sums, terms, bytes);
    }
    atomic_thread_fence(memory_order_seq_cst);
}

static void fetch_add(void)
{
    *received = atomic_fetch_add((atomic_long *)windows[other], 1);
}

static void fetch_add_private(void)
{
    *(long *)box_to_fill(WORD) = 1;
    long term = *(const long *)trade_boxes(WORD);
    *(long *)box_to_fill(WORD) = *(long *)own_window;
    *(long *)own_window += term;
    *received = *(const long *)trade_boxes(WORD);
}

// Stores and loads in a mapping of the file, with no system call and no agreement on errors.
static void mapped_file(void)
{
    write_round(sent);
    char *mine = file_memory + (size_t)me * FILE_PIECE;
    for (size_t at = 0; at < bytes; at += FILE_PIECE)
        copy(mine + 2 * at, (char *)sent + at, MIN(FILE_PIECE, bytes - at), variant);
    for (size_t at = 0; at < bytes; at += FILE_PIECE)
        copy((char *)received + at, mine + 2 * at, MIN(FILE_PIECE, bytes - at), variant);
    check_round(received);
}

void prepare_windows(size_t largest)
{
    size_t room = largest + FILE_PIECE;
    for (int i = 0; i < 2; i++) windows[i] = map(room, MAP_SHARED);
    own_window = map(room, MAP_PRIVATE);
    if (!is_wanted("mapped_file")) return;
    char name[] = "floor.XXXXXX";
    if ((file = mkstemp(name)) < 0 || unlink(name) || posix_fallocate(file, 0, (off_t)(2 * room)) ||
        (file_memory = mmap(NULL, 2 * room, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) == MAP_FAILED)
        stop("cannot make a file in the working directory");
}

static void measure_filled(const char *name, void (*step)(void), int variants)
{
    if (is_wanted(name)) fill(sent, bytes);
    measure_best(name, step, variants, bytes);
}

void measure_windows(void)
{
    measure_filled("put_fence", put_fence, 4 * COPIES);
    measure_filled("put_fence_private", put_fence_private, TRADES + 1);
    measure_filled("put_get", put_get, 4 * COPIES);
    measure_filled("put_get_private", put_get_private, TRADES + 1);
    if (is_wanted("accumulate")) { // other numbers could be denormal, and slow
        exchange();
        memset(windows[other], 0, bytes + LINE);
        fill(received, bytes + LINE);
    }
    measure_best("accumulate", accumulate, 2, bytes);
    measure_best("fetch_add", fetch_add, 1, 0);
    measure_best("fetch_add_private", fetch_add_private, 2, 0);
    measure_filled("mapped_file", mapped_file, 2);
}
