/*
 * slurmstepd's text for the user. Slurm's log would wait for a full pipe with its lock held, and so
 * hold up signals and hooks; a thread of ours waits instead.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "common/fault.h"
#include "common/system.h"
#include "requests/requests.h"

#define STACK_SIZE (256u << 10)
#define MOST_QUEUED (1u << 20)
/* A file on a server that hangs looks writable. */
#define LONGEST_WAIT_MS 1000
#define POLL_US 200

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buffer queue;
/* A copy of stderr while the thread runs, so that the text outlasts Slurm's closing of it. */
static int target;
static atomic_bool writing;

/* A line at a time, so that a pipe does not mix it with the tasks' output. */
static void write_lines(const struct buffer *lines) {
  for (size_t at = 0; at < lines->length;) {
    const unsigned char *start = lines->bytes + at, *end = memchr(start, '\n', lines->length - at);
    ssize_t written = write(target, start, end ? (size_t)(end - start) + 1 : lines->length - at);
    if (written > 0)
      at += (size_t)written;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = target, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return;
  }
}

static void *drain(UNUSED void *unused) {
  HOLD(&lock);
  while (queue.length) {
    struct buffer lines = queue;
    queue = (struct buffer){0};
    pthread_mutex_unlock(&lock);
    write_lines(&lines);
    buffer_free(&lines);
    pthread_mutex_lock(&lock);
  }
  close_variable(&target);
  writing = false;
  return NULL;
}

void output_print(const char *text) {
  HOLD(&lock);
  for (const char *line = text; *line && queue.length < MOST_QUEUED;) {
    size_t length = strcspn(line, "\n");
    put_raw(&queue, LINE_PREFIX, strlen(LINE_PREFIX));
    put_raw(&queue, line, length);
    put_raw(&queue, "\n", 1);
    line += length + (line[length] == '\n');
  }
  if (writing) return;
  target = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  writing = target >= 0 && start_thread(NULL, STACK_SIZE, drain, NULL) == 0;
  if (!writing) close_variable(&target);
}

void output_tell(const char *text) {
  output_print(text);
  log_lines(LEVEL_INFO, text);
}

void output_await(void) {
  int64_t deadline = now_ms() + LONGEST_WAIT_MS;
  struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
  while (writing && now_ms() < deadline && poll(&output, 1, 0) == 1) usleep(POLL_US);
}
