/* Finds the Plugin= lines of the config. Java reads the rest, and reports every mistake. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Finds the config file's path, and gives the place of the first argument that is a rule. */
int config_path(int argc, char **argv, char path[PATH_MAX]);

/* Calls back with each jar's path: first the file's, then those of plugstack.conf's arguments. */
void config_scan(int argc, char **argv, void (*found)(const char *jar));

/* Whether the file that was last scanned has thousands of lines. */
bool config_is_large(void);
