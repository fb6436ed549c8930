/* Who may be able to change a jar that root parses. Java's Trust has the same rule. */
#pragma once

#include <stdbool.h>

/*
 * Whether only root and this process's user can change the file, or any folder or link on the way
 * to it. The path is absolute.
 */
bool is_trusted(const char *path);
