#include "site/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* An open file, and the name by which mount(2) reaches just that file. */
struct pinned {
  int fd;
  char name[32];
};

/* As a slave, it still gets the node's later mounts, such as an automounter's. */
static bool leave_shared_namespace(struct fault *fault) {
  static bool left;
  left =
      left || (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0);
  return left || job_fault(fault, "cannot give the task its own mounts: %s; tell an admin",
                           strerror(errno));
}

/* Name by name, so that a user who owns a folder on the way cannot lead root elsewhere. */
static bool pin(const char *path, struct pinned *file, struct fault *fault) {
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
    close(fd);
    fd = next;
  }
  file->fd = fd;
  snprintf(file->name, sizeof file->name, "/proc/self/fd/%d", fd);
  return !error ||
         job_fault(fault, "cannot mount with %s for a plugin: %s", path,
                   error == ELOOP ? "a symbolic link is on the way; put a real folder in its place"
                   : error == ENOENT ? "it does not exist; create it, or tell an admin"
                                     : strerror(error));
}

static bool mount_on(const char *target, const char *source, const char *type, unsigned long flags,
                     const char *options, struct fault *fault) {
  struct pinned place = {.fd = -1};
  bool mounted = pin(target, &place, fault) &&
                 (mount(source, place.name, type, flags, options) == 0 ||
                  job_fault(fault, "cannot mount on %s for a plugin: %s; tell an admin", target,
                            strerror(errno)));
  if (place.fd >= 0) close(place.fd);
  return mounted;
}

bool mounts_bind(const char *source, const char *target, struct fault *fault) {
  struct pinned from = {.fd = -1};
  bool mounted = leave_shared_namespace(fault) && pin(source, &from, fault) &&
                 mount_on(target, from.name, NULL, MS_BIND | MS_REC, NULL, fault);
  if (from.fd >= 0) close(from.fd);
  return mounted;
}

bool mounts_tmpfs(const char *options, const char *target, struct fault *fault) {
  return leave_shared_namespace(fault) &&
         mount_on(target, "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV, options, fault);
}
