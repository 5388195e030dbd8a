// A schedule that has been given other counts is the one that would have been built for them.
#include "base/memory.h"
#include "coll/model/scenario.h"
#include "coll/run/refit.h"
#include "coll/run/rules.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { MOST = 12 };

static void assert_regions_equal(const struct region *one, const struct region *other)
{
    assert_int_equal(one->buffer, other->buffer);
    assert_int_equal(one->displacement, other->displacement);
    assert_ptr_equal(one->layout, other->layout);
    assert_int_equal(one->offset, other->offset);
    assert_int_equal(one->bytes, other->bytes);
}

static void assert_built_for(const struct schedule *schedule, const struct team *team,
                             const struct call *call)
{
    struct schedule *built = choose_schedule(team, call);
    assert_string_equal(schedule->algorithm, built->algorithm);
    assert_int_equal(schedule->scratch_bytes, built->scratch_bytes);
    assert_int_equal(schedule->step_count, built->step_count);
    for (uint32_t i = 0; i < built->step_count; i++) {
        const struct step *one = &schedule->steps[i], *other = &built->steps[i];
        assert_true(one->kind == other->kind && one->arrival_on_left == other->arrival_on_left);
        assert_true(one->peer == other->peer && one->round == other->round);
        assert_int_equal(one->prerequisite_count, other->prerequisite_count);
        assert_int_equal(one->successor_count, other->successor_count);
        assert_memory_equal(one->successors, other->successors, one->successor_count * sizeof(step_id));
        assert_regions_equal(&one->target, &other->target);
        assert_regions_equal(&one->source, &other->source);
        assert_regions_equal(&one->operand, &other->operand);
    }
    schedule_free(built);
}

static struct types predefined_types(const struct scenario *scenario)
{
    struct types types = scenario_types(scenario);
    types.reduction.kernel = (__typeof__(types.reduction.kernel))(void (*)(void))abort; // never run
    return types;
}

static void drop_displacements(struct side *side)
{
    free((void *)side->displacements);
    side->displacements = NULL;
}

// Counts of 2 or more leave the same blocks empty. Returns whether the schedule was refitted.
static bool try_counts(struct scenario scenario, const struct team *team, int64_t before, int64_t after)
{
    struct types types = predefined_types(&scenario);
    scenario.count = before;
    struct party first = party_create(&scenario, &types, team->rank);
    scenario.count = after;
    struct party second = party_create(&scenario, &types, team->rank);
    // In Weft's own gathers, blocks follow each other.
    if (collective_is_irregular(scenario.collective) && !first.call.receive.layouts && random() % 4 == 0)
        drop_displacements(&first.call.receive), drop_displacements(&second.call.receive);
    struct schedule *schedule = choose_schedule(team, &first.call);
    bool refitted = refit(schedule, team, &second.call);
    assert_built_for(schedule, team, refitted ? &second.call : &first.call);
    schedule_free(schedule);
    party_free(&first), party_free(&second);
    return refitted;
}

// The neighbours form a ring. With no algorithm, the model chooses.
static struct team *team_for(struct scenario *scenario, int rank, int per_node,
                             const struct algorithm *algorithm)
{
    static int processes[MOST], node_of[MOST], beside[MOST][2];
    static struct neighbors ring[MOST];
    for (int i = 0, size = scenario->size; i < size; i++) {
        processes[i] = i, node_of[i] = i / per_node;
        beside[i][0] = (i + size - 1) % size, beside[i][1] = (i + 1) % size;
        ring[i] = (struct neighbors){2, 2, beside[i], beside[i], .cartesian = true};
    }
    scenario->neighbors = ring;
    struct team *team = team_create_at(rank, scenario->size, 0, processes, &ring[rank], node_of, NULL);
    team->rules = allocate_zeroed(1, sizeof *team->rules);
    if (algorithm) team->rules->of[scenario->collective] = rules_parse(scenario->collective, algorithm->name);
    return team;
}

static int64_t random_count(void)
{
    return 2 + random() % (1 << random() % 18);
}

static bool try_at_random(enum collective collective, const struct algorithm *algorithm)
{
    struct scenario scenario = {.collective = collective, .size = 1 + (int)(random() % MOST), .unit = 8};
    scenario.root = (int)(random() % scenario.size);
    scenario.in_place = random() % 3 == 0 && pattern_of(collective) != PATTERN_NEIGHBORS;
    scenario.uneven = random() % 2, scenario.strided = random() % 2;
    int rank = random() % 3 ? (int)(random() % scenario.size) : scenario.root;
    struct team *team = team_for(&scenario, rank, random() % 2 ? MOST : 3, algorithm);
    int64_t before = random_count();
    bool refitted = try_counts(scenario, team, before, random_count());
    team_release(team);
    return refitted;
}

static void refitted_schedule_equals_built_one(void **state)
{
    (void)state;
    srandom(1);
    for (enum collective collective = COLL_BCAST; collective < COLLECTIVE_COUNT; collective++) {
        bool typed = collective == COLL_ALLTOALLW || collective == COLL_NEIGHBOR_ALLTOALLW;
        for (size_t index = 0;; index++) {
            const struct algorithm *algorithm = algorithm_for(collective, index);
            bool whole = algorithm && algorithm->whole_blocks;
            int refitted = 0;
            for (int i = 0; i < (!algorithm || whole ? 400 : 0); i++)
                refitted += try_at_random(collective, algorithm);
            if (!algorithm) break;
            assert_int_equal(refitted > 0, whole && !typed);
        }
    }
}

static void own_block_of_another_length_is_not_refitted(void **state)
{
    (void)state;
    struct scenario scenario = {.collective = COLL_GATHERV, .size = 3, .count = 4, .unit = 8};
    struct team *team = team_for(&scenario, 0, MOST, NULL);
    struct types types = scenario_types(&scenario);
    struct party party = party_create(&scenario, &types, 0);
    struct call calls[2] = {party.call, party.call};
    calls[1].send.count++;
    for (int first = 0; first < 2; first++) {
        struct schedule *schedule = choose_schedule(team, &calls[first]);
        assert_false(refit(schedule, team, &calls[!first]));
        assert_built_for(schedule, team, &calls[first]);
        schedule_free(schedule);
    }
    party_free(&party);
    team_release(team);
}

// Far more questions than there are slots for answers.
static void remembered_choice_is_the_cheapest(void **state)
{
    (void)state;
    srandom(2);
    for (int round = 0; round < 40; round++) {
        struct scenario scenario = {.size = 1 + (int)(random() % MOST)};
        struct team *team = team_for(&scenario, 0, 1 + (int)(random() % MOST), NULL);
        bool spread = team->nodes.count > 1;
        for (int i = 0; i < 500; i++) {
            enum collective collective = random() % COLLECTIVE_COUNT;
            struct task task = {.pattern = pattern_of(collective),
                                .squad = {.size = team->size,
                                          .crowd = spread ? team->nodes.most : 0,
                                          .nodes = spread ? &team->nodes : NULL},
                                .irregular = collective_is_irregular(collective),
                                .unit = 8};
            task.ordered = pattern_reduces(task.pattern) && random() % 2;
            task.bytes = task.irregular ? 0 : (size_t)8 << random() % 22;
            const struct rule *rule;
            struct choice got = choose_for_task(team, collective, &task, &rule),
                          best = choose_cheapest(&task);
            assert_ptr_equal(got.algorithm, best.algorithm);
            assert_true(got.cost == best.cost && got.tuning.radix == best.tuning.radix);
        }
        team_release(team);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refitted_schedule_equals_built_one),
        cmocka_unit_test(own_block_of_another_length_is_not_refitted),
        cmocka_unit_test(remembered_choice_is_the_cheapest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
