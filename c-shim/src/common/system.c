#include "common/system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void free_variable(void *pointer) { free(*(void **)pointer); }

void close_variable(int *fd) {
  int closing = *fd;
  *fd = -1;
  if (closing >= 0) close(closing);
}

int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct timespec timespec_of(int64_t ms) {
  return (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000};
}

int start_thread(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t detached;
  sigset_t all, before;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  if (!thread) pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int error = pthread_create(thread ? thread : &detached, &attributes, run, argument);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  return error;
}

bool join_within(pthread_t thread, int64_t ms) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  struct timespec until = timespec_of((int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + ms);
  return pthread_timedjoin_np(thread, NULL, &until) == 0;
}

void close_from(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0u, 0) == 0) return;
#endif
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++) close((int)fd);
}

bool take_descriptors(int input, int output) {
  /* The output moves out of the way first, since it may itself be descriptor 0. */
  int moved = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
  bool taken = moved >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
               fcntl(STDIN_FILENO, F_SETFD, 0) == 0 && dup2(moved, STDOUT_FILENO) >= 0 &&
               dup2(moved, STDERR_FILENO) >= 0;
  close_from(STDERR_FILENO + 1);
  return taken;
}

bool write_text(const char *path, const char *text) {
  CLOSED int fd = open(path, O_WRONLY | O_CLOEXEC);
  return fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

int open_regular(const char *path, size_t *size) {
  struct stat file = {0};
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd >= 0 && (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))) close_variable(&fd);
  *size = (size_t)file.st_size;
  return fd;
}

void *read_at(int fd, size_t offset, size_t size) {
  void *bytes = calloc(size + 1, 1);
  if (!bytes || pread(fd, bytes, size, (off_t)offset) == (ssize_t)size) return bytes;
  free(bytes);
  return NULL;
}

bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}
