// Which calls try a meeting, and with what schedule.
#include "boot/boot.h"
#include "coll/algorithms/bracketing.h"
#include "coll/algorithms/collective.h"
#include "coll/run/choose.h"
#include "coll/run/meet.h"
#include "coll/run/meet_sum.h"
#include "coll/run/rules.h"
#include "coll/run/signature.h"
#include "engine/meeting.h"
#include "transports/shm/node.h"

static bool may_meet(const struct team *team, const struct call *call)
{
    if (team->size != job.local_size || !node_has_desks() || team->remote_size) return false;
    size_t bytes = signature_of_call(team, call).bytes;
    switch (call->collective) {
    case COLL_BARRIER: return true;
    case COLL_ALLREDUCE: return call->reduction->kernel && meet_sum_pays(bytes, team->size);
    case COLL_ALLGATHER: return bytes <= MEETING_LONGEST_PART;
    case COLL_ALLTOALL: return bytes <= meeting_cell_bytes();
    default: return false;
    }
}

static void plan_nothing(struct plan *plan, const struct task *task)
{
    (void)plan, (void)task;
}

static void plan_term_and_sum(struct plan *plan, const struct task *task)
{
    plan_send(plan, peer_ahead(&task->squad, 1), task->data.whole);
    plan_receive(plan, peer_ahead(&task->squad, 1), task->data.whole);
}

struct planner {
    struct chooser chooser;
    struct brackets **brackets;
};

static struct choice choose(const struct chooser *chooser, const struct task *task)
{
    static const struct algorithm none = {.build = plan_nothing, .single_blocks = true},
                                  sum = {.build = plan_term_and_sum};
    const struct rule *rule;
    struct choice usual = choose_for_task(chooser->team, chooser->call->collective, task, &rule);
    struct choice choice = choose_for_meeting(task);
    if (rule && rule->algorithm) return (struct choice){.algorithm = &none};
    if (!usual.algorithm->brackets) return choice.algorithm ? choice : (struct choice){.algorithm = &none};
    struct task tuned = *task;
    tuned.tuning = usual.tuning;
    *CONTAINER_OF(chooser, struct planner, chooser)->brackets =
        brackets_of(usual.algorithm->brackets, &tuned, meet_sum_is_long(task->bytes, task->squad.size));
    return (struct choice){.algorithm = &sum};
}

static void seat_terms(struct brackets *brackets, const struct team *team)
{
    for (int slice = 0; slice < brackets->slice_count; slice++)
        for (int i = 0; i < team->size - 1; i++) {
            struct addition *addition = &brackets->slices[slice].additions[i];
            addition->sum = node_index_of(team->processes[addition->sum]);
            addition->term = node_index_of(team->processes[addition->term]);
        }
}

// Names the peers by their places on the node, and leaves out what a meeting makes needless. False if the
// schedule is not one round among all.
static bool seat_messages(struct schedule *schedule, const struct team *team, const struct call *call)
{
    size_t bytes = call->collective == COLL_BARRIER ? 0 : signature_of_call(team, call).bytes;
    int sends = 0, receives = 0;
    struct step *kept = schedule->steps;
    for (struct step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        if (step->kind == STEP_SEND) {
            if (receives || step->source.bytes != bytes) return false;
            if (sends++ && call->collective != COLL_ALLTOALL) continue;
        } else if (step->kind == STEP_RECEIVE) {
            if (step->target.bytes != bytes) return false;
            receives++;
        }
        if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            step->peer = node_index_of(team->processes[step->peer]);
        if (bytes && step->kind != STEP_JOIN) *kept++ = *step;
    }
    schedule->step_count = kept - schedule->steps;
    return sends == (schedule->brackets ? 1 : team->size - 1) && receives == sends;
}

struct schedule *meet_plan(const struct team *team, const struct call *call)
{
    if (!may_meet(team, call)) return NULL;
    struct brackets *brackets = NULL;
    struct schedule *schedule = schedule_call(&(struct planner){{choose, team, call}, &brackets}.chooser);
    if ((schedule->brackets = brackets)) seat_terms(brackets, team);
    if (seat_messages(schedule, team, call)) return schedule;
    schedule_free(schedule);
    return NULL;
}
