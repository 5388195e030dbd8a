// A side of a call as one stream: its blocks' bytes, one block after another.
#pragma once
#include "coll/schedule/call.h"
#include "coll/schedule/slice.h"

struct stream {
    const struct side *side;
    enum buffer buffer;
    size_t *starts; // [blocks + 1] in the v and w forms; release with free()
    int finger;     // the block last used
};

struct stream stream_open(const struct side *side, enum buffer buffer);
// The whole stream, which has `count` blocks unless the side says otherwise.
struct blocks stream_blocks(const struct stream *stream, int count);
// Whether one slice may cover several blocks.
bool stream_is_joined(const struct stream *stream);
// Of a slice that is not empty.
struct region stream_region(struct stream *stream, struct slice slice);

static inline const struct layout *block_layout(const struct side *side, int block)
{
    return side->layouts ? side->layouts[block] : side->layout;
}

// `offset` counts from the start of the block if the side has displacements, and otherwise of the stream.
static ALWAYS_INLINE struct region side_region(const struct side *side, enum buffer buffer, int block,
                                               size_t offset, size_t bytes)
{
    const struct layout *layout = block_layout(side, block);
    int64_t displacement = 0;
    if (side->counts && side->displacements)
        displacement = side->displacements[block] * (side->layouts ? 1 : layout->extent);
    if (!layout->dense) return (struct region){buffer, block, displacement, layout, offset, bytes};
    displacement += layout->true_lower_bound + (int64_t)offset;
    return (struct region){buffer, block, displacement, .bytes = bytes};
}
