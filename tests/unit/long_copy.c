// Every way of copying gives the same bytes, and trials on a made-up clock find the fastest way.
#include "data/long_copy.h"
#include "base/memory.h"
#include "base/settings.h"
#include "data/reduction.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { WAYS = 3, LAP = 1 << 20, MARGIN = 2 * CACHE_LINE };

// Every way, at each alignment of the target.
static void check_copies(size_t least, int ways, int turns)
{
    struct copy_habit habit = {0};
    size_t room = least + 3 * MARGIN;
    char *from = allocate(room), *to = allocate_aligned(room), *wanted = allocate(room);
    for (size_t i = 0; i < room; i++) from[i] = (char)(i % 251 + 1);
    for (int turn = 0; turn < turns; turn++) {
        size_t bytes = least + (size_t)lrand48() % MARGIN, at = (size_t)turn % MARGIN;
        const char *source = from + lrand48() % MARGIN;
        habit.run_end = NULL;
        *habit_trial(&habit, bytes) = (struct trial){.rest = 99, .way = turn % ways};
        memset(to, 0, room), memset(wanted, 0, room);
        memcpy(wanted + at, source, bytes);
        copy_long(&habit, to + at, source, bytes);
        assert_int_equal(memcmp(to, wanted, room), 0);
    }
    free(from), free(to), free(wanted);
}

// The vectors also serve below LONG_COPY.
static void check_short_copies(void)
{
    enum { LONGEST = 10 * CACHE_LINE };
    _Alignas(CACHE_LINE) char from[LONGEST], to[LONGEST + MARGIN], wanted[sizeof to];
    for (size_t i = 0; i < LONGEST; i++) from[i] = (char)(i % 251 + 1);
    for (size_t bytes = CACHE_LINE; bytes <= LONGEST; bytes++)
        for (size_t at = 0; at < CACHE_LINE; at++) {
            memset(to, 0, sizeof to), memset(wanted, 0, sizeof to);
            memcpy(wanted + at, from, bytes);
            reduction_kernels->copy(to + at, from, bytes);
            assert_int_equal(memcmp(to, wanted, sizeof to), 0);
        }
}

static void every_way_copies_exactly_in_every_instruction_set(void **state)
{
    (void)state;
    srand48(1);
    for (settings.simd = 1; settings.simd <= 3 && reduction_choose_kernels(); settings.simd++) {
        check_short_copies();
        check_copies(LONG_COPY, WAYS, WAYS * MARGIN);
        check_copies(400001, WAYS + 1, WAYS + 1); // one of them is not in slices
        check_copies(17000001, 2, 2);
    }
    assert_true(settings.simd > 1);
}

// Some begin with a sounding.
static void the_first_copies_of_a_length_are_exact(void **state)
{
    (void)state;
    enum { SHORTEST = 256 << 10, ROOM = 3 * SHORTEST };
    static char from[ROOM], to[ROOM], wanted[ROOM];
    static const size_t lengths[] = {SHORTEST - 1, SHORTEST, SHORTEST + 63, 2 * SHORTEST + 4099};
    for (size_t i = 0; i < ROOM; i++) from[i] = (char)(i % 251 + 1);
    for (size_t i = 0; i < 4 * LENGTH(lengths); i++) {
        static struct copy_habit habit;
        size_t bytes = lengths[i / 4], at = i % 4 * 21;
        if (i % 4 == 0) habit = (struct copy_habit){0};
        if (i % 4 == 3) trial_begin_with(habit_trial(&habit, bytes), 1, bytes);
        memset(to, 0, ROOM), memset(wanted, 0, ROOM);
        memcpy(wanted + at, from + i, bytes);
        copy_long(&habit, to + at, from + i, bytes);
        assert_int_equal(memcmp(to, wanted, ROOM), 0);
    }
}

static void adjacent_copies_are_one_turn(void **state)
{
    (void)state;
    enum { PART = 5000, PARTS = 40, RUNS = 6 };
    static char from[PARTS * PART], to[PARTS * PART];
    struct copy_habit habit = {0};
    struct trial *of_runs = habit_trial(&habit, sizeof to);
    *of_runs = (struct trial){.rest = 99, .way = 1};
    for (int i = 0; i < RUNS; i++) {
        memset(from, i + 1, sizeof from);
        for (size_t at = 0; at < sizeof to; at += PART) copy_long(&habit, to + at, from + at, PART);
        assert_memory_equal(to, from, sizeof to);
    }
    assert_int_equal(99 - of_runs->rest, RUNS - 1); // the first was not known to be long
}

struct race {
    struct trial trial;
    int64_t now;
};

// Returns how many of the turns went to the way `counted`.
static int run(struct race *race, int turns, const int64_t times[WAYS], int counted)
{
    int count = 0;
    while (turns--) {
        int way = race->trial.rest ? trial_turn(&race->trial, WAYS, LAP)
                                   : trial_try(&race->trial, WAYS, LAP, race->now);
        race->now += times[way] + (turns % 7 ? 0 : 100000); // an interruption
        count += way == counted;
    }
    return count;
}

static void a_costly_job_has_no_trial_in_a_short_run(void **state)
{
    (void)state;
    static const int64_t times[WAYS] = {1000, 300, 2000};
    struct race race = {.trial.costly = true, .now = MILLISECOND};
    for (int64_t end = race.now + COSTLY_AGE; race.now < end; race.now += times[0])
        assert_int_equal(race.trial.rest ? trial_turn(&race.trial, WAYS, LAP)
                                         : trial_try(&race.trial, WAYS, LAP, race.now),
                         0);
    assert_in_range(run(&race, 10000, times, 1), 9000, 10000);
}

static void the_fastest_way_gets_nearly_all_turns_even_when_it_changes(void **state)
{
    (void)state;
    static const int64_t times[WAYS][WAYS] = {{100, 150, 300}, {300, 100, 150}, {150, 120, 100}};
    struct race race = {0};
    for (int i = 0; i < 2 * WAYS; i++) {
        run(&race, 4200, times[i % WAYS], 0);
        assert_in_range(run(&race, 10000, times[i % WAYS], i % WAYS), 9900, 10000);
    }
}

static void a_near_tie_goes_to_the_first_way(void **state)
{
    (void)state;
    assert_in_range(run(&(struct race){0}, 10000, (int64_t[]){100, 98, 97}, 0), 9900, 10000);
}

static void a_slow_start_does_not_unseat_the_first_way(void **state)
{
    (void)state;
    struct race race = {0};
    run(&race, LAPS_EACH - 1, (int64_t[]){900, 900, 900}, 0);
    assert_in_range(run(&race, 60, (int64_t[]){100, 250, 250}, 0), 60 - 2 * LAPS_EACH, 60);
}

static void a_bad_spell_does_not_unseat_the_first_way(void **state)
{
    (void)state;
    struct race race = {0};
    run(&race, LAPS_EACH, (int64_t[]){900, 900, 900}, 0);
    assert_in_range(run(&race, 60, (int64_t[]){100, 250, 250}, 0), 60 - 2 * LAPS_EACH, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_copies_exactly_in_every_instruction_set),
        cmocka_unit_test(the_first_copies_of_a_length_are_exact),
        cmocka_unit_test(adjacent_copies_are_one_turn),
        cmocka_unit_test(a_costly_job_has_no_trial_in_a_short_run),
        cmocka_unit_test(the_fastest_way_gets_nearly_all_turns_even_when_it_changes),
        cmocka_unit_test(a_near_tie_goes_to_the_first_way),
        cmocka_unit_test(a_slow_start_does_not_unseat_the_first_way),
        cmocka_unit_test(a_bad_spell_does_not_unseat_the_first_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
