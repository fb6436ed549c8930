/* Time, threads, descriptors and lists of strings. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Milliseconds of CLOCK_MONOTONIC, which is also the clock of Java's nanoTime. */
int64_t now_ms(void);
struct timespec timespec_of(int64_t ms);

/* Starts a thread that takes none of Slurm's signals; detached if `thread` is NULL. Gives errno. */
int start_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *argument);
/* Whether the thread ended in time. If not, it runs on. */
bool join_within(pthread_t thread, int64_t ms);

/* Safe between fork and exec. */
void close_from(int first);

/* To a file that exists, as in /proc. Safe between fork and exec. */
bool write_text(const char *path, const char *text);

/* Up to the NULL that ends the list. NULL is an empty list. */
size_t count_strings(char **strings);
bool starts_with_any(const char *text, const char *const *prefixes, size_t count);
