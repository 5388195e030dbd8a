// Starting and stopping. These functions run outside the gate, which the engine sets up.
#include "mpi/library.h"
#include "base/borrow.h"
#include "base/log.h"
#include "boot/boot.h"
#include "coll/run/choose.h"
#include "core/environment.h"
#include "engine/control.h"
#include "mpi/anytime.h"
#include "mpi/buffered.h"
#include "mpi/checkpoint/named.h"
#include "mpi/checkpoint/requests.h"
#include "mpi/collective.h"
#include "mpi/dynamic/dynamic.h"
#include "mpi/group.h"
#include "mpi/hold.h"
#include "mpi/info.h"
#include "mpi/op.h"
#include "mpi/probe.h"
#include "mpi/rma/window.h"
#include "mpi/tools/diagnosis.h"
#include "mpi/tools/statistics.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

bool library_running;
static _Atomic enum { WORLD_NOT_YET, WORLD_OPEN, WORLD_CLOSED } world;
static int thread_level;
static pthread_t main_thread;

// A process can join its job only once. So after any session has been opened, it leaves only as it exits.
static pthread_mutex_t life = PTHREAD_MUTEX_INITIALIZER;
static bool started, has_threads, exiting;
static pid_t session_process; // 0 until a session is opened; a forked child must not speak for it
static int open_sessions;

int refuse_not_running(void)
{
    return fail(MPI_ERR_OTHER,
                world == WORLD_CLOSED ? "MPI_Finalize has been called" : "MPI_Init has not been called");
}

static void start(bool threads)
{
    if (started) return;
    started = true;
    has_threads = threads;
    boot_start();
    errhandlers_start();
    datatypes_start();
    ops_start();
    choice_publish();
    control_publish();
    engine_start(threads);
    gate.before_others_pass = holds_take;
    choice_adopt();
    comms_start();
    groups_start();
    keyvals_start();
    requests_start();
    messages_start();
    diagnosis_start();
    statistics_start();
    library_running = true;
    gate_enter();
    control_start();
    checkpoint_requests_start();
    gate_leave();
    if (threads) anytime_note_threads();
}

static int stop(void)
{
    gate_enter();
    send_buffer_drop(&process_send_buffer);
    engine_flush();
    struct coll_context everyone = {.id = CONTEXT_JOB, .team = comm_world->context.team};
    statistics_stop();
    diagnosis_await_others(&everyone);
    named_memory_stop();
    statistics_report();
    int error = diagnosis_finish(&everyone);
    control_stop();
    requests_stop();
    dynamic_stop();
    run_stop();
    win_discard_spares();
    borrowing_stop();
    library_running = false;
    // Calls that are given one of these take it as proof that the library is running.
    handles_hide(HANDLES_COMM);
    handles_hide(HANDLES_REQUEST);
    handles_hide(HANDLES_MESSAGE);
    handles_hide(HANDLES_WIN);
    gate_leave();
    engine_stop();
    boot_finish();
    dynamic_await_spawned();
    return error;
}

// Also a destructor, for programs that close MPI in exit handlers of their own.
__attribute__((destructor)) static void stop_if_closed(void)
{
    if (exiting && library_running && world != WORLD_OPEN && !open_sessions && stop())
        fatal("%s", failure_text());
}

// A rank that fails does not wait for the others: the launcher ends them.
static void at_exit(int status, void *unused)
{
    (void)unused;
    exiting = status == 0 && getpid() == session_process;
    stop_if_closed();
}

void library_start_for_session(void)
{
    pthread_mutex_lock(&life);
    start(true); // later sessions may want threads, whatever this one asks for
    if (!session_process) on_exit(at_exit, NULL);
    session_process = getpid();
    pthread_mutex_unlock(&life);
}

int library_thread_level(void)
{
    return has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
}

void library_count_sessions(int change)
{
    open_sessions += change;
}

int core_init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (world == WORLD_OPEN) return fail(MPI_ERR_OTHER, "MPI_Init has already been called");
    if (world == WORLD_CLOSED) return refuse_not_running();
    // The least level that is enough, or else the highest.
    thread_level = MPI_THREAD_MULTIPLE;
    if (required <= MPI_THREAD_SERIALIZED) thread_level = MPI_THREAD_SERIALIZED;
    if (required <= MPI_THREAD_FUNNELED) thread_level = MPI_THREAD_FUNNELED;
    if (required <= MPI_THREAD_SINGLE) thread_level = MPI_THREAD_SINGLE;
    pthread_mutex_lock(&life);
    start(thread_level == MPI_THREAD_MULTIPLE);
    pthread_mutex_unlock(&life);
    gate_enter();
    info_describe_environment(argc ? *argc : 0, argv ? *argv : NULL);
    object_hand_out(comm_world);
    object_hand_out(comm_self);
    error_blame_by_default(&comm_self->subject);
    dynamic_meet_parents();
    gate_leave();
    main_thread = pthread_self();
    *provided = thread_level;
    world = WORLD_OPEN;
    return MPI_SUCCESS;
}

int core_init(int *argc, char ***argv)
{
    return core_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){0});
}

// The callbacks may still use all of MPI.
static int delete_attributes(struct comm *comm)
{
    int error = attributes_clear(&comm->attributes, comm, true);
    if (error) error_blame(&comm->subject);
    return error;
}

int core_finalize(void)
{
    if (world != WORLD_OPEN) return refuse_not_running();
    gate_enter();
    int self_error = delete_attributes(comm_self), world_error = delete_attributes(comm_world);
    send_buffer_drop(&comm_self->buffer);
    send_buffer_drop(&comm_world->buffer);
    send_buffer_drop(&process_send_buffer);
    requests_await_abandoned(NULL);
    error_blame_by_default(NULL);
    handle_hide(comm_self);
    handle_hide(comm_world);
    gate_leave();
    pthread_mutex_lock(&life);
    int mismatch = session_process ? MPI_SUCCESS : stop();
    pthread_mutex_unlock(&life);
    world = WORLD_CLOSED;
    return mismatch ?: world_error ?: self_error;
}

int core_initialized(int *flag)
{
    *flag = world != WORLD_NOT_YET;
    return MPI_SUCCESS;
}

int core_finalized(int *flag)
{
    *flag = world == WORLD_CLOSED;
    return MPI_SUCCESS;
}

// These two are for threads that may not pass the gate.
int core_query_thread(int *provided)
{
    if (!library_running) return refuse_not_running();
    *provided = thread_level;
    return MPI_SUCCESS;
}

int core_is_thread_main(int *flag)
{
    if (!library_running) return refuse_not_running();
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}

int core_abort(struct comm *comm, int errorcode)
{
    (void)comm; // every abort ends the whole job
    log_warning("MPI_Abort was called with code %d", errorcode);
    boot_abort(errorcode);
}
