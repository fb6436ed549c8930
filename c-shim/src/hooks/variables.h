/* The variables that Java gets unasked. It keeps them for the step's life, and a user sets them. */
#pragma once

#include "link/wire.h"

/* Of a variable's value, and of a word of the command. */
#define LONGEST_WORD 1024
/* Of the variables that are sent whole or not at all, with their names. */
#define MOST_WHOLE_BYTES 65536

/* Appends each as a string, and gives their count. */
size_t put_variables(struct buffer *strings, char **environment);
