/* Reads one small text out of a jar. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The entry's text, for the caller to free; NULL if it is absent, damaged or over 64 KiB. */
char *jar_read_text(const char *path, const char *entry);

/* CRC-32. Only once a text has been read. */
uint32_t jar_checksum(const void *bytes, size_t size);

/*
 * For a jar that could not be read: pauses and returns true if cp or install may be at work on it.
 * Java's SettledJar waits alike.
 */
bool jar_await_copy(const char *path, int attempt);
