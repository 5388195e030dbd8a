// With MANY_CPUS set, each rank seems to have a core, and so takes the ways of a node that is not crowded.
#pragma once
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    memset(cpuset, 0, cpusetsize);
    if (syscall(SYS_sched_getaffinity, pid, cpusetsize, cpuset) < 0) return -1;
    if (getenv("MANY_CPUS")) memset(cpuset, 0xff, cpusetsize);
    return 0;
}

// Nor does it seem to have a CPU quota.
__attribute__((visibility("default"))) FILE *fopen(const char *filename, const char *modes)
{
    return getenv("MANY_CPUS") && strcmp(filename, "/proc/self/cgroup") == 0 ? NULL
                                                                             : fopen64(filename, modes);
}
