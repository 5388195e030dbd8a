// The boxes, and the choice among variants.
#include "data.h"
#include <math.h>

long *sent, *received, round_number;
int variant;

enum { FEW_LINES = BESIDE_FLAG + 4 * LINE, SHORT = 4096 };

static struct box {
    _Alignas(4096) atomic_long filled;
    char beside[FEW_LINES + LINE], apart[BOX_BYTES];
} * boxes;
static struct flag *turns;
static long trades, meetings;
static bool holding_back;

// A look at the other's flag that starts too soon takes the line from its writer, and makes it cross twice.
static void hold_back(void)
{
#ifdef __x86_64__
    for (int i = 0; holding_back && i < 4; i++) __builtin_ia32_lfence();
#endif
}

static struct box *box_of(int writer)
{
    return &boxes[variant % 2 ? (writer + trades) % 2 : 2 + 2 * writer + trades % 2];
}

static char *data_of(struct box *box, size_t length)
{
    return length <= FEW_LINES ? box->beside : box->apart;
}

void *box_to_fill(size_t length)
{
    return data_of(box_of(me), length);
}

const void *trade_boxes(size_t length)
{
    struct box *mine = box_of(me), *theirs = box_of(other);
    atomic_store_explicit(&mine->filled, ++trades, memory_order_release);
    hold_back();
    const char *data = data_of(theirs, length);
    do // a few lines can cross together with the flag's
        for (size_t at = BESIDE_FLAG; length <= FEW_LINES && at < length; at += LINE)
            __builtin_prefetch(data + at);
    while (atomic_load_explicit(&theirs->filled, memory_order_acquire) < trades);
    for (size_t at = 0; length > FEW_LINES && at < MIN(length, 4096); at += LINE)
        __builtin_prefetch(data + at);
    // The next box to be filled is taken from the reader's cache ahead of time.
    for (size_t at = 0; variant % 2 == 0 && length <= FEW_LINES && at < length + WORD; at += LINE)
        __builtin_prefetch((char *)box_of(me) + at, 1);
    return data;
}

void meet(void)
{
    meetings++;
    long swapped = variant % 2 ? meetings : 0;
    post(&turns[(me + swapped) % 2], meetings);
    hold_back();
    await(&turns[(other + swapped) % 2], meetings);
}

void measure_best(const char *name, void (*step)(void), int variants, size_t length)
{
    if (!is_wanted(name)) return;
    double best = INFINITY;
    for (int way = 0; way < (length <= SHORT ? 2 : 1) * variants; way++) {
        variant = way % variants;
        holding_back = way >= variants;
        exchange();
        double time = time_step(step, length);
        // The slower process counts, as in weft-bench.
        *(double *)box_to_fill(WORD) = time;
        double theirs = *(const double *)trade_boxes(WORD);
        time = MAX(time, theirs);
        best = MIN(best, time);
    }
    say(name, best);
}

void prepare_data(size_t largest)
{
    // Enough for a column's matrix, or for the block inside the faces.
    size_t room = 16 * largest + MIN(64 * largest, 128 << 20) + 4096;
    sent = map(room, MAP_PRIVATE | MAP_NORESERVE);
    received = map(room, MAP_PRIVATE | MAP_NORESERVE);
    boxes = map(6 * sizeof *boxes, MAP_SHARED);
    turns = map(2 * sizeof *turns, MAP_SHARED);
    prepare_windows(largest);
}

void measure_data(void)
{
    measure_strided();
    measure_windows();
}
