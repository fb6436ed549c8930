/* Time, threads, descriptors and files. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define UNUSED __attribute__((unused))

/* What is declared with one of these is freed, closed or unlocked at the end of its block. */
#define FREED __attribute__((cleanup(free_variable)))
#define CLOSED __attribute__((cleanup(close_variable)))
#define HOLD(mutex)                                                 \
  __attribute__((cleanup(unlock_variable))) pthread_mutex_t *held = \
      (pthread_mutex_lock(mutex), mutex)

void free_variable(void *pointer);
/* Sets it to -1 first, so that a child forked meanwhile closes no other file by its number. */
void close_variable(int *fd);
static inline void unlock_variable(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }

/* Milliseconds of CLOCK_MONOTONIC, which is also the clock of Java's nanoTime. */
int64_t now_ms(void);
struct timespec timespec_of(int64_t ms);

/* Starts a thread that takes none of Slurm's signals; detached if `thread` is NULL. Gives errno. */
int start_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *argument);
/* Whether the thread ended in time. If not, it runs on. */
bool join_within(pthread_t thread, int64_t ms);

/* These three are safe between fork and exec. */
void close_from(int first);
/* Gives the calling thread or process only these descriptors. */
bool take_descriptors(int input, int output);
/* To a file that exists, as in /proc. */
bool write_text(const char *path, const char *text);

/* For reading, and without waiting for a FIFO's writer; -1 unless it is a regular file. */
int open_regular(const char *path, size_t *size);
/* Just that many bytes and a NUL, for the caller to free; else NULL. */
void *read_at(int fd, size_t offset, size_t size);

bool starts_with_any(const char *text, const char *const *prefixes, size_t count);
