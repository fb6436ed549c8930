/* A task's own mounts. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/system.h"
#include "site/site.h"

/* As a slave, it still gets the node's later mounts, such as an automounter's. */
static bool leave_shared_namespace(struct fault *fault) {
  static bool left;
  left =
      left || (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0);
  return left || job_fault(fault, "cannot give the task its own mounts: %s; tell an admin",
                           strerror(errno));
}

/* Name by name, so that a user who owns a folder on the way cannot lead root elsewhere. */
static bool pin(const char *path, int *pinned, struct fault *fault) {
  char names[PATH_MAX], *rest = names;
  snprintf(names, sizeof names, "%s", path);
  int fd = open("/", O_PATH | O_CLOEXEC), error = fd < 0 ? errno : 0;
  for (const char *name; !error && (name = strsep(&rest, "/"));) {
    struct stat status;
    if (!*name) continue;
    /* Only O_DIRECTORY wakes an automounter. */
    int next = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC | O_DIRECTORY);
    if (next < 0 && errno == ENOTDIR) next = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    error = next < 0 || fstat(next, &status) != 0 ? errno : S_ISLNK(status.st_mode) ? ELOOP : 0;
    close_variable(&fd);
    fd = next;
  }
  *pinned = fd;
  return !error ||
         job_fault(fault, "cannot mount with %s for a plugin: %s", path,
                   error == ELOOP ? "a symbolic link is on the way; put a real folder in its place"
                   : error == ENOENT ? "it does not exist; create it, or tell an admin"
                                     : strerror(error));
}

bool mounts_add(bool is_tmpfs, const char *what, const char *target, struct fault *fault) {
  CLOSED int from = -1;
  CLOSED int to = -1;
  if (!leave_shared_namespace(fault) || !(is_tmpfs || pin(what, &from, fault)) ||
      !pin(target, &to, fault))
    return false;
  /* By these names mount(2) reaches just the files that are open. */
  char source[32], place[32];
  snprintf(source, sizeof source, "/proc/self/fd/%d", from);
  snprintf(place, sizeof place, "/proc/self/fd/%d", to);
  int result = is_tmpfs ? mount("tmpfs", place, "tmpfs", MS_NOSUID | MS_NODEV, what)
                        : mount(source, place, NULL, MS_BIND | MS_REC, NULL);
  return result == 0 || job_fault(fault, "cannot mount on %s for a plugin: %s; tell an admin",
                                  target, strerror(errno));
}
