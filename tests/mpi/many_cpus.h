// With MANY_CPUS set, each rank seems to have a core, and so takes the ways of a node that is not crowded.
#pragma once
#include <sched.h>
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
