// The registration cache from inside, for registry_lasting.c.
#pragma once
#include "base/list.h"
#include "engine/registry.h"
#include "engine/registry_watch.h"
#include <unistd.h>

// Beside the rights of access: the memory is a persistent collective's, and may not be unmapped until that is
// freed. Such registrations have shelves of their own, so that other transfers do not displace them.
enum { BOUND = 1 << 16 };

struct pinned {
    struct range pages; // first, so that the tree's items and keys are alike
    struct lease lease;
    const struct transport *transport;
    struct shelf *shelf; // or NULL; one that is withdrawn stays there if its pages are to be copied
    size_t users, mentions;
    uint64_t faults_when_pinned, faults_when_wanted;
    struct link idle;
    uint64_t owner;    // if it is bound
    struct link bound; // it leaves that list with its shelf
};

// Doubt is passing if the process has had no fault since the pages were last wanted: pinned again now, they
// are likely to be a hit next time.
enum doubt { NO_DOUBT, PASSING, RECURRING };

static inline struct range pages_of(const void *address, size_t bytes)
{
    uintptr_t page_mask = getpagesize() - 1;
    return (struct range){(uintptr_t)address & ~page_mask,
                          ((uintptr_t)address + MAX(bytes, 1) + page_mask) & ~page_mask};
}

// With one user, and on no shelf. NULL if it is refused.
struct pinned *registry_pin(const struct transport *transport, struct range pages, unsigned access);
// Caches it, if that is possible and of use. Any page fault after this puts it in doubt.
bool registry_shelve(struct pinned *pinned, unsigned access);
// Whether these pages would be costly to pin, and could not be cached.
bool registry_pins_in_vain(const struct transport *transport, struct range pages);

change_listener registry_invalidate;
// Only after page_watch_report() has told that listener of every change.
struct pinned *registry_look_up(const struct transport *transport, struct range pages, unsigned access);
enum doubt registry_doubt(struct pinned *pinned, struct range pages);
struct lease *registry_reuse(struct pinned *pinned);

// It stays on its shelf.
void registry_withdraw_if_idle(struct pinned *pinned);
// One that is in use is withdrawn by its last user.
void registry_uncache(struct pinned *pinned);
