// ranks: 2
// Files on systems that lack something: one that cannot reserve space, and NFS, whose caches are not
// coherent. This program stands in for both, by changing what the kernel and the C library answer.
#include "../engine/forbid.h"
#include "files.h"
#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#define INTERPOSED __attribute__((visibility("default")))

static int on_nfs, made_direct;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
INTERPOSED int fstatfs(int descriptor, struct statfs *system)
{
    int result = (int)syscall(SYS_fstatfs, descriptor, system);
    if (on_nfs) system->f_type = NFS_SUPER_MAGIC;
    return result;
}

// The real file system may not take unaligned direct transfers, as NFS does.
INTERPOSED int fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (!on_nfs || command != F_SETFL || !(argument & O_DIRECT))
        return (int)syscall(SYS_fcntl, descriptor, command, argument);
    made_direct++;
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void nfs_is_cached_only_within_a_node(void)
{
    MPI_Comm node;
    int neighbors;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbors);
    MPI_Comm_free(&node);
    on_nfs = 1;
    MPI_File file = fresh_file();
    on_nfs = 0;
    CHECK(made_direct, neighbors < size);
    MPI_File_close(&file);
}

static void space_is_reserved_in_a_file_that_may_not_be_read(void)
{
    enum { WRITTEN = 6000, RESERVED = 20000 };
    static char data[WRITTEN], contents[RESERVED + 1];
    MPI_File file;
    memset(data, 'x', sizeof data);
    fresh_path();
    CHECK(forbid(SYS_fallocate, EOPNOTSUPP), true);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    CHECK(MPI_File_write_all(file, data, rank ? 0 : WRITTEN, MPI_CHAR, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(MPI_File_preallocate(file, WRITTEN - 1), MPI_SUCCESS);
    CHECK(MPI_File_preallocate(file, RESERVED), MPI_SUCCESS);
    if (rank == 0) {
        CHECK(read_plainly(contents, sizeof contents), RESERVED);
        CHECK(memcmp(contents, data, WRITTEN), 0);
    }
    CHECK(MPI_File_close(&file), MPI_SUCCESS);
}

static void closing_deletes_the_file_from_another_directory(void)
{
    int home = open(".", O_RDONLY);
    MPI_File file = fresh_file();
    CHECK(chdir("/"), 0);
    MPI_File_close(&file);
    CHECK(fchdir(home), 0);
    CHECK(access(path, F_OK), -1);
    close(home);
}

int main(void)
{
    begin();
    closing_deletes_the_file_from_another_directory();
    nfs_is_cached_only_within_a_node();
    space_is_reserved_in_a_file_that_may_not_be_read();
    return finish();
}
