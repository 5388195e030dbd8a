// The simulated adapters: their ports, events, protection domains and memory regions.
#include "tests/verbs/simulator/parts.h"
#include <unistd.h>

enum { LOCAL_KEY_BIT = 1 << 30 };

struct region {
    struct ibv_mr base;
    unsigned access;
    struct link link;
};

struct simulator simulator;
static struct link regions = LIST_EMPTY_AT(regions);
static struct ibv_device devices[] = {{.transport_type = IBV_TRANSPORT_IB, .name = "simulated0"},
                                      {.transport_type = IBV_TRANSPORT_IB, .name = "simulated1"}};

struct ibv_device **(ibv_get_device_list)(int *num_devices)
{
    REQUIRE(!num_devices);
    return duplicate((struct ibv_device *[]){&devices[0], &devices[1], NULL},
                     3 * sizeof(struct ibv_device *));
}

void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
    return IBV_FORK_UNNEEDED;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    (void)context;
    *device_attr = (struct ibv_device_attr){.max_qp_wr = 1000,
                                            .max_cqe = 8000,
                                            .max_srq = 1,
                                            .max_srq_wr = 1000,
                                            .max_qp_rd_atom = READS,
                                            .max_qp_init_rd_atom = 2 * READS,
                                            .atomic_cap = IBV_ATOMIC_HCA,
                                            .phys_port_cnt = 1};
    return 0;
}

static int query_port(struct ibv_context *context, uint8_t number, struct ibv_port_attr *port, size_t bytes)
{
    REQUIRE(context && number == 1 && bytes == sizeof *port);
    *port = (struct ibv_port_attr){.state = IBV_PORT_ACTIVE,
                                   .active_mtu = IBV_MTU_4096,
                                   .max_msg_sz = SIMULATED_MESSAGE_LIMIT,
                                   .gid_tbl_len = 1,
                                   .pkey_tbl_len = 2,
                                   .lid = !simulator.roce,
                                   .link_layer =
                                       simulator.roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND};
    return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port_num, uint32_t gid_index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_size)
{
    REQUIRE(context && port_num == 1 && !gid_index && !flags && entry_size == sizeof *entry);
    *entry = (struct ibv_gid_entry){.gid.raw = {0xfe, 0x80, [15] = 1}};
    return 0;
}

// Only the second entry is of a full member.
int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
    REQUIRE(context && port_num == 1);
    *pkey = htobe16(index ? 0x8001 : 0x7fff);
    return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    if (simulator_refuses()) return NULL;
    struct domain *domain = simulator_make(sizeof *domain);
    *domain = (struct domain){.base.context = context, .protection = domain};
    return &domain->base;
}

static struct ibv_td *make_thread_domain(struct ibv_context *context, struct ibv_td_init_attr *attributes)
{
    REQUIRE(!attributes->comp_mask);
    if (simulator_refuses()) return NULL;
    struct ibv_td *thread = simulator_make(sizeof *thread);
    thread->context = context;
    return thread;
}

static int free_thread_domain(struct ibv_td *thread)
{
    return simulator_free(thread);
}

static struct ibv_pd *make_parent_domain(struct ibv_context *context,
                                         struct ibv_parent_domain_init_attr *wanted)
{
    struct ibv_pd *made = ibv_alloc_pd(context);
    if (!made) return NULL;
    struct domain *parent = domain_of(made);
    parent->protection = domain_of(wanted->pd);
    parent->protection->users++;
    parent->thread = wanted->td;
    return &parent->base;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    struct domain *domain = domain_of(pd);
    REQUIRE(!domain->users);
    if (domain->protection != domain) domain->protection->users--;
    return simulator_free(domain);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, unsigned access)
{
    static uint32_t keys;
    LOCKED;
    REQUIRE(length && iova == (uintptr_t)addr && !(access & IBV_ACCESS_RELAXED_ORDERING));
    REQUIRE(access & IBV_ACCESS_LOCAL_WRITE ||
            !(access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)));
    if (simulator_refuses()) return NULL;
    struct region *region = simulator_make(sizeof *region);
    keys++;
    region->base = (struct ibv_mr){pd->context, pd, addr, length, 0, keys | LOCAL_KEY_BIT, keys};
    region->access = access;
    domain_of(pd)->users++;
    list_append(&regions, &region->link);
    return &region->base;
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, (unsigned)access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    LOCKED;
    domain_of(mr->pd)->users--;
    list_remove(&CONTAINER_OF(mr, struct region, base)->link);
    return simulator_free(mr);
}

char *simulator_reach(struct ibv_pd *domain, uint32_t key, uint64_t address, size_t bytes, unsigned access)
{
    LIST_EACH (at, &regions) {
        const struct region *region = CONTAINER_OF(at, struct region, link);
        if (key != (access & ~IBV_ACCESS_LOCAL_WRITE ? region->base.rkey : region->base.lkey)) continue;
        uintptr_t start = (uintptr_t)region->base.addr;
        REQUIRE(domain_of(region->base.pd)->protection == domain_of(domain)->protection);
        REQUIRE(address >= start && address + bytes <= start + region->base.length &&
                !(access & ~region->access));
        return (char *)address;
    }
    simulator_breach("a key names a region");
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    if (simulator_refuses()) return NULL;
    struct verbs_context *opened = simulator_make(sizeof *opened);
    *opened = (struct verbs_context){.query_port = query_port,
                                     .alloc_td = make_thread_domain,
                                     .dealloc_td = free_thread_domain,
                                     .alloc_parent_domain = make_parent_domain,
                                     .create_qp_ex = simulator_make_queue_pair,
                                     .sz = sizeof *opened,
                                     .context = {.device = device,
                                                 .ops = simulator_data_path,
                                                 .async_fd = simulator_descriptor(),
                                                 .num_comp_vectors = 1,
                                                 .abi_compat = __VERBS_ABI_IS_EXTENDED}};
    return &opened->context;
}

int ibv_close_device(struct ibv_context *context)
{
    close(context->async_fd);
    return simulator_free(verbs_get_ctx(context));
}

void simulator_break(struct ibv_context *context)
{
    eventfd_write(context->async_fd, 1);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
    event->event_type = IBV_EVENT_DEVICE_FATAL;
    return eventfd_read(context->async_fd, &(eventfd_t){0});
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    (void)event;
}
