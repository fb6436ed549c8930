/* A task's own mounts. The first gives the process a mount namespace of its own. */
#pragma once

#include "common/fault.h"

bool mounts_bind(const char *source, const char *target, struct fault *fault);

/* `options` are those of tmpfs(5). */
bool mounts_tmpfs(const char *options, const char *target, struct fault *fault);
