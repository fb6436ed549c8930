#include "hooks/hooks.h"

#include <slurm/slurm.h>

#include "actions/actions.h"
#include "declarations/declarations.h"
#include "hooks/slots.h"
#include "requests/requests.h"
#include "site/site.h"

SPANK_PLUGIN(stepfence, 1)

SPANK_HOOK(init) {
  if (spank_context() == S_CTX_SLURMD) return node_slurmd_init(spank, argc, argv);
  return spank_remote(spank) ? step_init(spank, argc, argv) : client_init(spank, argc, argv);
}

SPANK_HOOK(init_post_opt) {
  return spank_remote(spank) ? step_init_post_opt(spank) : client_init_post_opt(spank, argc, argv);
}

SPANK_HOOK(exit) { return spank_remote(spank) ? step_exit(spank) : client_exit(spank, argc, argv); }

void put_hook(struct buffer *message, spank_t spank, const struct hook *hook) {
  const struct given_option *options = NULL;
  size_t count = hook->before_options ? 0 : declarations_given_options(spank, &options);
  put_string(message, hook->name);
  put_number(message, (int64_t)count);
  for (size_t i = 0; i < count; i++) {
    put_string(message, options[i].name);
    put_string(message, options[i].value);
  }
  put_number(message, (int64_t)hook->detail_count);
  for (size_t i = 0; i < hook->detail_count; i++) put_number(message, hook->details[i]);
}

bool hooks_call(spank_t spank, const struct hook *hook, int64_t deadline, struct fault *fault) {
  BUFFER(message);
  struct reply reply = {0};
  put_hook(&message, spank, hook);
  bool succeeded = message.failed || message.length > LARGEST_MESSAGE / 2
                       ? job_fault(fault, "the options are longer than 8 MiB; shorten them")
                       : link_call(&message, deadline, &reply, fault) &&
                             actions_run(spank, reply.actions, fault);
  output_await();
  if (succeeded && hook->releases_tasks) slots_fill(reply.task_actions);
  buffer_free(&reply.storage);
  return succeeded;
}
