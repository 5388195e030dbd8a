// Envelopes by exact value, at a cost that does not grow with their number. Equal ones keep their order.
#pragma once
#include "engine/transfer.h"

struct table {
    struct link *buckets;
    size_t count, bucket_count;
    unsigned shift;
};

void table_init(struct table *table);
void table_grow(struct table *table);

static ALWAYS_INLINE struct link *table_bucket(const struct table *table, const struct envelope *envelope)
{
    uint64_t mixed = scramble(scramble(envelope->context) + (uint32_t)envelope->process) ^ envelope->tag;
    return &table->buckets[scramble(mixed) >> table->shift];
}

static ALWAYS_INLINE void table_add(struct table *table, struct entry *entry)
{
    list_append(table_bucket(table, &entry->envelope), &entry->link);
    if (unlikely(++table->count > table->bucket_count)) table_grow(table);
}

static ALWAYS_INLINE void table_remove(struct table *table, struct entry *entry)
{
    list_remove(&entry->link);
    table->count--;
}

static ALWAYS_INLINE bool envelopes_equal(const struct envelope *one, const struct envelope *other)
{
    return likely(one->tag == other->tag) && likely(one->context == other->context) &&
           likely(one->process == other->process);
}

// The oldest, or NULL.
static ALWAYS_INLINE struct entry *table_find(const struct table *table, const struct envelope *envelope)
{
    struct link *bucket = table_bucket(table, envelope);
    LIST_EACH (at, bucket) {
        struct entry *entry = CONTAINER_OF(at, struct entry, link);
        if (likely(envelopes_equal(&entry->envelope, envelope))) return entry;
    }
    return NULL;
}
