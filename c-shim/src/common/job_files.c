#include "common/job_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings.h"
#include "common/system.h"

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

struct reader job_file_read(int fd, void **storage) {
  size_t size = (size_t)lseek(fd, 0, SEEK_END);
  *storage = size <= LARGEST_MESSAGE ? read_at(fd, 0, size) : NULL;
  struct reader contents = {*storage, size, !*storage};
  if (get_number(&contents) != FORMAT_VERSION) contents.failed = true;
  return contents;
}

bool job_file_write(int fd, const struct buffer *contents) {
  BUFFER(file);
  put_number(&file, FORMAT_VERSION);
  put_all(&file, contents);
  return !file.failed && ftruncate(fd, 0) == 0 &&
         pwrite(fd, file.bytes, file.length, 0) == (ssize_t)file.length;
}

void job_files_remove(uint32_t job_id) {
  char path[PATH_MAX];
  path_of(path, job_id, JOB_FILE_RECORD);
  unlink(path);
  path_of(path, job_id, JOB_FILE_REFUSAL);
  unlink(path);
}
