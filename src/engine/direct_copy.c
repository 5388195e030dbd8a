#include "engine/direct_copy.h"
#include "engine/peer.h"
#include "engine/state.h"
#include "transports/shm/cross_memory.h"

// A program sends few of its longest messages, so those begin with what has won for shorter ones. The very
// first trial waits until the pieces' own pages are in.
static COLD void begin(struct direct_class *class, const struct direct_class *shortest, uint32_t rest)
{
    enum { WARM_UP = 12 };
    const struct direct_class *below = class;
    while (below > shortest && !below->begun) below--;
    class->way = class->usual = below->usual != below->trial.best;
    class->trial.rest = below->begun ? rest : WARM_UP;
    class->begun = true;
}

bool direct_copy_turn(struct direct_habit *habit, size_t bytes, bool in_heap, bool alone)
{
    enum { BYTES_A_TURN_OF_REST = 32 << 10, AMPLE_TRAY = 32 << 10 };
    // Times say little where ranks wait for cores. There the trays do well, unless filling them takes many
    // turns.
    if (engine.crowded) return node.tray_bytes < AMPLE_TRAY;
    struct direct_class *class = &habit->classes[63 - __builtin_clzl(bytes)];
    // The kernel's copy can be much the slower, so the more that a trial of it costs, the later it comes.
    if (unlikely(!class->begun)) begin(class, habit->classes, in_heap ? 0 : bytes / BYTES_A_TURN_OF_REST);
    // A pipeline that never runs dry must not stay on a way that was only being tried.
    if (!alone && ++class->followers < UINT8_MAX) return class->way;
    class->followers = 0;
    return class->way = class->usual != trial_turn(&class->trial, 2, bytes);
}

bool direct_copy_wins(size_t bytes, bool in_heap, bool alone)
{
    // A flood overflows the caches, and an exchange has no second core to share the copy. Either can turn the
    // result round.
    static enum { SINGLE, EXCHANGE, FLOOD, PATTERNS } pattern;
    static struct direct_habit habits[2][PATTERNS];
    if (settings.shm_cross_memory != CROSS_MEMORY_AUTO) return true;
    if (alone) pattern = engine.posted_bytes >= bytes ? FLOOD : engine.offers_open ? EXCHANGE : SINGLE;
    return direct_copy_turn(&habits[in_heap][pattern], bytes, in_heap, alone);
}

bool direct_copy_has_help(int process)
{
    return cross_memory_sees_call(channel_of(peer_of(process)->endpoint));
}
