#include "engine/plain.h"
#include "engine/posted.h"
#include "engine/warming.h"

// Where the posted receives stand; see posted.h. Of sorted ones, none may be wild.
enum holder { LONE, QUEUED, SORTED };

static ALWAYS_INLINE bool receive_plainly(int process, uint32_t note, const void *message, size_t bytes,
                                          enum holder where)
{
    const struct wire_envelope *head = message;
    const struct envelope envelope = {head->context, head->tag, process, note};
    struct transfer *receive = where == LONE     ? engine.lone
                               : where == QUEUED ? posted_first()
                                                 : posted_in_table(&envelope);
    if (bytes < sizeof *head || (where == QUEUED && !receive)) __builtin_unreachable();
    size_t length = wire_eager_length(bytes);
    if (unlikely(!receive || !receive_is_plain(receive) || length > LONGEST_CLAIMED ||
                 length > receive->data.bytes))
        return false;
    struct envelope *wanted = &receive->entry.envelope;
    if (where != SORTED && unlikely(!envelopes_equal(wanted, &envelope))) {
        if (!envelope_accepts(wanted, &envelope)) return false;
        wanted->tag = envelope.tag, wanted->process = process;
    }
    wanted->note = note;
    if (unlikely(length < receive->data.bytes)) warming_note_unfilled(receive, length);
    receive->length = length;
    receive->completion.done = true;
    if (where == LONE)
        posted_remove(receive);
    else
        posted_count_out(receive);
    if (length < WIRE_LONG_DATA)
        copy_bytes(receive->data.base, head + 1, length);
    else
        reduction_kernels->copy(receive->data.base, (const char *)message + WIRE_LONG_OFFSET, length);
    return true;
}

// The next message of the ring, if it is there, has at most `longest` bytes, and receive_plainly() serves.
static ALWAYS_INLINE bool take_plainly(struct ring_end *in, uint64_t word, int process, enum holder where,
                                       size_t longest)
{
    const uint64_t telling = ~UINT64_C(0) << LABEL_SHIFT << NOTE_BITS | ON_TRAY | STAMP_MASK;
    const uint64_t eager = (uint64_t)wire_label(WIRE_EAGER, 0) << LABEL_SHIFT;
    uint32_t note = (word ^ eager) >> LABEL_SHIFT, bytes = word_length(word);
    if (unlikely((word & telling) != (eager | in->stamp) || bytes > longest ||
                 !receive_plainly(process, note, (const void *)(in->word + 1), bytes, where)))
        return false;
    ring_advance(in, bytes);
    return true;
}

// Since nothing else can look at it meanwhile, the place in the ring stays in registers.
static ALWAYS_INLINE bool take_run(struct channel *channel, enum holder where, size_t longest)
{
    const int process = channel->endpoint.process;
    const size_t posted = engine.posted.count;
    struct ring_end in = channel->in;
    uint64_t end = in.position + RUN_BYTES;
    while (take_plainly(&in, ring_word(&in), process, where, longest) && run_goes_on(&in, &end))
        run_fetch_ahead(&in);
    size_t taken = posted - engine.posted.count;
    in.count += taken * COUNT_UNIT;
    channel->in = in;
    return taken;
}

// This one makes no call at all.
static NO_INLINE bool take_run_of_lines(struct channel *channel)
{
    return list_empty(&engine.queued) ? take_run(channel, SORTED, ONE_LINE)
                                      : take_run(channel, QUEUED, ONE_LINE);
}

static NO_INLINE bool take_run_of_any_length(struct channel *channel, uint64_t word)
{
    if (word_length(word) > FEW_LINES && !(word & ON_TRAY))
        channel_note_long(channel, (const void *)channel->in.word);
    return list_empty(&engine.queued) ? take_run(channel, SORTED, SIZE_MAX)
                                      : take_run(channel, QUEUED, SIZE_MAX);
}

ALWAYS_INLINE bool plain_take_run(struct channel *channel, uint64_t word)
{
    if (engine.wild_posted) return false;
    return word_length(word) <= ONE_LINE ? take_run_of_lines(channel) : take_run_of_any_length(channel, word);
}

ALWAYS_INLINE bool plain_take_answer(struct channel *channel, uint64_t word)
{
    if (unlikely(!take_plainly(&channel->in, word, channel->endpoint.process, LONE, FEW_LINES))) return false;
    channel->in.count += COUNT_UNIT;
    return true;
}
