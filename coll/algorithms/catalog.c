// The list of algorithms, and the choice among them by cost.
#include "coll/algorithms/algorithm.h"
#include <math.h>
#include <string.h>

// Each file's algorithms, ending with one that has no name. Between equal costs, the earlier one wins.
#define EACH_FILE(X)                                                                                         \
    X(recursive) X(flat) X(tree) X(ring) X(circulant) X(bruck) X(hierarchy) X(aggregate) X(hub)
#define DECLARE(file) extern const struct algorithm file##_algorithms[];
#define MENTION(file) file##_algorithms,
EACH_FILE(DECLARE)
static const struct algorithm *const FILES[] = {EACH_FILE(MENTION)};

enum { SMALLEST_SEGMENT = 32768, MOST_SEGMENTS = 1024 };

// The body sees each as `algorithm`.
#define EACH_ALGORITHM(wanted)                                                                               \
    for (size_t file_ = 0; file_ < LENGTH(FILES); file_++)                                                   \
        for (const struct algorithm *algorithm = FILES[file_]; algorithm->name; algorithm++)                 \
            if (algorithm->pattern == (wanted))

const struct algorithm *algorithm_at(enum pattern pattern, size_t index)
{
    EACH_ALGORITHM(pattern)
    {
        if (!index--) return algorithm;
    }
    return NULL;
}

const struct algorithm *algorithm_named(enum pattern pattern, const char *name)
{
    EACH_ALGORITHM(pattern)
    {
        if (!strcasecmp(algorithm->name, name)) return algorithm;
    }
    return NULL;
}

const char *algorithm_objection(const struct algorithm *algorithm, const struct task *task)
{
    const struct nodes *nodes = task->squad.nodes;
    if (algorithm->needs & NEEDS_COMMUTATIVE && task->ordered) return "it needs a commutative operation";
    if (algorithm->needs & NEEDS_REGULAR && task->irregular) return "it needs every rank to know all counts";
    if (algorithm->needs & NEEDS_FEW_RANKS && task->squad.size > FEW_RANKS)
        return "it needs 32 ranks or fewer";
    if (!(algorithm->needs & NEEDS_NODES)) return NULL;
    if (!nodes || nodes->most == 1) return "it needs several nodes, and several ranks on one of them";
    if (task->ordered && !nodes->in_order)
        return "it needs a commutative operation, or each node's ranks in a row";
    return NULL;
}

// Halves the segments for as long as that helps.
static struct choice choose_segment(const struct algorithm *algorithm, struct task *trial, size_t given)
{
    trial->tuning.segment = given ? MAX(given, howmany(trial->bytes, MOST_SEGMENTS)) : 0;
    struct choice best = {algorithm, trial->tuning, algorithm->cost(trial)};
    if (given || !(algorithm->parameters & TAKES_SEGMENT)) return best;
    for (size_t count = 2; count <= MOST_SEGMENTS && trial->bytes / count >= SMALLEST_SEGMENT; count *= 2) {
        trial->tuning.segment = howmany(trial->bytes, count);
        double cost = algorithm->cost(trial);
        if (cost >= best.cost) break;
        best = (struct choice){algorithm, trial->tuning, cost};
    }
    return best;
}

struct choice choose_tuning(const struct algorithm *algorithm, const struct task *task, struct tuning given)
{
    struct task trial = *task;
    trial.tuning = given;
    if (!given.window) trial.tuning.window = algorithm->window;
    if (given.radix || !(algorithm->parameters & TAKES_RADIX))
        return choose_segment(algorithm, &trial, given.segment);
    struct choice best = {.cost = INFINITY};
    static const int radixes[] = {2, 3, 4, 5, 6, 8, 12, 16, 32};
    for (size_t i = 0; i < LENGTH(radixes) && (!i || radixes[i - 1] < task->squad.size); i++) {
        trial.tuning.radix = MAX(2, MIN(radixes[i], task->squad.size));
        struct choice choice = choose_segment(algorithm, &trial, given.segment);
        if (choice.cost < best.cost) best = choice;
    }
    return best;
}

struct choice choose_cheapest(const struct task *task)
{
    struct choice best = {.cost = INFINITY};
    EACH_ALGORITHM(task->pattern)
    {
        if (algorithm_objection(algorithm, task)) continue;
        struct choice choice = choose_tuning(algorithm, task, (struct tuning){0});
        if (choice.cost < best.cost) best = choice;
    }
    return best;
}

static struct choice choose_named(const char *name, const struct task *task, struct tuning given)
{
    return choose_tuning(algorithm_named(task->pattern, name), task, given);
}

static struct choice choose_if_it_serves(const char *name, const struct task *task, struct choice otherwise)
{
    return algorithm_objection(algorithm_named(task->pattern, name), task)
               ? otherwise
               : choose_named(name, task, (struct tuning){0});
}

// A hub needs one change of process more than a single round among all, which is cheaper up to so many ranks.
enum { FEW_MESSAGES = 5 };

// A hub saves rounds and messages, but the other cores wait while it reduces.
static struct choice choose_allreduce(const struct task *task, int cores, struct choice usual)
{
    enum { WORTH_A_MESSAGE = 6 << 10 }; // bytes reduced in the time that one costs a rank with cold caches
    const char *name = usual.algorithm->name;
    bool is_one_round = task->squad.size <= MIN(FEW_MESSAGES, usual.tuning.radix);
    if (!strcmp(name, "recursive")) return is_one_round ? usual : choose_named("hub", task, usual.tuning);
    if (task->bytes / task->squad.size * MAX(cores - 1, 1) > WORTH_A_MESSAGE) return usual;
    // A larger node's trays are so short that the messages to the hub would each wait for their receive.
    if (task->squad.size > FEW_RANKS / 2 && task->bytes > SHARED_LONGEST) return usual;
    if (!strcmp(name, "rabenseifner")) return choose_named("hub", task, (struct tuning){.radix = 2});
    if (!strcmp(name, "circulant")) return choose_if_it_serves("circulant_hub", task, usual);
    return strcmp(name, "flat") ? usual : choose_if_it_serves("sliced_hub", task, usual);
}

// What counts is the number of turns and the work of all ranks together, not the longest chain of messages.
struct choice choose_for_turns(const struct task *task, int cores)
{
    enum { LONGEST_GATHERED = 16 << 10, LONGEST_TRANSPOSED = 512 };
    struct choice usual = choose_cheapest(task);
    const struct tuning open = {0};
    switch (task->pattern) {
    case PATTERN_BARRIER:
        return choose_named(task->squad.size <= FEW_MESSAGES ? "dissemination" : "knomial", task,
                            (struct tuning){.radix = task->squad.size});
    case PATTERN_BCAST: return choose_named("flat", task, open);
    case PATTERN_ALLGATHER:
        return choose_named(task->bytes * task->squad.size <= LONGEST_GATHERED ? "hub" : "flat", task, open);
    case PATTERN_ALLREDUCE: return choose_allreduce(task, cores, usual);
    case PATTERN_ALLTOALL:
        return task->squad.size >= 4 * cores && task->bytes * cores <= LONGEST_TRANSPOSED
                   ? choose_if_it_serves("hub", task, usual)
                   : usual;
    default: return usual;
    }
}

struct choice choose_for_meeting(const struct task *task)
{
    const struct tuning open = {0};
    if (task->pattern == PATTERN_BARRIER)
        return choose_named("dissemination", task, (struct tuning){.radix = task->squad.size});
    if (task->pattern == PATTERN_ALLGATHER) return choose_named("flat", task, open);
    if (task->pattern == PATTERN_ALLTOALL) return choose_named("pairwise", task, open);
    return (struct choice){0};
}

void plan_choice(struct plan *plan, const struct task *task, const struct choice *choice)
{
    struct task tuned = *task;
    tuned.tuning = choice->tuning;
    choice->algorithm->build(plan, &tuned);
}

void plan_cheapest(struct plan *plan, const struct task *task)
{
    struct choice choice = choose_cheapest(task);
    plan_choice(plan, task, &choice);
}

double cheapest_cost(const struct task *task)
{
    return choose_cheapest(task).cost;
}
