#include "mpi/io/disk.h"
#include "base/memory.h"
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum {
    STAGE_BYTES = 4 << 20,   // for data that is scattered in memory
    SIEVE_BYTES = 256 << 10, // for data that is scattered in the file
    SIEVE_REACH = 8 << 10,   // reading this much more costs about as much as another system call
    PIECE_WORTH = 1 << 10,   // of a mapping, whose page faults cost about as much as one more write
};
static_assert((int)SIEVE_BYTES <= MAPPING_REACH, "what is sieved may also be mapped");

static int class_of_errno(void)
{
    switch (errno) {
    case ENOSPC: return MPI_ERR_NO_SPACE;
    case EDQUOT: return MPI_ERR_QUOTA;
    case ENOENT: return MPI_ERR_NO_SUCH_FILE;
    case EEXIST: return MPI_ERR_FILE_EXISTS;
    case EROFS: return MPI_ERR_READ_ONLY;
    case ENOMEM: return MPI_ERR_NO_MEM;
    case EACCES:
    case EPERM: return MPI_ERR_ACCESS;
    case EBUSY:
    case ETXTBSY: return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR: return MPI_ERR_BAD_FILE;
    default: return MPI_ERR_IO;
    }
}

int fail_by_errno(const char *action)
{
    return fail(class_of_errno(), "%s failed: %m", action);
}

// An NFS client writes back whole pages, with its stale copy of other nodes' bytes, and reads from such
// copies. Its direct transfers need no alignment.
int disk_share_between_nodes(int descriptor)
{
    struct statfs system;
    if (fstatfs(descriptor, &system) || system.f_type != NFS_SUPER_MAGIC) return MPI_SUCCESS;
    return fcntl(descriptor, F_SETFL, O_DIRECT) ? fail_by_errno("turning off NFS's cache") : MPI_SUCCESS;
}

// A network file system would otherwise be free to give the size that it saw a while ago.
int disk_size(int descriptor, int64_t *size)
{
    struct statx fresh;
    struct stat facts;
    if (!statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &fresh))
        facts.st_size = (off_t)fresh.stx_size;
    else if (fstat(descriptor, &facts)) // older containers forbid the newer call
        return fail_by_errno("finding the file's size");
    *size = facts.st_size;
    return MPI_SUCCESS;
}

// Where the file system cannot reserve space, the C library writes to each block, after reading it if it is
// within the file. So a file that may not be read is reserved only from its end.
int disk_reserve(int descriptor, int64_t size)
{
    int64_t start = 0;
    errno = size ? posix_fallocate(descriptor, 0, size) : 0;
    if (errno == EBADF && !disk_size(descriptor, &start))
        errno = start < size ? posix_fallocate(descriptor, start, size - start) : 0;
    return errno ? fail_by_errno("reserving space") : MPI_SUCCESS;
}

int disk_move(int descriptor, bool writing, struct stretch stretch, char *memory, int64_t *moved)
{
    while (stretch.bytes) {
        ssize_t done = writing ? pwrite(descriptor, memory, (size_t)stretch.bytes, stretch.offset)
                               : pread(descriptor, memory, (size_t)stretch.bytes, stretch.offset);
        if (done < 0 && errno == EINTR) continue;
        if (done == 0 && !writing) break;
        if (done == 0) errno = EIO;
        if (done <= 0)
            return fail(class_of_errno(), "%s %ld bytes at offset %ld failed: %m",
                        writing ? "writing" : "reading", stretch.bytes, stretch.offset);
        stretch = (struct stretch){stretch.offset + done, stretch.bytes - done};
        memory += done, *moved += done;
    }
    return MPI_SUCCESS;
}

// Pieces of the view's stream that ascend and lie close together.
struct cluster {
    int64_t place, bytes, pieces;
    struct stretch cover; // holes and all
};

// One that starts at `place`, with at least one piece and at most `most` bytes.
static struct cluster find_cluster(const struct view *view, int64_t place, int64_t most)
{
    struct comb comb = view_comb(view, place, most);
    struct cluster cluster = {.place = place, .cover.offset = comb.offset};
    for (;; comb = view_comb(view, place + cluster.bytes, most - cluster.bytes)) {
        int64_t start = comb.offset - cluster.cover.offset, gap = start - cluster.cover.bytes;
        bool fits = comb.bytes <= SIEVE_REACH && start <= SIEVE_BYTES - comb.bytes;
        if (cluster.pieces && (gap < 0 || gap > SIEVE_REACH || !fits)) return cluster;
        bool close = fits && comb.count > 1 && comb.stride - comb.bytes <= SIEVE_REACH;
        int64_t count = close ? MIN(comb.count, (SIEVE_BYTES - comb.bytes - start) / comb.stride + 1) : 1;
        cluster.bytes += count * comb.bytes;
        cluster.pieces += count;
        cluster.cover.bytes = start + (count - 1) * comb.stride + comb.bytes;
        if (cluster.bytes == most || !fits) return cluster;
    }
}

static int read_through_sieve(const struct file *file, struct cluster cluster, char *memory, int64_t *moved)
{
    static _Alignas(CACHE_LINE) char sieve[SIEVE_BYTES]; // only the thread that is inside the gate uses it
    const struct view *view = &file->view;
    int64_t found = 0, place = cluster.place, end = place + cluster.bytes;
    int error = disk_move(file->descriptor, false, cluster.cover, sieve, &found);
    if (found < cluster.cover.bytes) end = view_search(view, cluster.cover.offset + found, place, end);
    uintptr_t first_tile = (uintptr_t)sieve - (uintptr_t)(cluster.cover.offset - view->displacement);
    layout_pack(view->tile, (char *)first_tile, (size_t)place, (size_t)(end - place), memory);
    *moved += end - place;
    return error;
}

// If the file is too short, the last byte goes first. Asking takes no lock, for which all writers would
// queue. Whatever the mapping does not take is written piece by piece, which also finds out what is wrong.
static int write_cluster(struct file *file, struct cluster cluster, char *memory, int64_t *moved)
{
    int64_t done = 0, last = cluster.cover.offset + cluster.cover.bytes - 1;
    if (file->mapping.allowed && cluster.pieces > 2 + cluster.cover.bytes / PIECE_WORTH &&
        (lseek(file->descriptor, 0, SEEK_END) > last ||
         pwrite(file->descriptor, memory + cluster.bytes - 1, 1, last) == 1))
        done = mapping_write(&file->mapping, file->descriptor, &file->view, cluster.place, cluster.bytes,
                             memory);
    int error = MPI_SUCCESS;
    while (done < cluster.bytes && !error) {
        struct stretch stretch = view_stretch(&file->view, cluster.place + done, cluster.bytes - done);
        error = disk_move(file->descriptor, true, stretch, memory + done, &done);
    }
    *moved += done;
    return error;
}

static int move_packed(struct file *file, bool writing, int64_t place, int64_t bytes, char *memory,
                       int64_t *moved)
{
    if (file->view.tile->dense)
        return disk_move(file->descriptor, writing, view_stretch(&file->view, place, bytes), memory, moved);
    int error = MPI_SUCCESS;
    for (int64_t at = 0; at < bytes && at == *moved && !error;) {
        struct cluster cluster = find_cluster(&file->view, place + at, bytes - at);
        if (cluster.pieces == 1)
            error = disk_move(file->descriptor, writing, cluster.cover, memory + at, moved);
        else if (writing)
            error = write_cluster(file, cluster, memory + at, moved);
        else
            error = read_through_sieve(file, cluster, memory + at, moved);
        at += cluster.bytes;
    }
    return error;
}

int disk_move_through_view(struct file *file, bool writing, int64_t place, const struct span *data,
                           int64_t *moved)
{
    // On a local file system, another system call costs less than a stage that leaves the cache.
    enum { CACHED_STAGE_BYTES = 128 << 10 };
    size_t stage_bytes = file->mapping.allowed ? CACHED_STAGE_BYTES : STAGE_BYTES;
    char *stage = data->layout ? allocate(MIN(data->bytes, stage_bytes)) : NULL;
    int error = MPI_SUCCESS;
    for (size_t at = 0; at < data->bytes && !error;) {
        size_t bytes = stage ? MIN(data->bytes - at, stage_bytes) : data->bytes;
        int64_t done = 0;
        if (stage && writing) span_pack(data, at, bytes, stage);
        error = move_packed(file, writing, place + (int64_t)at, (int64_t)bytes, stage ? stage : data->base,
                            &done);
        if (stage && !writing) span_unpack(data, at, (size_t)done, stage);
        at += bytes, *moved += done;
        if ((size_t)done < bytes) break;
    }
    free(stage);
    return error;
}
