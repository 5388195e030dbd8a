// The registration cache is never stale. Every change to memory here is a real one.
#include "../engine/forbid.h"
#include "tests/unit/registry_accounts.h"
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>

// The child's exit status is the test's result.
static void expect_success(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(munmap_of_one_page_invalidates)
{
    char *buffer = cached_buffer();
    munmap(buffer + 5 * PAGE, PAGE);
    map_at(buffer + 5 * PAGE, PAGE, 0);
    put_in_cache(buffer, BUFFER);
    assert_int_equal(accounts.live, 1);
}

TEST(memory_that_replaces_watched_memory_is_watched_too)
{
    char *buffer = map_at(NULL, BUFFER, 0);
    for (int round = 0; round < 3; round++) {
        for (int page = 0; page < 4; page++) put_in_cache(buffer + page * PAGE, PAGE);
        munmap(buffer, BUFFER);
        map_at(buffer, BUFFER, 0);
    }
}

TEST(a_fixed_mmap_invalidates)
{
    char *buffer = cached_buffer();
    map_at(buffer + BUFFER - PAGE, PAGE, MAP_FIXED);
    assert_false(is_hit(buffer, BUFFER));
}

TEST(mremap_invalidates_what_it_moves_covers_or_cuts_off)
{
    char *from = cached_buffer(), *to = cached_buffer();
    assert_ptr_equal(mremap(from, BUFFER, BUFFER, MREMAP_MAYMOVE | MREMAP_FIXED, to), to);
    put_in_cache(to, BUFFER);
    assert_false(is_hit(map_at(from, BUFFER, MAP_FIXED_NOREPLACE), BUFFER));

    assert_ptr_equal(mremap(to, BUFFER, PAGE, 0), to);
    assert_ptr_equal(mremap(to, PAGE, BUFFER, 0), to);
    assert_false(is_hit(to, BUFFER));
}

TEST(mremap_that_leaves_an_empty_mapping_invalidates)
{
    char *buffer = cached_buffer();
    assert_ptr_not_equal(mremap(buffer, BUFFER, BUFFER, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL), MAP_FAILED);
    assert_false(is_hit(buffer, BUFFER));
}

TEST(mremap_still_takes_a_mapping_of_which_a_part_is_cached)
{
    char *buffer = map_at(NULL, BUFFER, 0);
    put_in_cache(buffer + PAGE, PAGE);
    assert_ptr_not_equal(mremap(buffer, BUFFER, 64 * BUFFER, MREMAP_MAYMOVE), MAP_FAILED);
}

TEST(madvise_invalidates_only_what_it_discards)
{
    char *buffer = map_at(NULL, 2 * BUFFER, 0);
    put_in_cache(buffer, BUFFER);
    put_in_cache(buffer + BUFFER, BUFFER);
    madvise(buffer + BUFFER - PAGE, PAGE, MADV_DONTNEED);
    put_in_cache(buffer, BUFFER);
    madvise(buffer, PAGE, MADV_FREE);
    assert_false(is_hit(buffer, BUFFER));
    assert_true(is_hit(buffer + BUFFER, BUFFER));
}

TEST(more_changes_than_can_be_noted_all_invalidate)
{
    enum { PAGES = 400 };
    char *area = map_at(NULL, PAGES * PAGE, 0);
    for (int page = 0; page < PAGES; page++) put_in_cache(area + page * PAGE, PAGE);
    for (int page = 0; page < PAGES; page++) madvise(area + page * 7 % PAGES * PAGE, PAGE, MADV_DONTNEED);
    for (int page = 0; page < PAGES; page++) assert_false(is_hit(area + page * PAGE, PAGE));
}

// free() gives these pages back while it holds malloc's lock.
TEST(trimming_the_heap_invalidates)
{
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    char *block = allocate(4 << 20);
    uintptr_t page = (uintptr_t)block + (2 << 20);
    put_in_cache((char *)page, PAGE);
    free(block);
    malloc_trim(0);
    block = allocate(4 << 20);
    assert_in_range(page, (uintptr_t)block, (uintptr_t)block + (3 << 20));
    assert_false(is_hit((char *)page, PAGE));
    free(block);
}

TEST(lowering_the_break_invalidates)
{
    put_in_cache(map_at(NULL, PAGE, 0), PAGE); // so that starting the watch does not move the break
    char *top = (char *)sbrk(2 * BUFFER) + BUFFER;
    put_in_cache(top, PAGE);
    assert_ptr_equal(sbrk(-2 * BUFFER), top + BUFFER);
    sbrk(2 * BUFFER);
    assert_false(is_hit(top, PAGE));
}

// shmdt, and truncation by another process, raise no event.
TEST(shared_and_file_memory_is_never_cached)
{
    int segment = shmget(IPC_PRIVATE, BUFFER, 0600), file = memfd_create("buffer", 0);
    assert_int_equal(ftruncate(file, BUFFER), 0);
    char *half_shared = map_at(NULL, 2 * BUFFER, 0);
    assert_ptr_not_equal(mmap(half_shared + BUFFER, BUFFER, PROT_READ, MAP_SHARED | MAP_FIXED, file, 0),
                         MAP_FAILED);
    char *kinds[] = {shmat(segment, NULL, 0),
                     mmap(NULL, BUFFER, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                     mmap(NULL, BUFFER, PROT_READ, MAP_PRIVATE, file, 0), half_shared + PAGE};
    shmctl(segment, IPC_RMID, NULL);
    for (size_t kind = 0; kind < LENGTH(kinds); kind++)
        for (int use = 0; use < 100; use++) assert_false(is_hit(kinds[kind], BUFFER));
    assert_int_equal(accounts.live, 0);
    assert_int_equal(shmdt(kinds[0]), 0);
    assert_false(is_hit(map_at(kinds[0], BUFFER, 0), BUFFER));
    close(file);
}

static void attach_segment_over(char *address, size_t bytes)
{
    int segment = shmget(IPC_PRIVATE, bytes, 0600);
    void *attached = shmat(segment, address, SHM_REMAP);
    shmctl(segment, IPC_RMID, NULL);
    assert_ptr_equal(attached, address);
}

// Neither this nor the shmdt after it raises an event.
TEST(a_segment_attached_over_any_page_invalidates)
{
    for (size_t at = 0; at < BUFFER; at += PAGE) {
        char *buffer = cached_buffer();
        attach_segment_over(buffer + at, PAGE);
        for (int use = 0; use < 3; use++) assert_false(is_hit(buffer, BUFFER));
        munmap(buffer, BUFFER);
    }
}

TEST(memory_that_takes_the_place_of_such_a_segment_is_no_hit)
{
    char *mapped = map_at(NULL, 2 * BUFFER, 0), *moved = cached_buffer();
    put_in_cache(mapped, BUFFER);
    attach_segment_over(mapped, 2 * BUFFER);
    assert_int_equal(shmdt(mapped), 0);
    put_in_cache(map_at(mapped, 2 * BUFFER, MAP_FIXED_NOREPLACE) + BUFFER, BUFFER);
    put_in_cache(mapped, BUFFER);

    attach_segment_over(mapped, BUFFER);
    assert_ptr_equal(mremap(moved, BUFFER, BUFFER, MREMAP_MAYMOVE | MREMAP_FIXED, mapped), mapped);
    put_in_cache(mapped, BUFFER);
}

TEST(a_buffer_that_lies_in_several_mappings_is_cached)
{
    char *buffer = map_at(NULL, BUFFER, 0);
    assert_int_equal(mprotect(buffer + 3 * PAGE, 7 * PAGE, PROT_READ), 0);
    put_in_cache(buffer, BUFFER);
}

TEST(fork_invalidates_in_both_processes)
{
    char *buffer = cached_buffer();
    pid_t child = fork();
    if (child == 0) _exit(is_hit(buffer, BUFFER) || munmap(buffer, BUFFER));
    expect_success(child);
    put_in_cache(buffer, BUFFER);
}

TEST(a_living_child_does_not_hold_up_munmap_after_closing)
{
    char *buffer = cached_buffer();
    int line[2];
    assert_int_equal(pipe(line), 0);
    pid_t child = fork();
    char byte = 0;
    if (child == 0) _exit(read(line[0], &byte, 1) != 1);
    registry_close();
    assert_int_equal(munmap(buffer, BUFFER), 0);
    assert_int_equal(write(line[1], &byte, 1), 1);
    expect_success(child);
}

TEST(a_lease_outlives_its_invalidation)
{
    char *buffer = cached_buffer();
    struct lease *lease = registry_acquire(&fake, buffer, BUFFER, ACCESS_REMOTE_READ);
    madvise(buffer, PAGE, MADV_DONTNEED);
    assert_false(is_hit(buffer, BUFFER));
    assert_int_equal(accounts.live, 2);
    registry_release(lease);
    assert_int_equal(accounts.live, 1);
}

static atomic_bool reader_is_held;

// Takes the place of the C library's, so that the thread that reads events can be made to wake late.
int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    assert_int_equal(timeout, -1);
    int ready = ppoll(fds, nfds, NULL, NULL);
    while (reader_is_held) usleep(1000);
    return ready;
}

static void *unmap(void *buffer)
{
    munmap(buffer, BUFFER);
    return NULL;
}

TEST(addresses_that_another_thread_is_still_unmapping_are_not_a_hit)
{
    char *buffer = cached_buffer();
    reader_is_held = true;
    pthread_t thread;
    pthread_create(&thread, NULL, unmap, buffer);
    while (mmap(buffer, BUFFER, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
           buffer)
        usleep(1000);
    bool hit = is_hit(buffer, BUFFER);
    reader_is_held = false;
    pthread_join(thread, NULL);
    assert_false(hit);
    put_in_cache(buffer, BUFFER);
}

// As in a container whose seccomp profile forbids the call.
TEST(nothing_is_cached_without_userfaultfd)
{
    char *buffer = map_at(NULL, BUFFER, 0);
    pid_t child = fork();
    if (child == 0) {
        if (!forbid(SYS_userfaultfd, EPERM)) abort();
        int hits = is_hit(buffer, BUFFER);
        hits += is_hit(buffer, BUFFER);
        _exit(hits || accounts.live);
    }
    expect_success(child);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(munmap_of_one_page_invalidates),
        CASE(memory_that_replaces_watched_memory_is_watched_too),
        CASE(a_fixed_mmap_invalidates),
        CASE(mremap_invalidates_what_it_moves_covers_or_cuts_off),
        CASE(mremap_that_leaves_an_empty_mapping_invalidates),
        CASE(mremap_still_takes_a_mapping_of_which_a_part_is_cached),
        CASE(madvise_invalidates_only_what_it_discards),
        CASE(more_changes_than_can_be_noted_all_invalidate),
        CASE(trimming_the_heap_invalidates),
        CASE(lowering_the_break_invalidates),
        CASE(shared_and_file_memory_is_never_cached),
        CASE(a_segment_attached_over_any_page_invalidates),
        CASE(memory_that_takes_the_place_of_such_a_segment_is_no_hit),
        CASE(a_buffer_that_lies_in_several_mappings_is_cached),
        CASE(fork_invalidates_in_both_processes),
        CASE(a_living_child_does_not_hold_up_munmap_after_closing),
        CASE(a_lease_outlives_its_invalidation),
        CASE(addresses_that_another_thread_is_still_unmapping_are_not_a_hit),
        CASE(nothing_is_cached_without_userfaultfd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
