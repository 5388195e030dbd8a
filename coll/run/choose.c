#include "coll/run/choose.h"
#include "base/error.h"
#include "base/log.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "coll/run/layer.h"
#include "coll/run/meet.h"
#include "coll/run/refit.h"
#include "coll/run/rules.h"
#include "coll/run/switches.h"
#include "engine/engine.h"
#include <string.h>

static struct rules job_rules;
static int shared_cores; // kept as it was at the start, since cached schedules rest on it

static void take_rules(enum collective collective, const char *name, const char *text)
{
    job_rules.of[collective] = *text ? rules_parse(collective, text) : NULL;
    if (*text && !job_rules.of[collective]) fatal("%s=%.200s is not allowed: %s", name, text, failure_text());
}

// What ranks must agree on: a setting for each collective, the layers, and whether to profile.
enum { SHARED_STATS = COLLECTIVE_COUNT + 1, SHARED_COUNT };

static const char *shared_setting(int index, const char **name)
{
    if (index < COLLECTIVE_COUNT) return rules_setting(index, name);
    *name = index == SHARED_STATS ? "WEFT_STATS" : "WEFT_COLL_LAYERS";
    return index != SHARED_STATS ? settings.coll_layers : settings.stats ? "on" : "";
}

static void take_setting(int index, const char *name, const char *text)
{
    if (index < COLLECTIVE_COUNT)
        take_rules(index, name, text);
    else if (index == SHARED_STATS)
        settings.stats = *text;
    else if (!layers_select(text))
        fatal("%s=%.200s is not allowed: %s", name, text, failure_text());
}

void choice_load(void)
{
    for (int i = 0; i < SHARED_COUNT; i++) {
        const char *name, *text = shared_setting(i, &name);
        take_setting(i, name, text);
    }
}

// Only rank 0 checks its settings now, so that a mistake in everyone's is reported once.
void choice_publish(void)
{
    if (job.rank) return;
    choice_load();
    layers_prepare();
    // One byte says whether to survey the switches, and the settings follow.
    char *texts = duplicate(&(char){switches_matter()}, 1);
    size_t bytes = 1;
    for (int i = 0; i < SHARED_COUNT; i++) {
        const char *name, *text = shared_setting(i, &name);
        size_t length = strlen(text) + 1;
        texts = reallocate(texts, bytes + length, 1);
        memcpy(texts + bytes, text, length);
        bytes += length;
    }
    if (job.size > 1) boot_publish("coll", texts, bytes);
    free(texts);
}

// Returns whether rank 0 will survey the switches.
static bool follow_rank_0(void)
{
    size_t bytes;
    char *texts = boot_fetch(0, "coll", &bytes);
    if (!texts) fatal("rank 0 published no rules for collectives; is it another version of Weft?");
    const char *theirs = texts + 1;
    for (int i = 0; i < SHARED_COUNT; i++, theirs += strlen(theirs) + 1) {
        const char *name, *own = shared_setting(i, &name);
        if (*own && strcmp(own, theirs)) {
            take_setting(i, name, own);
            log_warning("%s=%.200s is set aside, since all ranks follow rank 0, which has \"%.200s\"", name,
                        own, theirs);
        }
        take_setting(i, name, theirs);
    }
    bool surveys = *texts;
    free(texts);
    return surveys;
}

void choice_adopt(void)
{
    shared_cores = engine_shared_cores();
    if (job.rank ? follow_rank_0() : switches_matter()) switches_survey();
}

static void yield(const struct team *team, enum collective collective, struct rule *rule,
                  const char *objection)
{
    if (rule->has_yielded || team->rank) return;
    rule->has_yielded = true;
    log_warning("the rule \"%s\" for %s yields to another algorithm where it cannot serve: %s", rule->text,
                collective_name(collective), objection);
}

static const struct rule *first_serving(const struct rule_list *list, const struct team *team,
                                        const struct task *task)
{
    for (struct rule *rule = list ? list->first : NULL; rule; rule = rule->next) {
        if (!rule_matches(rule, task)) continue;
        const char *objection = rule->algorithm ? algorithm_objection(rule->algorithm, task) : NULL;
        if (!objection) return rule;
        yield(team, list->collective, rule, objection);
    }
    return NULL;
}

static bool takes_turns(const struct team *team)
{
    return shared_cores && team->size > 2 && team->nodes.count == 1 && !team->spans_jobs;
}

// The model weighs every algorithm and radix, which takes longer than a short call. Its answers are smaller
// than schedules, and one serves all calls of a length. Neighbouring lengths have neighbouring slots.
static struct choice ask_model(const struct team *team, const struct task *task)
{
    static struct model_answer {
        uint64_t squad, kind, bytes, unit;
        struct choice choice;
    } answers[2048];
    bool crowded = takes_turns(team);
    // Within a node, teams of one size are alike to it.
    uint64_t squad = task->squad.nodes ? team->id << 1 : (uint64_t)task->squad.size << 1 | 1;
    uint64_t kind = (uint64_t)task->root << 32 | task->pattern << 5 | task->by_user << 4 |
                    task->ordered << 3 | task->irregular << 2 | task->in_place << 1 | crowded;
    uint64_t mixed = scramble(squad << 12 ^ kind) >> 53;
    struct model_answer *answer =
        &answers[(mixed + task->bytes + task->bytes / LENGTH(answers)) % LENGTH(answers)];
    if (answer->squad != squad || answer->kind != kind || answer->bytes != task->bytes ||
        answer->unit != task->unit)
        *answer =
            (struct model_answer){squad, kind, task->bytes, task->unit,
                                  crowded ? choose_for_turns(task, shared_cores) : choose_cheapest(task)};
    return answer->choice;
}

struct choice choose_for_task(const struct team *team, enum collective collective, const struct task *task,
                              const struct rule **rule)
{
    *rule = team->rules ? first_serving(team->rules->of[collective], team, task) : NULL;
    if (!*rule && !team->spans_jobs) *rule = first_serving(job_rules.of[collective], team, task);
    if (*rule && (*rule)->algorithm) return choose_tuning((*rule)->algorithm, task, (*rule)->tuning);
    return ask_model(team, task);
}

static COLD void log_choice(const struct team *team, enum collective collective, const struct task *task,
                            const struct choice *choice, const struct rule *rule)
{
    struct choice cheapest = choose_cheapest(task);
    char *size = task->irregular || is_token(task->data.whole) ? format_text("%s", "")
                                                               : format_text(" of %zu bytes", task->bytes);
    char *why = rule ? format_text("by the rule \"%s\"; the model's cheapest is %s at %.2f us", rule->text,
                                   rule_text_of(&cheapest).text, cheapest.cost / 1000)
                     : format_text(takes_turns(team) ? "the choice for ranks that take turns on a few cores"
                                                     : "the model's cheapest");
    log_note(LOG_COLL, "%s%s on %d ranks and %d node%s: %s at a modelled %.2f us, %s",
             collective_name(collective), size, team->size, team->nodes.count,
             team->nodes.count > 1 ? "s" : "", rule_text_of(choice).text, choice->cost / 1000, why);
    free(size), free(why);
}

// Between groups, a collective is made of these within each, and their rules apply.
static enum collective part_between_groups(const struct task *task)
{
    return task->pattern == PATTERN_BCAST    ? COLL_BCAST
           : task->pattern == PATTERN_REDUCE ? COLL_REDUCE
                                             : COLL_SCATTER;
}

struct noting_chooser {
    struct chooser chooser;
    struct choice last;
};

static struct choice choose(const struct chooser *chooser, const struct task *task)
{
    const struct team *team = chooser->team;
    enum collective collective = team->remote_size ? part_between_groups(task) : chooser->call->collective;
    const struct rule *rule;
    struct choice choice = choose_for_task(team, collective, task, &rule);
    if (unlikely(log_enabled(LOG_COLL)) && !team->rank) log_choice(team, collective, task, &choice, rule);
    return CONTAINER_OF(chooser, struct noting_chooser, chooser)->last = choice;
}

static void yield_between_groups(const struct team *team, enum collective collective)
{
    const struct rule_list *list =
        team->rules && team->rules->of[collective] ? team->rules->of[collective] : job_rules.of[collective];
    const struct task local = {.squad = {.size = team->size, .nodes = &team->nodes}};
    if (!list || collective == COLL_BCAST || collective == COLL_REDUCE) return;
    for (struct rule *rule = list->first; rule; rule = rule->next)
        if (rule->algorithm && rule_matches(rule, &local))
            yield(team, collective, rule, "it needs an intracommunicator");
}

struct schedule *choose_schedule(const struct team *team, const struct call *call)
{
    if (team->remote_size && !team->spans_jobs) yield_between_groups(team, call->collective);
    struct schedule *meeting = takes_turns(team) ? meet_plan(team, call) : NULL;
    struct noting_chooser noting = {.chooser = {choose, team, call}};
    struct schedule *schedule = schedule_call_after(meeting, &noting.chooser);
    // A refit would pass over the log.
    if (!log_enabled(LOG_COLL)) refit_prepare(schedule, team, call, &noting.last);
    if (schedule->meeting && !team->rank)
        log_note(LOG_COLL, "that is only if the ranks fail to meet in shared memory");
    return schedule;
}

bool choice_may_meet(const struct team *team, const struct call *call)
{
    struct schedule *meeting = takes_turns(team) ? meet_plan(team, call) : NULL;
    if (!meeting) return false;
    schedule_free(meeting);
    return true;
}

struct team *team_with_rules(struct team *team, const struct rules *rules)
{
    static const struct rules none;
    if (!memcmp(rules, team->rules ? team->rules : &none, sizeof none)) return team_retain(team);
    struct team *copy = team_copy(team);
    copy->rules = duplicate(rules, sizeof *rules);
    return copy;
}
