/* The actions that only a site's plugin asks for. */
#pragma once

#include "actions/actions.h"

/* `in` is at what follows the action's number. */
bool site_action_run(spank_t spank, int64_t action, struct reader *in, struct fault *fault);
/* In a task that is still root. Once it is the user, its files in /proc are closed to it. */
void site_actions_prepare_task(void);

bool can_prepend_argv(void);
