// The registration cache. Ranges are never merged, so a miss costs only its own pages and a key reaches only
// the pages of one buffer.
#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "engine/registry_faults.h"
#include "engine/registry_pinned.h"
#include <errno.h>
#include <search.h>

enum {
    IDLE_COUNT_LIMIT = 4096,
    CHEAPER_TO_COPY = 160 << 10, // bytes, by UCX's model of what registering costs
};

// The cached registrations of one transport with one set of rights. None lies inside another, so they are in
// the same order by their starts and by their ends, and one search tree answers every question about them.
struct shelf {
    struct link link;
    const struct transport *transport;
    unsigned access;
    bool needs_evidence; // besides the lack of events
    void *tree;
};

static struct {
    struct link shelves;
    struct link idle;            // cached and not in use, least recently used first
    uint64_t faults_of_visitors; // that they may have caused
    size_t idle_count, idle_bytes, idle_bytes_limit;
    const struct transport *costly; // has been seen to pin what it registers
} cache = {.shelves = LIST_EMPTY_AT(cache.shelves), .idle = LIST_EMPTY_AT(cache.idle)};

static size_t refused_bytes; // of the first range that was over the limit on locked memory

// Each of these says on which side of `item` to look for one that stands so to `key`.

static int covering(const void *key, const void *item)
{
    const struct range *wanted = key, *have = item;
    return have->start > wanted->start ? -1 : have->end < wanted->end;
}

static int inside(const void *key, const void *item)
{
    return -covering(item, key);
}

static int overlapping(const void *key, const void *item)
{
    const struct range *wanted = key, *have = item;
    return have->start >= wanted->end ? -1 : have->end <= wanted->start;
}

static struct pinned *find(struct shelf *shelf, struct range pages, comparison_fn_t relation)
{
    void **node = tfind(&pages, &shelf->tree, relation);
    return node ? *node : NULL;
}

static size_t bytes_of(const struct pinned *pinned)
{
    return pinned->pages.end - pinned->pages.start;
}

static void leave_idle(struct pinned *pinned)
{
    list_remove(&pinned->idle);
    cache.idle_count--;
    cache.idle_bytes -= bytes_of(pinned);
}

static void free_if_unwanted(struct pinned *pinned)
{
    if (!pinned->lease.registration && !pinned->mentions && !pinned->shelf) free(pinned);
}

static void withdraw(struct pinned *pinned)
{
    pinned->transport->withdraw(pinned->lease.registration);
    pinned->lease.registration = NULL;
}

static void unshelve(struct pinned *pinned)
{
    tdelete(pinned, &pinned->shelf->tree, covering);
    if (pinned->shelf->access & BOUND) list_remove(&pinned->bound);
    pinned->shelf = NULL;
}

void registry_withdraw_if_idle(struct pinned *pinned)
{
    if (pinned->users || !pinned->lease.registration) return;
    leave_idle(pinned);
    withdraw(pinned);
}

void registry_uncache(struct pinned *pinned)
{
    unshelve(pinned);
    registry_withdraw_if_idle(pinned);
    free_if_unwanted(pinned);
}

static void uncache_all(struct shelf *shelf, struct range pages, comparison_fn_t relation)
{
    for (struct pinned *pinned; (pinned = find(shelf, pages, relation));) registry_uncache(pinned);
}

void registry_invalidate(struct range changed)
{
    LIST_EACH (link, &cache.shelves)
        uncache_all(CONTAINER_OF(link, struct shelf, link), changed, overlapping);
}

static void evict_down_to(size_t count, size_t bytes)
{
    while (cache.idle_count > count || cache.idle_bytes > bytes) {
        struct pinned *oldest = CONTAINER_OF(cache.idle.next, struct pinned, idle);
        unshelve(oldest);
        leave_idle(oldest);
        withdraw(oldest);
        free_if_unwanted(oldest);
    }
}

// A bound registration keeps its place when a wider one comes, or a restart would have to send the wider key.
static struct shelf *shelf_for(const struct transport *transport, struct range pages, unsigned access)
{
    LIST_EACH (link, &cache.shelves) {
        struct shelf *shelf = CONTAINER_OF(link, struct shelf, link);
        if (shelf->transport != transport || shelf->access != access) continue;
        if (!(access & BOUND && find(shelf, pages, inside))) return shelf;
    }
    struct shelf *shelf = allocate(sizeof *shelf);
    *shelf = (struct shelf){.transport = transport, .access = access};
    shelf->needs_evidence =
        settings.registration_check == CHECK_FAULTS && (!(access & BOUND) || kernel_has_guard_pages());
    list_append(&cache.shelves, &shelf->link);
    return shelf;
}

static uint64_t faults_so_far(void)
{
    return page_faults_so_far() + cache.faults_of_visitors;
}

static bool can_cache(struct range pages)
{
    return pages.end - pages.start <= cache.idle_bytes_limit && page_watch_add(pages, registry_invalidate);
}

bool registry_pins_in_vain(const struct transport *transport, struct range pages)
{
    return transport == cache.costly && !can_cache(pages);
}

bool registry_shelve(struct pinned *pinned, unsigned access)
{
    if (pinned->lease.registration->costless) return false;
    struct shelf *shelf = shelf_for(pinned->transport, pinned->pages, access);
    if (!can_cache(pinned->pages)) return false;
    uncache_all(shelf, pinned->pages, inside);
    if (!tsearch(pinned, &shelf->tree, covering)) return false;
    pinned->shelf = shelf;
    // Last, since all of this may fault. The pages are in use, so they cannot have been replaced meanwhile.
    pinned->faults_when_pinned = pinned->faults_when_wanted = faults_so_far();
    return true;
}

struct pinned *registry_look_up(const struct transport *transport, struct range pages, unsigned access)
{
    LIST_EACH (link, &cache.shelves) {
        struct shelf *shelf = CONTAINER_OF(link, struct shelf, link);
        if (shelf->transport != transport || access & ~shelf->access || shelf->access & BOUND & ~access)
            continue;
        struct pinned *pinned = find(shelf, pages, covering);
        if (pinned) return pinned;
    }
    return NULL;
}

enum doubt registry_doubt(struct pinned *pinned, struct range pages)
{
    if (!pinned->shelf->needs_evidence) return NO_DOUBT;
    bool present = pages_are_present(pages); // first, so that a fault that makes them so is counted
    uint64_t faults = faults_so_far(), before = pinned->faults_when_wanted;
    pinned->faults_when_wanted = faults;
    if (present && faults == pinned->faults_when_pinned) return NO_DOUBT;
    counters.registration_doubts++;
    return faults == before ? PASSING : RECURRING;
}

bool registry_was_refused(void)
{
    return refused_bytes;
}

void registry_name_the_limit(void)
{
    size_t limit = lockable_bytes();
    char *amount = limit == SIZE_MAX ? format_text("unlimited") : format_text("%zu KiB", limit >> 10);
    log_warning(
        "cannot pin %zu bytes, so long messages are copied, which is slower; the limit on locked memory "
        "(ulimit -l) is %s",
        refused_bytes, amount);
    free(amount);
}

static COLD void report_refusal(size_t bytes)
{
    log_note(LOG_ENGINE, "cannot pin %zu bytes, which are copied instead: %m", bytes);
    if (refused_bytes || (errno != ENOMEM && errno != EPERM)) return;
    refused_bytes = bytes;
    if (log_identity.rank <= 0) registry_name_the_limit();
}

static struct registration *enrol_with_eviction(const struct transport *transport, struct range pages,
                                                unsigned access)
{
    size_t bytes = pages.end - pages.start;
    for (;;) {
        struct registration *registration = transport->enrol((void *)pages.start, bytes, access);
        if (registration) return registration;
        if (errno == EFAULT || !cache.idle_count) break; // no eviction mends pages of the wrong kind
        evict_down_to(IDLE_COUNT_LIMIT, cache.idle_bytes - MIN(cache.idle_bytes, bytes));
    }
    report_refusal(bytes);
    return NULL;
}

struct lease *registry_reuse(struct pinned *pinned)
{
    counters.registration_hits++;
    if (pinned->users++ == 0) leave_idle(pinned);
    return &pinned->lease;
}

struct pinned *registry_pin(const struct transport *transport, struct range pages, unsigned access)
{
    struct registration *registration = enrol_with_eviction(transport, pages, access);
    if (!registration) return NULL;
    counters.registrations++;
    struct pinned *pinned = allocate(sizeof *pinned);
    *pinned = (struct pinned){.pages = pages, .lease = {registration}, .transport = transport, .users = 1};
    if (registration->costless) return pinned;
    // Transports pin memory of their own as peers connect, and cannot ask the cache for room.
    if (!cache.costly)
        cache.idle_bytes_limit = MIN((size_t)settings.registration_cache, lockable_bytes() / 2);
    cache.costly = transport;
    return pinned;
}

static struct lease *acquire(const struct transport *transport, struct range pages, unsigned access,
                             bool rather_copy)
{
    bool certain = page_watch_report(pages, registry_invalidate);
    for (struct pinned *pinned; certain && (pinned = registry_look_up(transport, pages, access));
         registry_uncache(pinned)) {
        enum doubt doubt = registry_doubt(pinned, pages);
        if (doubt == NO_DOUBT) return registry_reuse(pinned);
        if (doubt == RECURRING && rather_copy) return NULL;
    }
    struct pinned *pinned = registry_pin(transport, pages, access);
    if (!pinned) return NULL;
    if (certain) registry_shelve(pinned, access);
    return &pinned->lease;
}

struct lease *registry_acquire(const struct transport *transport, void *address, size_t bytes,
                               unsigned access)
{
    return acquire(transport, pages_of(address, bytes), access, false);
}

struct lease *registry_acquire_if_it_pays(const struct transport *transport, void *address, size_t bytes,
                                          unsigned access)
{
    return acquire(transport, pages_of(address, bytes), access, bytes < CHEAPER_TO_COPY);
}

void registry_expect_visit(const void *address, size_t bytes)
{
    LIST_EACH (link, &cache.shelves) {
        struct shelf *shelf = CONTAINER_OF(link, struct shelf, link);
        struct range pages = pages_of(address, bytes);
        if (!shelf->needs_evidence || !find(shelf, pages, overlapping)) continue;
        cache.faults_of_visitors += !pages_are_present(pages);
        return;
    }
}

void registry_release(struct lease *lease)
{
    struct pinned *pinned = CONTAINER_OF(lease, struct pinned, lease);
    if (--pinned->users) return;
    if (!pinned->shelf) {
        withdraw(pinned);
        free_if_unwanted(pinned);
        return;
    }
    list_append(&cache.idle, &pinned->idle);
    cache.idle_count++;
    cache.idle_bytes += bytes_of(pinned);
    evict_down_to(IDLE_COUNT_LIMIT, cache.idle_bytes_limit);
}

void registry_revoke(struct lease *lease)
{
    struct pinned *pinned = CONTAINER_OF(lease, struct pinned, lease);
    if (pinned->shelf) unshelve(pinned);
    registry_release(lease);
}

bool registry_caches(struct lease *lease)
{
    return CONTAINER_OF(lease, struct pinned, lease)->shelf;
}

void registry_remember(struct lease *lease)
{
    CONTAINER_OF(lease, struct pinned, lease)->mentions++;
}

void registry_forget(struct lease *lease)
{
    struct pinned *pinned = CONTAINER_OF(lease, struct pinned, lease);
    pinned->mentions--;
    free_if_unwanted(pinned);
}

void registry_close(void)
{
    page_watch_stop();
    registry_invalidate(ALL_PAGES);
    LIST_EACH_SAFE (link, &cache.shelves) free(CONTAINER_OF(link, struct shelf, link));
    list_init(&cache.shelves);
    cache.costly = NULL;
}
