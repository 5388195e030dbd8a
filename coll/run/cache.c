#include "coll/run/cache.h"
#include "base/counters.h"
#include "boot/boot.h"
#include "coll/run/flight.h"
#include "coll/run/refit.h"
#include "coll/schedule/brackets.h"
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ENTRY_LIMIT = 1024, BYTE_LIMIT = 64 << 20, RECENT_COUNT = 64, KIN_BITS = 10 };

static struct {
    struct cached *recent[RECENT_COUNT]; // spares a repeated call the hashing of its key
    struct cached *kin[1 << KIN_BITS]; // the last to miss of the calls that differ only in lengths and places
    struct cached *table;
    struct link clock; // the order in which entries are considered for eviction
    size_t bytes;
    uint64_t *words; // the key being looked up, and its tail
    size_t word_bytes;
} cache = {.clock = LIST_EMPTY_AT(cache.clock)};

enum { KEY_WORDS = sizeof(struct key) / sizeof(uint64_t) };

static ALWAYS_INLINE uint64_t id_of(const struct layout *layout)
{
    return layout ? layout->id : 0;
}

// A reduction's unit is its layout's basic element or, with a user's operation, the whole layout.
static ALWAYS_INLINE struct key key_of(const struct team *team, const struct call *call)
{
    // Every predefined operation commutes.
    enum { PREDEFINED, COMMUTATIVE, ORDERED } operation = PREDEFINED;
    if (call->reduction && unlikely(!call->reduction->kernel))
        operation = call->reduction->commutative ? COMMUTATIVE : ORDERED;
    return (struct key){.team = team->id,
                        .kind = call->collective | call->in_place << 8 | operation << 9 |
                                (uint64_t)call->root << 32,
                        .send_count = call->send.count,
                        .send_layout = id_of(call->send.layout),
                        .receive_count = call->receive.count,
                        .receive_layout = id_of(call->receive.layout)};
}

// Writes an array into a key's tail or, with `difference`, compares it.
static ALWAYS_INLINE uint64_t *visit_words(uint64_t *words, const int64_t *values, int count,
                                           uint64_t *difference)
{
    if (!difference) memcpy(words, values, count * sizeof *words);
    for (int i = 0; difference && i < count; i++) *difference |= words[i] ^ values[i];
    return words + count;
}

static ALWAYS_INLINE uint64_t *visit_side(uint64_t *words, const struct side *side, uint64_t *difference)
{
    if (side->counts) words = visit_words(words, side->counts, side->blocks, difference);
    if (side->displacements) words = visit_words(words, side->displacements, side->blocks, difference);
    for (int block = 0; side->layouts && block < side->blocks; block++)
        words = visit_words(words, &(int64_t){(int64_t)id_of(side->layouts[block])}, 1, difference);
    return words;
}

static ALWAYS_INLINE size_t side_words(const struct side *side)
{
    return (size_t)side->blocks * (!!side->counts + !!side->displacements + !!side->layouts);
}

static void hold_layouts(const struct schedule *schedule, void (*change)(struct layout *))
{
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (step->source.layout) change((struct layout *)step->source.layout);
        if (step->target.layout) change((struct layout *)step->target.layout);
    }
    if (schedule->meeting) hold_layouts(schedule->meeting, change);
}

static NO_INLINE void free_spare_runs(struct cached *cached)
{
    for (; cached->runs.spare; cache.bytes -= cached->runs.bytes) {
        struct run *run = pool_take(&cached->runs);
        list_remove(&run->link);
        free(run);
    }
}

static void take_out_of_table(struct cached *cached)
{
    if (*cached->recent == cached) *cached->recent = NULL;
    HASH_DELETE(hh, cache.table, cached);
}

static void evict(struct cached *cached)
{
    take_out_of_table(cached);
    if (*cached->kin == cached) *cached->kin = NULL;
    list_remove(&cached->link);
    free_spare_runs(cached);
    cache.bytes -= cached->bytes;
    hold_layouts(cached->schedule, layout_release);
    schedule_free(cached->schedule);
    free(cached);
}

// Entries that are in use cannot go, however many there are, so only a few are passed over at a time.
static void make_room(size_t bytes)
{
    for (int passed = 0; cache.table && passed < 64;) {
        if (HASH_COUNT(cache.table) < ENTRY_LIMIT && cache.bytes + bytes <= BYTE_LIMIT) return;
        struct cached *cached = CONTAINER_OF(cache.clock.next, struct cached, link);
        if (!cached->users && !cached->used_lately) {
            counters.schedules_evicted++;
            evict(cached);
            continue;
        }
        if (!cached->used_lately) free_spare_runs(cached);
        passed += !cached->used_lately;
        cached->used_lately = false;
        list_remove(&cached->link);
        list_append(&cache.clock, &cached->link);
    }
}

static void bind_peers(struct schedule *schedule, const struct team *team)
{
    for (struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        if (step->kind == STEP_SEND || is_receive(step)) step->peer = team->processes[step->peer];
}

// Finds the sends that repeat each other, and returns the bytes sent and received.
static size_t survey_messages(struct schedule *schedule)
{
    size_t traffic = 0;
    int repeats = 0;
    for (struct step *step = schedule->steps + schedule->step_count; step-- > schedule->steps;) {
        traffic += step->kind == STEP_SEND ? step->source.bytes : is_receive(step) ? step->target.bytes : 0;
        step->repeats = repeats;
        bool repeating = step > schedule->steps && step_repeats_send(step) &&
                         job.node_of[step->peer] == job.node && job.node_of[step[-1].peer] == job.node;
        repeats = repeating ? MIN(repeats + 1, MOST_READERS - 1) : 0;
    }
    return traffic;
}

static struct cached *build(const struct team *team, const struct call *call, size_t key_bytes)
{
    struct schedule *schedule = choose_schedule(team, call);
    size_t steps = schedule->step_count + (schedule->meeting ? schedule->meeting->step_count : 0);
    size_t bytes = sizeof(struct cached) + key_bytes + steps * sizeof(struct step);
    if (schedule->meeting && schedule->meeting->brackets)
        bytes += brackets_bytes(schedule->meeting->brackets->slice_count);
    make_room(bytes);
    struct cached *cached = allocate(offsetof(struct cached, key) + key_bytes);
    *cached = (struct cached){
        .schedule = schedule, .bytes = bytes, .tail_words = key_bytes / sizeof(uint64_t) - KEY_WORDS};
    hold_layouts(schedule, layout_retain);
    bind_peers(schedule, team);
    list_append(&cache.clock, &cached->link);
    cache.bytes += bytes;
    return cached;
}

static uint64_t mix_in_empty_blocks(uint64_t mixed, const struct side *side)
{
    for (int block = 0; side->counts && block < side->blocks; block++)
        mixed = mixed * 3 + !side->counts[block];
    return mixed;
}

// Lengths are spread over a few slots, so that the runs of the last few calls stay to answer for them.
static struct cached **kin_slot(const struct key *key, const struct call *call)
{
    uint64_t mixed =
        scramble(key->team << 40 ^ key->receive_layout << 16 ^ key->kind) + key->receive_count % 16;
    mixed = mix_in_empty_blocks(mix_in_empty_blocks(mixed ^ mixed >> 32, &call->send), &call->receive);
    return &cache.kin[scramble(mixed) >> (64 - KIN_BITS)];
}

static bool has_same_empty_blocks(const uint64_t *counts, const struct side *side)
{
    for (int block = 0; side->counts && block < side->blocks; block++)
        if (!counts[block] != !side->counts[block]) return false;
    return true;
}

static bool is_kin(const struct cached *cached, const struct key *key, const struct call *call)
{
    const struct key *held = &cached->key;
    return held->team == key->team && held->kind == key->kind && held->send_layout == key->send_layout &&
           held->receive_layout == key->receive_layout && !held->send_count == !key->send_count &&
           !held->receive_count == !key->receive_count &&
           cached->tail_words == side_words(&call->send) + side_words(&call->receive) &&
           has_same_empty_blocks(cached->tail, &call->send) &&
           has_same_empty_blocks(cached->tail + side_words(&call->send), &call->receive);
}

// Calls that take turns would refit one entry for ever. So a program's first calls get an entry each, and
// later an entry is now and then left to the last call that had it.
static bool take_over(struct cached *cached, const struct team *team, const struct call *call,
                      const struct key *key)
{
    enum { FEW_ENTRIES = 32, REFITS_IN_A_ROW = 64 };
    if (!cached || cached->users || HASH_COUNT(cache.table) < FEW_ENTRIES || !is_kin(cached, key, call) ||
        ++cached->refits % REFITS_IN_A_ROW == 0 || !refit(cached->schedule, team, call))
        return false;
    take_out_of_table(cached);
    cached->layered = false;
    return true;
}

static NO_INLINE struct cached *look_up(const struct team *team, const struct call *call,
                                        struct cached **recent, size_t (*run_bytes)(const struct schedule *))
{
    struct key key = key_of(team, call);
    size_t tail_words = side_words(&call->send) + side_words(&call->receive);
    size_t key_bytes = sizeof key + tail_words * sizeof *cache.words;
    if (key_bytes > cache.word_bytes) cache.words = reallocate(cache.words, 1, cache.word_bytes = key_bytes);
    memcpy(cache.words, &key, sizeof key);
    visit_side(visit_side(cache.words + KEY_WORDS, &call->send, NULL), &call->receive, NULL);
    struct cached *cached;
    unsigned hash = XXH3_64bits(cache.words, key_bytes);
    HASH_FIND_BYHASHVALUE(hh, cache.table, cache.words, key_bytes, hash, cached);
    if (cached) return cached;

    counters.schedules_built++;
    struct cached **kin = kin_slot(&key, call);
    if (!take_over(*kin, team, call, &key)) *kin = build(team, call, key_bytes);
    cached = *kin;
    // A finished run answers for its call with the entry's signature. Only this call's may stay.
    size_t bytes = run_bytes(cached->schedule);
    if (cached->runs.spare && (cached->runs.spare->next || bytes > cached->runs.bytes))
        free_spare_runs(cached);
    cached->runs.bytes = MAX(cached->runs.bytes, bytes);
    cached->recent = recent, cached->kin = kin;
    cached->signature = signature_of_call(team, call);
    cached->traffic = survey_messages(cached->schedule);
    memcpy((char *)cached + offsetof(struct cached, key), cache.words, key_bytes);
    HASH_ADD_BYHASHVALUE(hh, cache.table, key, key_bytes, hash, cached);
    return cached;
}

static ALWAYS_INLINE bool serves(struct cached *cached, const struct key *key, const struct call *call)
{
    const struct key *held = &cached->key;
    if (held->team != key->team || held->kind != key->kind || held->send_count != key->send_count ||
        held->send_layout != key->send_layout || held->receive_count != key->receive_count ||
        held->receive_layout != key->receive_layout)
        return false;
    if (!call->send.blocks && !call->receive.blocks) return true;
    if (side_words(&call->send) + side_words(&call->receive) != cached->tail_words) return false;
    uint64_t difference = 0;
    visit_side(visit_side(cached->tail, &call->send, &difference), &call->receive, &difference);
    return !difference;
}

ALWAYS_INLINE struct cached *cache_find(const struct team *team, const struct call *call,
                                        size_t (*run_bytes)(const struct schedule *))
{
    struct key key = key_of(team, call);
    uint64_t mixed = key.team * 9 + call->collective * 5U + call->root + key.receive_count * 3;
    struct cached **recent = &cache.recent[mixed % RECENT_COUNT];
    if (unlikely(!*recent || !serves(*recent, &key, call))) {
        struct call copy = *call; // the caller's can then stay in registers
        *recent = look_up(team, &copy, recent, run_bytes);
    }
    (*recent)->used_lately = true;
    return *recent;
}

void *cache_allocate_run(struct cached *cached)
{
    make_room(cached->runs.bytes);
    cache.bytes += cached->runs.bytes;
    return allocate_aligned(cached->runs.bytes);
}

ALWAYS_INLINE void cache_give_run(struct cached *cached, void *run)
{
    cached->users--;
    pool_give(&cached->runs, run);
    if (unlikely(cache.bytes > BYTE_LIMIT)) free_spare_runs(cached);
}

void cache_empty(void)
{
    LIST_EACH_SAFE (at, &cache.clock) evict(CONTAINER_OF(at, struct cached, link));
    free(cache.words);
    cache.words = NULL;
    cache.word_bytes = 0;
}
