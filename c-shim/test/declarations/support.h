/* Checks, tables of cases, and jars made on the spot. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CHECK(condition) check_text((condition) ? "true" : "false", "true", #condition)

/* Ends the test unless the texts are equal. */
void check_text(const char *actual, const char *expected, const char *what);

/* Calls back with the unescaped fields of each row. */
void for_each_row(const char *folder, const char *table, void (*test)(char **fields));

void write_file(const char *path, const void *bytes, size_t size);

/* The entries are names and texts by turns, and end with NULL. */
void write_jar(const char *path, bool deflated, const char *comment, const char *const *entries);

/* A seeded number below the bound. */
size_t pick(size_t bound);

/* Fills the text with pieces picked from a list that ends with NULL. */
void pick_text(char *text, size_t size, const char *const *pieces);
