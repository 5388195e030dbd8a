#include "mpi/io/task.h"
#include "base/log.h"
#include "mpi/collective.h"

// A step is counted among what it awaits, so things that are done at once do not deepen the stack.
void task_resume(struct io_task *task)
{
    while (--task->awaited == 0) {
        task_step *step = task->next;
        if (step) {
            task->next = NULL;
            task->awaited = 1;
            step(task);
        } else if (task->parent) {
            task = task->parent;
        } else {
            complete(task->completion);
            return;
        }
    }
}

void task_start(struct io_task *task, task_step *first, struct completion *completion)
{
    *task = (struct io_task){.next = first, .awaited = 1, .completion = completion};
    completion->done = false;
    completion->outcome = OUTCOME_OK;
    task_resume(task);
}

void task_start_child(struct io_task *parent, struct io_task *child, task_step *first)
{
    *child = (struct io_task){.next = first, .awaited = 1, .parent = parent};
    parent->awaited++;
    task_resume(child);
}

static void errand_done(struct completion *completion)
{
    task_resume(CONTAINER_OF(completion, struct task_errand, transfer.completion)->task);
}

static struct transfer *prepare(struct io_task *task, struct task_errand *errand, struct envelope envelope,
                                struct span data)
{
    task->awaited++;
    *errand = (struct task_errand){{.completion.then = errand_done, .entry.envelope = envelope, .data = data},
                                   task};
    return &errand->transfer;
}

void task_send(struct io_task *task, struct task_errand *errand, struct envelope to, struct span data,
               bool synchronous)
{
    send_start(prepare(task, errand, to, data), synchronous);
}

void task_receive(struct io_task *task, struct task_errand *errand, struct envelope from, struct span data)
{
    struct transfer *receive = prepare(task, errand, from, data);
    if (from.process == ANY_PROCESS)
        receive_listen(receive, NULL);
    else
        receive_start(receive);
}

// To go on with what a different call sent would put data in the wrong place.
static void collective_done(struct completion *completion)
{
    struct io_task *task = CONTAINER_OF(completion, struct io_task, collective);
    if (completion->outcome != OUTCOME_OK)
        fatal("the ranks that opened a file are not making the same collective calls on it");
    run_free(task->run);
    task_resume(task);
}

void task_collective(struct io_task *task, struct coll_context *context, const struct call *call)
{
    task->awaited++;
    task->collective.then = collective_done;
    task->run = run_create_bare(context, call, false);
    run_start_bare(task->run, &task->collective);
}

static ALWAYS_INLINE struct side side_of_numbers(const int64_t *numbers, int count)
{
    return side_of_layout(numbers, count, numbers ? &element_layouts[ELEMENT_INT64] : NULL);
}

ALWAYS_INLINE struct call call_on_numbers(enum collective collective, const int64_t *send, int64_t *receive,
                                          int count)
{
    return (struct call){.collective = collective,
                         .send = side_of_numbers(send, count),
                         .receive = side_of_numbers(receive, count)};
}

struct call call_reducing(enum collective collective, enum reduce_operation operation, const int64_t *send,
                          int64_t *receive, int count, struct reduction *room)
{
    *room = (struct reduction){
        .kernel = reduction_kernel(operation, ELEMENT_INT64), .unit = sizeof *send, .commutative = true};
    struct call call = call_on_numbers(collective, send, receive, count);
    call.reduction = room;
    return call;
}
