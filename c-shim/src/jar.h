/* Reads one small text out of a jar. */
#pragma once

/* The entry's text, for the caller to free; NULL if it is absent, damaged or over 64 KiB. */
char *jar_read_text(const char *path, const char *entry);
