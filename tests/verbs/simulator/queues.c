// The simulated queues and routes: what each needs when it is made or changed, and in what order they go.
#include "tests/verbs/simulator/parts.h"
#include <errno.h>
#include <unistd.h>

enum { FIRST_NUMBER = 0x100 };

struct queue_pair *simulator_door;
static struct queue_pair *queue_pairs[SIMULATED_QUEUE_PAIRS];

static struct completion_queue *completions_of(struct ibv_cq *queue)
{
    return CONTAINER_OF(queue, struct completion_queue, base);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    if (simulator_refuses()) return NULL;
    struct ibv_comp_channel *channel = simulator_make(sizeof *channel + sizeof(struct ibv_cq *));
    *channel = (struct ibv_comp_channel){context, simulator_descriptor(), 0};
    return channel;
}

// Each channel serves one queue, which is noted after it.
static struct ibv_cq **queue_behind(struct ibv_comp_channel *channel)
{
    return (struct ibv_cq **)(channel + 1);
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
    REQUIRE(!*queue_behind(channel));
    close(channel->fd);
    return simulator_free(channel);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
                             struct ibv_comp_channel *channel, int comp_vector)
{
    REQUIRE(cqe <= 8000 && !cq_context && comp_vector < context->num_comp_vectors);
    if (simulator_refuses()) return NULL;
    struct completion_queue *queue = simulator_make(sizeof *queue);
    queue->base = (struct ibv_cq){.context = context, .channel = channel};
    QUEUE_MAKE(queue->entries, (unsigned)cqe);
    if (channel) *queue_behind(channel) = &queue->base;
    return &queue->base;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
    if (eventfd_read(channel->fd, &(eventfd_t){0})) return -1;
    *cq = *queue_behind(channel);
    *cq_context = NULL;
    completions_of(*cq)->unacknowledged++;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned nevents)
{
    completions_of(cq)->unacknowledged -= nevents;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
    REQUIRE(!completions_of(cq)->users && !completions_of(cq)->unacknowledged);
    if (cq->channel) *queue_behind(cq->channel) = NULL;
    free(completions_of(cq)->entries.items);
    return simulator_free(cq);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
    REQUIRE(srq_init_attr->attr.max_wr <= 1000);
    if (simulator_refuses()) return NULL;
    struct receive_queue *queue = simulator_make(sizeof *queue);
    queue->base = (struct ibv_srq){.context = pd->context, .pd = pd};
    QUEUE_MAKE(queue->entries, srq_init_attr->attr.max_wr);
    domain_of(pd)->users++;
    return &queue->base;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
    struct receive_queue *queue = CONTAINER_OF(srq, struct receive_queue, base);
    REQUIRE(!queue->users);
    domain_of(srq->pd)->users--;
    free(queue->entries.items);
    return simulator_free(queue);
}

static void count_users(const struct ibv_qp *queue_pair, int more)
{
    domain_of(queue_pair->pd)->users += more;
    completions_of(queue_pair->send_cq)->users += more;
    completions_of(queue_pair->recv_cq)->users += more;
    if (queue_pair->srq) CONTAINER_OF(queue_pair->srq, struct receive_queue, base)->users += more;
}

struct ibv_qp *simulator_make_queue_pair(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted)
{
    static unsigned made;
    LOCKED;
    errno = EINVAL;
    if (wanted->cap.max_inline_data > SIMULATED_INLINE) return NULL;
    // The thread that answers datagrams is not the one that posts in the thread domain.
    REQUIRE(wanted->qp_type == IBV_QPT_RC || !domain_of(wanted->pd)->thread);
    if (simulator_refuses()) return NULL;
    while (queue_pairs[made % SIMULATED_QUEUE_PAIRS]) made++;
    struct queue_pair *self = queue_pairs[made % SIMULATED_QUEUE_PAIRS] = simulator_make(sizeof *self);
    self->base = (struct ibv_qp){.context = context,
                                 .pd = wanted->pd,
                                 .send_cq = wanted->send_cq,
                                 .recv_cq = wanted->recv_cq,
                                 .srq = wanted->srq,
                                 .qp_num = FIRST_NUMBER + made++,
                                 .qp_type = wanted->qp_type};
    self->wanted = *wanted;
    QUEUE_MAKE(self->sends, wanted->cap.max_send_wr);
    QUEUE_MAKE(self->own.entries, MAX(wanted->cap.max_recv_wr, 1));
    count_users(&self->base, 1);
    if (wanted->qp_type == IBV_QPT_UD) simulator_door = self;
    return &self->base;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    struct ibv_qp_init_attr_ex wanted = {.pd = pd};
    memcpy(&wanted, qp_init_attr, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
    return simulator_make_queue_pair(pd->context, &wanted);
}

struct queue_pair *simulator_find(uint32_t number)
{
    struct queue_pair *found = queue_pairs[(number - FIRST_NUMBER) % SIMULATED_QUEUE_PAIRS];
    return found && found->base.qp_num == number ? found : NULL;
}

struct ibv_qp *simulator_queue_pair(unsigned choice)
{
    LOCKED;
    struct queue_pair *chosen = queue_pairs[choice % SIMULATED_QUEUE_PAIRS];
    return chosen && chosen != simulator_door && chosen->base.state == IBV_QPS_RTS ? &chosen->base : NULL;
}

uint32_t simulator_door_key(void)
{
    return simulator_door->qkey;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
    LOCKED;
    struct queue_pair *self = simulator_find(qp->qp_num);
    queue_pairs[(qp->qp_num - FIRST_NUMBER) % SIMULATED_QUEUE_PAIRS] = NULL;
    if (self == simulator_door) simulator_door = NULL;
    count_users(qp, -1);
    free(self->sends.items);
    free(self->own.entries.items);
    return simulator_free(self);
}

static bool is_route(const struct ibv_ah_attr *path)
{
    REQUIRE(path->port_num == 1 && path->is_global == simulator.roce);
    return simulator.roce ? path->grh.hop_limit : path->dlid >= 1 && path->dlid <= SIMULATED_RANKS;
}

// The tables of ibv_modify_qp(3).
static int needed_for(enum ibv_qp_type type, enum ibv_qp_state state)
{
    static const int masks[2][IBV_QPS_RTS + 1] = {
        {[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, [IBV_QPS_RTS] = IBV_QP_SQ_PSN},
        {[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
         [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                         IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
         [IBV_QPS_RTS] =
             IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT}};
    return IBV_QP_STATE | masks[type == IBV_QPT_RC][state];
}

// What came from the other end may be refused. What is this end's own must be right.
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
    LOCKED;
    struct queue_pair *self = simulator_find(qp->qp_num);
    REQUIRE(attr->qp_state == qp->state + 1 && attr_mask == needed_for(qp->qp_type, attr->qp_state));
    REQUIRE(!(attr_mask & IBV_QP_PKEY_INDEX) || attr->pkey_index == 1);
    REQUIRE(!(attr->qkey >> 31) && !(attr->rq_psn >> 24) && !(attr->sq_psn >> 24));
    REQUIRE(attr->max_dest_rd_atomic <= READS && attr->max_rd_atomic <= 2 * READS && attr->timeout < 32);
    if (simulator_refuses()) return ENOMEM;
    if (attr_mask & IBV_QP_QKEY) self->qkey = attr->qkey;
    if (attr_mask & IBV_QP_AV) {
        if (!is_route(&attr->ah_attr) || !attr->path_mtu || attr->path_mtu > IBV_MTU_4096) return EINVAL;
        if (simulator.route_timeouts && simulator.route_timeouts--) return ETIMEDOUT;
        self->destination = attr->dest_qp_num;
        self->reads_served = attr->max_dest_rd_atomic;
    }
    if (attr_mask & IBV_QP_MAX_QP_RD_ATOMIC) self->reads_issued = attr->max_rd_atomic;
    qp->state = attr->qp_state;
    return 0;
}

int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode op, uint32_t flags)
{
    REQUIRE(op == IBV_WR_RDMA_WRITE && !flags);
    return qp->state == IBV_QPS_RTS && !simulator.out_of_order;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
    LOCKED;
    errno = EINVAL;
    if (!is_route(attr)) return NULL;
    if (simulator_refuses()) return NULL;
    struct route_handle *handle = simulator_make(sizeof *handle);
    *handle = (struct route_handle){{.pd = pd}, attr->dlid};
    domain_of(pd)->users++;
    return &handle->base;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    LOCKED;
    domain_of(ah->pd)->users--;
    return simulator_free(ah);
}
