#include "mpi/tools/statistics.h"
#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "coll/run/layer.h"
#include "engine/engine.h"
#include "engine/stall.h"
#include "mpi/inspection.h"
#include "mpi/point_to_point.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ROWS_SHOWN = 25 }; // of one section

static _Thread_local struct {
    const char *function;
    int depth;
    int64_t began, bytes;
} current;

static struct {
    int64_t began, elapsed;
    struct profile_row *rows;
    size_t count;
} own;

void statistics_start(void)
{
    if (!settings.stats) return;
    gate_enter();
    profiling = gate.detour = true;
    inspections_start();
    layers_add_tally();
    engine_count_every_send();
    own.began = clock_now();
    gate_leave();
}

void statistics_call_begins(const char *function)
{
    if (current.depth++) return;
    current.function = function;
    current.bytes = 0;
    current.began = clock_now();
}

void statistics_call_has(int64_t bytes)
{
    if (current.depth == 1) current.bytes += bytes;
}

void statistics_call_ends(void)
{
    if (!current.depth || --current.depth) return;
    int64_t time = clock_now() - current.began;
    struct profile_row *row = profile_row(PROFILE_FUNCTIONS, current.function);
    profile_count(row, current.bytes);
    row->most_time = row->time += time;
}

void statistics_stop(void)
{
    if (!profiling) return;
    own.elapsed = clock_now() - own.began;
    struct profile_row *cache = profile_row(PROFILE_CACHES, "registrations");
    cache->count = counters.registration_hits;
    cache->amount = counters.registrations;
    own.rows = profile_take(&own.count);
    profiling = false;
}

static void add_rows(struct profile_row *rows, size_t count)
{
    for (struct profile_row *row = rows; row < rows + count; row++) {
        struct profile_row *sum = profile_row(row->section, row->name);
        sum->count += row->count;
        sum->amount += row->amount;
        sum->time += row->time;
        sum->most_time = MAX(sum->most_time, row->most_time);
    }
    free(rows);
}

static struct envelope envelope_with(int process)
{
    return (struct envelope){.context = CONTEXT_JOB, .process = process};
}

static void add_rows_of(int process)
{
    struct envelope from = envelope_with(process);
    size_t bytes = arrival_length(arrival_await(&from));
    struct profile_row *rows = allocate(bytes + 1);
    receive_and_wait(&(struct transfer){0}, from, (struct span){.base = (char *)rows, .bytes = bytes});
    add_rows(rows, bytes / sizeof *rows);
}

// Up a binomial tree, since ranks differ in which rows they have.
static void add_up(void)
{
    free(profile_take(&(size_t){0})); // what the last barrier has added
    add_rows(own.rows, own.count);
    int bit = 1;
    for (; !(job.rank & bit) && bit < job.size; bit *= 2)
        if (job.rank + bit < job.size) add_rows_of(job.rank + bit);
    own.rows = profile_take(&own.count);
    struct span sum = {.base = (char *)own.rows, .bytes = own.count * sizeof *own.rows};
    if (job.rank) send_and_wait(envelope_with(job.rank - bit), &sum, false);
}

static int by_weight(const void *left, const void *right)
{
    const struct profile_row *one = left, *other = right;
    if (one->section != other->section) return (int)(one->section - other->section);
    if (one->time != other->time) return one->time > other->time ? -1 : 1;
    return one->count != other->count ? (one->count > other->count ? -1 : 1) : strcmp(one->name, other->name);
}

static void print_row(const struct profile_row *row)
{
    char times[48] = "";
    if (row->section == PROFILE_FUNCTIONS)
        snprintf(times, sizeof times, "  %10.3f  %10.3f", (double)row->time / SECOND / job.size,
                 (double)row->most_time / SECOND);
    log_job_warning("  %-34s  %12" PRIu64 "  %16" PRIu64 "%s", row->name, row->count, row->amount, times);
}

static void print_sections(struct profile_row *rows, size_t count)
{
    static const char *const headings[][4] = {{"function", "calls", "bytes", "      mean s      most s"},
                                              {"algorithm", "runs", "bytes", ""},
                                              {"transport", "messages", "bytes", ""},
                                              {"cache", "hits", "misses", ""}};
    qsort(rows, count, sizeof *rows, by_weight);
    for (size_t first = 0, end; first < count; first = end) {
        const char *const *heading = headings[rows[first].section];
        log_job_warning("%-36s  %12s  %16s%s", heading[0], heading[1], heading[2], heading[3]);
        for (end = first; end < count && rows[end].section == rows[first].section; end++)
            if (end - first < ROWS_SHOWN) print_row(&rows[end]);
        if (end - first > ROWS_SHOWN) log_job_warning("  and %zu more", end - first - ROWS_SHOWN);
    }
}

void statistics_report(void)
{
    if (!settings.stats) return;
    add_up();
    log_job_warning("profile of %d ranks over %.3f s", job.size, (double)own.elapsed / SECOND);
    if (!job.rank) print_sections(own.rows, own.count);
    free(own.rows);
}
