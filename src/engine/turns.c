#include "engine/turns.h"
#include "engine/gate.h"
#include "engine/home.h"
#include "engine/meeting.h"
#include "engine/peer.h"
#include "engine/posted.h"

enum { MOST_RANKS = 32 }; // whose rings or mailboxes are worth a look in each turn

static unsigned polls, in_vain; // since all was last taken; and of those, since the last that found work

static bool can_wait(const struct channel *channel, uint64_t word)
{
    uint32_t kind = word >> LABEL_SHIFT >> NOTE_BITS;
    if (is_short(word) || (kind != WIRE_EAGER && kind != WIRE_FIRST)) return false;
    const struct tray_notice *notice = (const void *)(channel->in.word + 1);
    const struct wire_envelope *head = word & ON_TRAY ? noticed_message(channel, notice->tray) : notice;
    struct envelope envelope = {head->context, head->tag, channel->endpoint.process, 0};
    return envelope.context & CONTEXT_EXACT && !posted_find(envelope);
}

static bool poll_unless_it_can_wait(struct channel *channel)
{
    uint64_t word = ring_peek(&channel->in);
    return word && !can_wait(channel, word) && channel_poll(channel, engine_deliver);
}

static bool poll_for_what_cannot_wait(void)
{
    const struct peer *source = peer_of_lone_receive();
    if (source && poll_unless_it_can_wait(channel_of(source->endpoint))) return true;
    // A turn has brought many messages, whose lines can cross together.
    for (int i = 0; i < shm.connected_count; i++) __builtin_prefetch(shm.connected[i]->in.word);
    bool busy = false;
    for (int index = 0; index < node.size; index++) {
        struct channel *channel = shm.channels[index];
        if (!channel) {
            if (atomic_load_explicit(&node_mailbox(node.me)->knocks[index], memory_order_relaxed))
                busy |= shm_poll_rest();
            continue;
        }
        busy |= poll_unless_it_can_wait(channel);
    }
    return busy;
}

// A message that waits holds up those behind it, and its sender may need the room. So all is taken after a
// few polls in vain, and now and then in any case.
static bool poll_rings(void)
{
    enum { MOST_IN_VAIN = 8, MOST_IN_ALL = 1024 };
    if (shm.chores || node.size > MOST_RANKS) return shm_transport.progress();
    if (in_vain == MOST_IN_VAIN || polls == MOST_IN_ALL) {
        if (shm_transport.progress() || shm_poll_rest()) return true;
        polls = in_vain = 0;
        return false;
    }
    shm.turn++;
    polls++;
    bool busy = poll_for_what_cannot_wait();
    in_vain = busy ? 0 : in_vain + 1;
    return busy;
}

// A rank that always comes last to meetings must still look at its rings.
bool turns_poll(void)
{
    enum { MEETINGS_PER_LOOK = 16 };
    static unsigned meetings;
    bool met = meeting_poll();
    return (met && ++meetings % MEETINGS_PER_LOOK) || poll_rings() || met;
}

#define AT_MEETING (UINT64_C(1) << 63)

// A mailbox's `awaited`, if this rank waits for one thing only. For a message from its node, that is where in
// the node's memory it will be announced, and with which stamp. For a meeting, it is the number.
static uint64_t sole_need(void)
{
    if (atomic_load_explicit(engine.unfinished, memory_order_relaxed) != 1) return 0;
    uint64_t meeting = meeting_attended();
    if (meeting) return AT_MEETING | meeting;
    const struct peer *source = peer_of_lone_receive();
    if (!source) return 0;
    const struct ring_end *in = &channel_of(source->endpoint)->in;
    return (uint64_t)((char *)in->word - node.memory) * (STAMP_MASK + 1) + in->stamp;
}

static bool has_come(uint64_t awaited)
{
    if (awaited & AT_MEETING) return meeting_is_over(awaited - AT_MEETING);
    return ring_peek(&(struct ring_end){.word = (void *)(node.memory + awaited / (STAMP_MASK + 1)),
                                        .stamp = awaited & STAMP_MASK});
}

static bool could_go_on(const struct mailbox *mailbox)
{
    uint64_t awaited = atomic_load_explicit(&mailbox->awaited, memory_order_relaxed);
    return !awaited || has_come(awaited);
}

static bool core_is_wanted(void)
{
    for (int index = 0; index < node.size; index++) {
        const struct mailbox *mailbox = node_mailbox(index);
        if (index != node.me && home_is_shared(mailbox, node_mailbox(node.me)) && could_go_on(mailbox))
            return true;
    }
    return false;
}

static void say_awaited(uint64_t awaited)
{
    atomic_store_explicit(&node_mailbox(node.me)->awaited, awaited, memory_order_relaxed);
}

static bool shares_few_cores(void)
{
    return node.usable_cpus <= FEW_CORES && node.size > node.usable_cpus;
}

void turns_yield(void)
{
    if (shares_few_cores()) home_settle(clock_now());
    gate_yield();
}

// What the mailboxes say may be stale, and they know nothing of other threads and programs. So the core is
// not kept for long.
void turns_give_way(int64_t now, int64_t idle_time)
{
    enum { LONGEST_KEPT = 20 * MICROSECOND };
    if (!shares_few_cores()) {
        gate_yield();
        return;
    }
    home_settle(now);
    uint64_t need = gate.locking ? 0 : sole_need();
    if (idle_time < LONGEST_KEPT && node.size <= MOST_RANKS && !gate.locking &&
        (!core_is_wanted() || (need && has_come(need)))) {
        in_vain = 0;
        return;
    }
    say_awaited(need);
    gate_yield();
    say_awaited(0);
}
