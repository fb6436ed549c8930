#include "requests/names.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_NSS_ENTRY (16u << 20)

/* Looks up by name if there is one, and appends the other half of the entry. */
static int put_entry(struct buffer *strings, enum database database, const char *name,
                     uint32_t id) {
  int error = ERANGE;
  for (size_t size = 4096; error == ERANGE && size <= LARGEST_NSS_ENTRY; size *= 4) {
    char *scratch = malloc(size), number[16];
    if (!scratch) return ENOMEM;
    struct passwd user = {0}, *found_user = NULL;
    struct group group = {0}, *found_group = NULL;
    if (database == USERS)
      error = name ? getpwnam_r(name, &user, scratch, size, &found_user)
                   : getpwuid_r(id, &user, scratch, size, &found_user);
    else
      error = name ? getgrnam_r(name, &group, scratch, size, &found_group)
                   : getgrgid_r(id, &group, scratch, size, &found_group);
    if (error == ENOENT || error == ESRCH) error = 0;
    if (found_user || found_group) {
      snprintf(number, sizeof number, "%u", found_user ? user.pw_uid : group.gr_gid);
      put_string(strings, name ? number : found_user ? user.pw_name : group.gr_name);
    } else if (!error) {
      put_string(strings, "");
    }
    free(scratch);
  }
  return error;
}

int put_name_of(struct buffer *strings, enum database database, uint32_t id) {
  return put_entry(strings, database, NULL, id);
}

int put_id_of(struct buffer *strings, enum database database, const char *name) {
  return put_entry(strings, database, name, 0);
}
