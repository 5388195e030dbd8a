#include "coll/schedule/stream.h"
#include "base/memory.h"

static size_t bytes_of(int64_t count, const struct layout *layout)
{
    return count && layout ? (size_t)(count * layout->size) : 0;
}

struct stream stream_open(const struct side *side, enum buffer buffer)
{
    struct stream stream = {.side = side, .buffer = buffer};
    if (!side->counts) return stream;
    stream.starts = reallocate(NULL, side->blocks + 1, sizeof *stream.starts);
    stream.starts[0] = 0;
    for (int i = 0; i < side->blocks; i++)
        stream.starts[i + 1] = stream.starts[i] + bytes_of(side->counts[i], block_layout(side, i));
    return stream;
}

struct blocks stream_blocks(const struct stream *stream, int count)
{
    const struct side *side = stream->side;
    if (!stream->starts)
        return cut_evenly((struct slice){stream->buffer, 0, count * bytes_of(side->count, side->layout)},
                          count, 1);
    return (struct blocks){.whole = {stream->buffer, 0, stream->starts[side->blocks]},
                           .count = side->blocks,
                           .starts = stream->starts};
}

bool stream_is_joined(const struct stream *stream)
{
    const struct side *side = stream->side;
    if (!side->counts || !side->displacements) return true;
    for (int i = 0, last = -1; i < side->blocks; i++) {
        if (!side->counts[i]) continue;
        if (last >= 0 && side->displacements[i] != side->displacements[last] + side->counts[last])
            return false;
        last = i;
    }
    return !side->layouts;
}

static int block_holding(const struct stream *stream, size_t byte)
{
    // Most often it is next to the last.
    int count = stream->side->blocks, low = MAX(stream->finger - 1, 0), high = MIN(stream->finger + 2, count);
    if (stream->starts[low] > byte) low = 0;
    if (stream->starts[high] <= byte) high = count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(stream->starts[middle] <= byte ? &low : &high) = middle;
    }
    return low;
}

struct region stream_region(struct stream *stream, struct slice slice)
{
    const struct side *side = stream->side;
    if (!side->counts || !side->displacements)
        return side_region(side, stream->buffer, (int)(slice.start / slice.bytes), slice.start, slice.bytes);
    int block = stream->finger = block_holding(stream, slice.start);
    return side_region(side, stream->buffer, block, slice.start - stream->starts[block], slice.bytes);
}
