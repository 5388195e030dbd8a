#pragma once
#include <pthread.h>
#include <signal.h>
#include <stdint.h>

// As pthread_self(), without the call. Never 0.
static inline uintptr_t thread_identity(void)
{
#ifdef __x86_64__
    uintptr_t pointer; // older compilers lack the built-in here
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_thread_pointer();
#endif
}

// Threads that this one starts in between take none of the program's signals.
sigset_t signals_block(void);
void signals_restore(const sigset_t *before);

// A thread that takes none of the program's signals.
pthread_t start_quiet_thread(void *(*body)(void *), void *argument);
