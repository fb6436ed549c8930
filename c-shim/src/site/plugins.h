/* Finds the site's plugins, and reads the declaration in each one's jar. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/fault.h"

/* Once in a process, given plugstack.conf's arguments. Fails if a file hangs, and then knows none.
 */
bool site_plugins_read(int argc, char **argv, struct fault *fault);

/* Of each plugin that could be read. NULL past the last. */
const char *site_declaration(size_t place);
/* The same plugin's jar, with its declaration's CRC-32. */
const char *site_jar(size_t place, uint32_t *checksum);

/* From a jar as it is now, for the caller to free. NULL if it has none or root cannot trust it. */
char *site_declaration_in(const char *jar);
