/* Users and groups, from the node's name service. Each call may block, and gives errno. */
#pragma once

#include "link/wire.h"

enum database { USERS, GROUPS };

/* Appends the id's name, or "" if it has none. */
int put_name_of(struct buffer *strings, enum database database, uint32_t id);
/* Appends the name's id in decimal, or "" if it has none. */
int put_id_of(struct buffer *strings, enum database database, const char *name);
