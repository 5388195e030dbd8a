// The buffers that carry a pair's longer messages. A tray belongs to whoever read it last, and is the first
// that this rank fills for its answer: its lines are then in the writer's cache, and only the read has to
// cross. A rank that has more than its share hands the oldest back, so neither end is ever left without.
#pragma once
#include "transports/shm/node.h"

struct trays {
    char *memory;
    atomic_uint *handed_back; // a bit for each tray, flipped each time
    const atomic_uint *handed_back_to_us;
    unsigned collected; // that word, as last seen
    unsigned lent;      // a bit for each that the peer has read since this rank did
    int count;
    unsigned unanswered; // long messages sent since a tray last brought one
    unsigned filled;     // until they are populated
    bool populated;
    uint8_t sent[2];                 // the last, and the one before
    uint8_t held[TRAY_COUNT];        // the latest last
    uint32_t read_bytes[TRAY_COUNT]; // of the message that this rank last read on each
};

void trays_init(struct trays *trays, int peer);
// Takes in what the peer has handed back, and says how many this rank now holds.
int trays_collect(struct trays *trays);
// The tray to fill next, which becomes the latest. This rank must hold one.
unsigned trays_choose(struct trays *trays, size_t bytes);
// The same for a row of adjacent trays, which carry one message: as many as it holds, up to `wanted`. Returns
// how many. Their first becomes the latest.
int trays_choose_row(struct trays *trays, int wanted);
// After the message on a row has been read.
void trays_keep(struct trays *trays, unsigned first, int length, size_t bytes);

// Messages start as far into a line as they do in a ring.
static inline char *tray_message(const struct trays *trays, unsigned tray)
{
    return trays->memory + tray * node.tray_bytes + sizeof(uint64_t);
}
