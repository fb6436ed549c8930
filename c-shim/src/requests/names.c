#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "common/system.h"
#include "requests/answers.h"

#define LARGEST_NSS_ENTRY (16u << 20)

const char *look_up(bool is_user, const char *name, uint32_t id, struct buffer *strings) {
  int error = ERANGE;
  for (size_t size = 4096; error == ERANGE && size <= LARGEST_NSS_ENTRY; size *= 4) {
    FREED char *scratch = malloc(size);
    if (!scratch) return strerror(ENOMEM);
    struct passwd user_entry, *user = NULL;
    struct group group_entry, *group = NULL;
    if (is_user)
      error = name ? getpwnam_r(name, &user_entry, scratch, size, &user)
                   : getpwuid_r(id, &user_entry, scratch, size, &user);
    else
      error = name ? getgrnam_r(name, &group_entry, scratch, size, &group)
                   : getgrgid_r(id, &group_entry, scratch, size, &group);
    if (error == ENOENT || error == ESRCH) error = 0;
    if (name && (user || group))
      put_decimal(strings, user ? user->pw_uid : group->gr_gid);
    else if (!error)
      put_string(strings, user ? user->pw_name : group ? group->gr_name : "");
  }
  return error ? strerror(error) : NULL;
}
