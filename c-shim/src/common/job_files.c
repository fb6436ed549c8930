#include "common/job_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings.h"

#define FORMAT_VERSION 1

const char *node_name(void) {
  const char *name = getenv("SLURMD_NODENAME");
  return name ? name : "";
}

static void path_of(char path[PATH_MAX], uint32_t job_id, const char *kind) {
  snprintf(path, PATH_MAX, STATE_DIR "/%s/shim/%u.%s", node_name(), job_id, kind);
}

int job_file_open(uint32_t job_id, const char *kind, int flags) {
  char path[PATH_MAX];
  path_of(path, job_id, kind);
  for (char *slash = path + strlen(STATE_DIR); slash && (flags & O_CREAT);
       slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    /* slurmstepd may have the user's umask, which can take even root's bits away. */
    if (mkdir(path, 0700) == 0) chmod(path, 0700);
    *slash = '/';
  }
  return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

void job_file_read(int fd, struct buffer *contents) {
  struct buffer whole = {0};
  unsigned char bytes[4096];
  for (ssize_t got;
       !whole.failed && (got = pread(fd, bytes, sizeof bytes, (off_t)whole.length)) > 0;)
    put_raw(&whole, bytes, (size_t)got);
  struct reader file = reader_of(&whole);
  if (get_number(&file) == FORMAT_VERSION) put_raw(contents, file.next, file.left);
  buffer_free(&whole);
}

bool job_file_write(int fd, const struct buffer *contents) {
  struct buffer file = {0};
  put_number(&file, FORMAT_VERSION);
  put_all(&file, contents);
  bool written = !file.failed && ftruncate(fd, 0) == 0 &&
                 pwrite(fd, file.bytes, file.length, 0) == (ssize_t)file.length;
  buffer_free(&file);
  return written;
}

void job_files_remove(uint32_t job_id) {
  char path[PATH_MAX];
  path_of(path, job_id, JOB_FILE_RECORD);
  unlink(path);
  path_of(path, job_id, JOB_FILE_REFUSAL);
  unlink(path);
}
