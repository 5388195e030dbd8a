#include "engine/posted.h"

static ALWAYS_INLINE void enter_in_table(struct transfer *receive)
{
    receive->order = engine.entered_count++;
    if (unlikely(pattern_of(&receive->entry.envelope))) engine.wild_posted++;
    table_add(&engine.posted, &receive->entry);
}

NO_INLINE void posted_sort(void)
{
    if (list_empty(&engine.queued)) return;
    engine.posted.count = 0;
    LIST_EACH_SAFE (at, &engine.queued) enter_in_table(CONTAINER_OF(at, struct transfer, entry.link));
    list_init(&engine.queued);
}

NO_INLINE void posted_add_to_others(struct transfer *receive)
{
    if (engine.posted.count && list_empty(&engine.queued)) {
        posted_count_in(receive);
        enter_in_table(receive);
        return;
    }
    if (engine.lone) posted_enqueue(engine.lone);
    engine.lone = NULL;
    posted_enqueue(receive);
    if (unlikely(engine.posted.count > LONGEST_QUEUE)) posted_sort();
}

NO_INLINE struct transfer *posted_oldest_with_wildcards(uint64_t context, uint64_t tag, int process,
                                                        struct transfer *oldest)
{
    for (unsigned pattern = 1; pattern < PATTERN_COUNT; pattern++) {
        struct envelope wild = as_pattern((struct envelope){context, tag, process, 0}, pattern);
        struct transfer *receive = posted_in_table(&wild);
        if (receive && (!oldest || receive->order < oldest->order)) oldest = receive;
    }
    return oldest;
}
