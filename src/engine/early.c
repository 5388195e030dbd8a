#include "engine/early.h"
#include "base/counters.h"

// Messages often come a little early. That is to cost a short one no malloc, and a long one no page faults,
// so some arrivals of each size are kept. More are, once memory that was freed has been needed again.
enum { SMALLEST_ROOM = 64, FIRST_SPARE_BYTES = 4 << 20 };

struct alias {
    struct entry entry;
    struct arrival *arrival;
};

void early_init(void)
{
    for (int size = 0; size < ARRIVAL_SIZES; size++)
        engine.arrival_pools[size].bytes = sizeof(struct arrival) + ((size_t)SMALLEST_ROOM << size);
    engine.alias_pool.bytes = (PATTERN_COUNT - 1) * sizeof(struct alias);
    list_init(&engine.arrivals);
    list_init(&engine.throttled_peers);
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) table_init(&engine.early[pattern]);
}

void early_finish(void)
{
    LIST_EACH_SAFE (at, &engine.arrivals) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, link);
        free(arrival->aliases);
        free(arrival);
    }
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) free(engine.early[pattern].buckets);
    for (int size = 0; size < ARRIVAL_SIZES; size++) pool_drain(&engine.arrival_pools[size]);
    pool_drain(&engine.alias_pool);
}

static struct pool *pool_for(size_t bytes)
{
    return &engine
                .arrival_pools[bytes <= SMALLEST_ROOM ? 0 : 64 - __builtin_clzl((bytes - 1) / SMALLEST_ROOM)];
}

static struct arrival *take_arrival(size_t bytes)
{
    struct pool *pool = pool_for(bytes);
    if (unlikely(!pool->spare)) {
        engine.regretted_bytes = MIN(engine.regretted_bytes + pool->bytes, engine.freed_bytes);
        return allocate(pool->bytes);
    }
    engine.spare_bytes -= pool->bytes;
    return pool_take(pool);
}

static bool has_too_many_spares(void)
{
    return engine.spare_bytes > FIRST_SPARE_BYTES + engine.regretted_bytes;
}

static void free_spares(struct pool *pool)
{
    while (pool->spare && has_too_many_spares()) {
        free(pool_take(pool));
        engine.spare_bytes -= pool->bytes;
        engine.freed_bytes = MIN(engine.freed_bytes + pool->bytes, (size_t)settings.unexpected_limit);
    }
}

// Other sizes go first, since the program may have done with them.
static NO_INLINE void make_room_for(struct pool *in_use)
{
    for (struct pool *pool = engine.arrival_pools; pool < engine.arrival_pools + ARRIVAL_SIZES; pool++)
        if (pool != in_use) free_spares(pool);
    free_spares(in_use);
}

static void give_arrival(struct arrival *arrival)
{
    struct pool *pool = pool_for(arrival->bytes);
    engine.spare_bytes += pool->bytes;
    pool_give(pool, arrival);
    if (unlikely(has_too_many_spares())) make_room_for(pool);
}

static void index_arrival(struct arrival *arrival, unsigned pattern)
{
    if (!arrival->aliases) arrival->aliases = pool_take(&engine.alias_pool);
    struct alias *alias = &arrival->aliases[pattern - 1];
    *alias =
        (struct alias){.entry.envelope = as_pattern(arrival->entry.envelope, pattern), .arrival = arrival};
    table_add(&engine.early[pattern], &alias->entry);
}

static bool indexed(unsigned pattern)
{
    return engine.early_patterns >> pattern & 1;
}

static void throttle(struct peer *peer, bool on)
{
    peer->throttled_by_us = on;
    counters.throttles += on;
    if (on)
        list_append(&engine.throttled_peers, &peer->throttle_link);
    else
        list_remove(&peer->throttle_link);
    peer_tell(peer, wire_label(WIRE_THROTTLE, on), NULL, 0);
}

ALWAYS_INLINE struct arrival *early_create(struct peer *from, struct envelope envelope, bool is_offer,
                                           size_t bytes)
{
    struct arrival *arrival = take_arrival(bytes);
    arrival->entry.envelope = envelope;
    arrival->aliases = NULL;
    arrival->in_tables = false;
    arrival->from = from;
    arrival->is_offer = arrival->sender_waits = is_offer;
    arrival->bytes = bytes;
    if (is_offer) return arrival;

    engine.early_bytes += pool_for(bytes)->bytes;
    if (engine.early_bytes > (size_t)settings.unexpected_limit && !from->throttled_by_us)
        throttle(from, true);
    return arrival;
}

ALWAYS_INLINE void early_keep(struct arrival *arrival)
{
    counters.unexpected_messages++;
    engine.arrival_count++;
    list_append(&engine.arrivals, &arrival->link);
}

// Those that are not yet in the tables are the latest.
static void enter_in_tables(void)
{
    struct link *last_entered = engine.arrivals.previous;
    for (size_t i = engine.early[0].count; i < engine.arrival_count; i++)
        last_entered = last_entered->previous;
    for (struct link *at = last_entered->next; at != &engine.arrivals; at = at->next) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, link);
        arrival->in_tables = true;
        table_add(&engine.early[0], &arrival->entry);
        for (unsigned pattern = 1; engine.early_patterns >> pattern; pattern++)
            if (indexed(pattern)) index_arrival(arrival, pattern);
    }
}

void early_free(struct arrival *arrival)
{
    if (!arrival->is_offer) engine.early_bytes -= pool_for(arrival->bytes)->bytes;
    give_arrival(arrival);
    if (engine.early_bytes <= (size_t)settings.unexpected_limit / 2)
        LIST_EACH_SAFE (at, &engine.throttled_peers)
            throttle(CONTAINER_OF(at, struct peer, throttle_link), false);
}

static NO_INLINE struct arrival *look_up(const struct envelope *wanted)
{
    unsigned pattern = pattern_of(wanted);
    enter_in_tables();
    if (unlikely(pattern && !indexed(pattern))) {
        engine.early_patterns |= 1U << pattern;
        LIST_EACH (at, &engine.arrivals) index_arrival(CONTAINER_OF(at, struct arrival, link), pattern);
    }
    struct entry *entry = table_find(&engine.early[pattern], wanted);
    if (!entry) return NULL;
    return pattern ? CONTAINER_OF(entry, struct alias, entry)->arrival
                   : CONTAINER_OF(entry, struct arrival, entry);
}

// Most are received in the order in which they came, and then need no table.
ALWAYS_INLINE struct arrival *arrival_find(const struct envelope *wanted)
{
    if (list_empty(&engine.arrivals)) return NULL;
    struct arrival *oldest = CONTAINER_OF(engine.arrivals.next, struct arrival, link);
    if (envelope_accepts(wanted, &oldest->entry.envelope)) return oldest;
    return engine.arrival_count > 1 ? look_up(wanted) : NULL;
}

struct envelope arrival_envelope(const struct arrival *arrival)
{
    return arrival->entry.envelope;
}

size_t arrival_length(const struct arrival *arrival)
{
    return arrival->is_offer ? ((const struct wire_offer *)arrival->message)->length : arrival->bytes;
}

void arrival_claim(struct arrival *arrival)
{
    list_remove(&arrival->link);
    engine.arrival_count--;
    if (!arrival->in_tables) return;
    table_remove(&engine.early[0], &arrival->entry);
    if (!arrival->aliases) return;
    for (unsigned pattern = 1; pattern < PATTERN_COUNT; pattern++)
        if (indexed(pattern)) table_remove(&engine.early[pattern], &arrival->aliases[pattern - 1].entry);
    pool_give(&engine.alias_pool, arrival->aliases);
}

void early_cancel(struct peer *from, const struct wire_envelope *envelope, uint32_t ticket)
{
    struct envelope wanted = {envelope->context, envelope->tag, from->process, 0};
    enter_in_tables();
    struct link *bucket = table_bucket(&engine.early[0], &wanted);
    LIST_EACH (at, bucket) {
        struct arrival *arrival = CONTAINER_OF(at, struct arrival, entry.link);
        if (arrival->from != from || !arrival->sender_waits || arrival->ticket != ticket) continue;
        arrival_claim(arrival);
        early_free(arrival);
        peer_tell(from, wire_label(WIRE_CANCELLED, ticket), NULL, 0);
        return;
    }
}
