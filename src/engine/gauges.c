#include "engine/gauges.h"
#include "engine/state.h"

#define GLIMPSE(field) __atomic_load_n(&engine.field, __ATOMIC_RELAXED)

uint64_t gauge_posted_receives(void)
{
    return GLIMPSE(posted.count) + (GLIMPSE(lone) != NULL);
}

uint64_t gauge_unexpected_messages(void)
{
    return GLIMPSE(arrival_count);
}

uint64_t gauge_unexpected_bytes(void)
{
    return GLIMPSE(early_bytes);
}

const char *gauge_network(void)
{
    const struct transport *network = GLIMPSE(network);
    return network ? network->name : "none";
}
