#include "coll/algorithms/cost.h"

// `ways` is 2 where a rank both sends and receives.
static double burst(const struct task *task, double sharers, int messages, double bytes, int ways)
{
    if (!messages) return 0;
    const struct medium *medium = sharers > 0 ? &BETWEEN_NODES : &WITHIN_NODE;
    double moving = bytes * medium->per_byte,
           reducing = pattern_reduces(task->pattern) ? bytes * reduce_per_byte(task->by_user) : 0;
    double opening = medium->latency + protocol_delay(medium, bytes);
    double at_rank = (messages - 1) * ways * medium->overhead + messages * (moving + reducing);
    // The adapter goes on with the next message while a rank reduces the last.
    double at_adapter = (sharers * messages - 1) * medium->gap + sharers * messages * moving + reducing;
    // Long messages for one sum wait for each other's reduction before they set out.
    if (reducing > 0 && bytes > medium->eager_limit) at_rank += (messages - 1) * opening;
    return opening + MAX(at_rank, at_adapter);
}

double cost_burst(const struct task *task, double sharers, int messages, double bytes)
{
    return burst(task, sharers, messages, bytes, 1);
}

double cost_exchange(const struct task *task, int distance, int messages, double bytes)
{
    const struct squad *squad = &task->squad;
    if (!squad->nodes || !squad->nodes->in_order) return burst(task, squad->crowd, messages, bytes, 2);
    // Only the ranks within reach of a node's edge send across it.
    double reach = distance * (messages + 1) / 2.0;
    double across = burst(task, MIN(reach, squad->crowd), messages, bytes, 2);
    double within = reach < squad->crowd ? burst(task, 0, messages, bytes, 2) : 0;
    return MAX(across, within);
}

double cost_aligned(const struct task *task, int distance, int messages, double bytes, bool everyone)
{
    const struct squad *squad = &task->squad;
    const struct nodes *nodes = squad->nodes;
    int64_t span = (int64_t)distance * (messages + 1);
    int ways = 1 + everyone;
    if (!nodes) return burst(task, squad->crowd, messages, bytes, ways);
    if (!nodes->in_order)
        return burst(task, (double)MIN(everyone ? squad->size : howmany(squad->size, span), squad->crowd),
                     messages, bytes, ways);
    if (nodes->fewest == nodes->most && nodes->most % span == 0) return burst(task, 0, messages, bytes, ways);
    // A run that is longer than a node still has some partners at home.
    int near = span > nodes->most ? MAX(0, nodes->fewest / distance - 1) : 0;
    double across = burst(task, everyone ? squad->crowd : 1, messages - near, bytes, ways),
           within = burst(task, 0, near, bytes, ways);
    return MAX(across + near * WITHIN_NODE.overhead, within);
}
