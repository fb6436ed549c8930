/* What Java asks of the shim. Whatever can block runs on a thread of its own. */
#pragma once

#include <slurm/spank.h>

#include "link/wire.h"

struct request {
  enum question question;
  int64_t id;
  int64_t generation;
  /* Called once, on any thread. */
  void (*respond)(int64_t generation, const struct buffer *answer);
};

/* Copies what a question may need from a hook's handle, which is valid only during the hook. */
void requests_remember(spank_t spank);
/* `arguments` are the question's strings, of which any that are missing read as "". */
void requests_answer(const struct request *request, struct reader arguments);
void requests_cancel(bool whole_job);
/* Lets the cancellations that are under way reach the controller. */
void requests_finish(int64_t deadline);
