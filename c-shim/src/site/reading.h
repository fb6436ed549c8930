/* From the config to a plugin's declaration. Java reads the rest, and reports every mistake. */
#pragma once

#include "site/site.h"

/* Calls back with each Plugin= path: first the file's, then those of plugstack.conf's arguments. */
void config_scan(const struct settings *settings, void (*found)(const char *jar));

/*
 * Whether only root and this process's user can change the file, or any folder or link on the way
 * to it. The path is absolute. Java's Trust has the same rule.
 */
bool is_trusted(const char *path);

/* The entry's text, for the caller to free; NULL if it is absent, damaged or over 64 KiB. */
char *jar_read_text(const char *path, const char *entry);
/* CRC-32. Only once a text has been read. */
uint32_t jar_checksum(const void *bytes, size_t size);

/* From a jar as it is now, for the caller to free. NULL if it has none or root cannot trust it. */
char *site_declaration_in(const char *jar);
