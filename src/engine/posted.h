// The receives that wait for their messages. Most programs post one, or several in the order in which the
// messages come. So they stand in a queue, until a message is not for the first of it. Then they go into a
// table, as do all later ones until that is empty again.
#pragma once
#include "engine/early.h"
#include "engine/state.h"

// Moves the queue into the table.
void posted_sort(void);
void posted_add_to_others(struct transfer *receive);
struct transfer *posted_oldest_with_wildcards(uint64_t context, uint64_t tag, int process,
                                              struct transfer *oldest);

// A longer queue would have left the cache by the time that it was sorted.
enum { LONGEST_QUEUE = 256 };

static ALWAYS_INLINE void posted_count_in(const struct transfer *receive)
{
    engine.post_count++;
    engine.posted_bytes += receive->data.bytes;
}

static ALWAYS_INLINE void posted_enqueue(struct transfer *receive)
{
    posted_count_in(receive);
    engine.posted.count++;
    list_append(&engine.queued, &receive->entry.link);
}

// However many there are, they count as one unfinished thing.
static ALWAYS_INLINE void posted_add(struct transfer *receive)
{
    if (!list_empty(&engine.queued) && likely(engine.posted.count < LONGEST_QUEUE)) {
        posted_enqueue(receive);
    } else if (!engine.posted.count && !engine.lone) {
        engine.lone = receive;
        count_unfinished(1);
    } else {
        posted_add_to_others(receive);
    }
}

// For one that is not lone. It leaves the count of wild ones to the caller.
static ALWAYS_INLINE void posted_count_out(struct transfer *receive)
{
    table_remove(&engine.posted, &receive->entry);
    if (unlikely(!engine.posted.count)) count_unfinished(-1);
    engine.posted_bytes -= receive->data.bytes;
}

static ALWAYS_INLINE void posted_remove(struct transfer *receive)
{
    if (receive == engine.lone) {
        engine.lone = NULL;
        count_unfinished(-1);
    } else {
        posted_count_out(receive);
        if (unlikely(engine.wild_posted) && pattern_of(&receive->entry.envelope)) engine.wild_posted--;
    }
    receive->stage = STAGE_MOVING;
}

static ALWAYS_INLINE struct transfer *posted_in_table(const struct envelope *envelope)
{
    struct entry *entry = table_find(&engine.posted, envelope);
    return entry ? CONTAINER_OF(entry, struct transfer, entry) : NULL;
}

// Of a queue that is not empty.
static ALWAYS_INLINE struct transfer *posted_first(void)
{
    return CONTAINER_OF(engine.queued.next, struct transfer, entry.link);
}

// The oldest that a message with this envelope matches, or NULL.
static ALWAYS_INLINE struct transfer *posted_find(struct envelope envelope)
{
    if (engine.lone)
        return likely(envelope_accepts(&engine.lone->entry.envelope, &envelope)) ? engine.lone : NULL;
    if (!list_empty(&engine.queued)) {
        struct transfer *first = posted_first();
        if (likely(envelope_accepts(&first->entry.envelope, &envelope))) return first;
        posted_sort();
    }
    struct transfer *receive = posted_in_table(&envelope);
    if (likely(!engine.wild_posted) || envelope.context & CONTEXT_EXACT) return receive;
    return posted_oldest_with_wildcards(envelope.context, envelope.tag, envelope.process, receive);
}
