// The registrations of persistent collectives, which are made once and given up when their owner is freed.
#include "engine/registry_pinned.h"

static struct link bound = LIST_EMPTY_AT(bound);

static struct lease *bind_pages(const struct transport *transport, struct range pages, unsigned access,
                                uint64_t owner)
{
    if (registry_pins_in_vain(transport, pages)) return NULL;
    struct pinned *pinned = registry_pin(transport, pages, access);
    if (!pinned) return NULL;
    pinned->owner = owner;
    list_append(&bound, &pinned->bound); // first, since it may fault
    if (!registry_shelve(pinned, access | BOUND)) list_remove(&pinned->bound);
    return &pinned->lease;
}

struct lease *registry_acquire_lasting(const struct transport *transport, void *address, size_t bytes,
                                       unsigned access, uint64_t owner)
{
    struct range pages = pages_of(address, bytes);
    if (!page_watch_report(pages, registry_invalidate)) return NULL;
    struct pinned *pinned = registry_look_up(transport, pages, access | BOUND);
    if (!pinned) return bind_pages(transport, pages, access, owner);
    if (pinned->lease.registration && registry_doubt(pinned, pages) == NO_DOUBT)
        return registry_reuse(pinned);
    registry_withdraw_if_idle(pinned);
    return NULL;
}

void registry_unbind(uint64_t owner)
{
    LIST_EACH_SAFE (link, &bound) {
        struct pinned *pinned = CONTAINER_OF(link, struct pinned, bound);
        if (pinned->owner == owner) registry_uncache(pinned);
    }
}
