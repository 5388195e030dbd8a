#include "coll/run/roots.h"
#include "boot/boot.h"
#include "coll/algorithms/collective.h"
#include "coll/run/flight.h"

// Only the calls in which this rank waits are seen. Between two, the root may move up by one for each call.
static bool has_kept_to_that(const struct run *run)
{
    enum { CALLS_OF_DOUBT = 32 };
    static uint32_t last_sequence;
    static int last_root, doubt;
    uint32_t sequence = run->tag >> ROUND_BITS, calls = sequence - last_sequence;
    if (!calls) return !doubt;
    int root = run->cached->signature.root, moved = root - last_root;
    doubt =
        (uint32_t)(moved < 0 ? moved + job.local_size : moved) > calls ? CALLS_OF_DOUBT : MAX(doubt - 1, 0);
    last_sequence = sequence, last_root = root;
    return !doubt;
}

// In a reduction the other ranks have work to do as well, from which none should keep them.
bool roots_move_up(struct transfer *receive)
{
    const struct flight *flight = flight_behind(receive);
    if (!flight) return false;
    enum collective collective = flight->run->cached->signature.collective;
    return collective_is_rooted(collective) && collective != COLL_REDUCE && has_kept_to_that(flight->run);
}
