/* srun, sbatch and salloc. They start a JVM, as the user, at the first hook that a plugin has. */
#include "declarations/declarations.h"
#include "hooks/hooks.h"
#include "requests/requests.h"

#define UNKNOWN (-1)

static struct settings settings;
static bool connected, failed;

static int call(spank_t spank, int argc, char **argv, const char *method, const struct hook *hook) {
  if (!declarations_site_has_hook(method) || (failed && !connected)) return 0;
  enum context context = spank_context() == S_CTX_LOCAL ? CONTEXT_LOCAL : CONTEXT_ALLOCATOR;
  struct fault fault;
  connected = connected || (settings_read(argc, argv, &settings, &fault) &&
                            hooks_connect(spank, context, &settings, &fault));
  requests_remember(spank);
  if (connected && hooks_call(spank, hook, now_ms() + settings.deadline_ms, &fault)) return 0;
  failed = true;
  tell_lines(fault.text);
  return HOOK_FAILED;
}

int client_init(spank_t spank, int argc, char **argv) {
  struct fault fault;
  /* As with any broken plugin, the submission goes on, and the nodes decide. */
  if (!declarations_load(argc, argv, &fault)) tell_lines(fault.text);
  notes_drop_inherited();
  declarations_register_options(spank);
  return call(spank, argc, argv, "clientInit",
              &(struct hook){.name = "init", .before_options = true});
}

int client_init_post_opt(spank_t spank, int argc, char **argv) {
  notes_leave(spank);
  return call(spank, argc, argv, "clientInitPostOpt", &(struct hook){.name = "init_post_opt"});
}

static int64_t layout_item(spank_t spank, spank_item_t item) {
  uint32_t value;
  return spank_get_item(spank, item, &value) == ESPANK_SUCCESS ? (int64_t)value : UNKNOWN;
}

SPANK_HOOK(local_user_init) {
  int64_t details[] = {item_u32(spank, S_JOB_ID), item_u32(spank, S_JOB_STEPID),
                       layout_item(spank, S_JOB_NNODES),
                       layout_item(spank, S_JOB_TOTAL_TASK_COUNT)};
  return call(spank, argc, argv, "localUserInit",
              &(struct hook){"local_user_init", false, details, COUNT(details), false});
}

int client_exit(spank_t spank, int argc, char **argv) {
  bool unloads = connected && declarations_site_has_hook("unload");
  call(spank, argc, argv, unloads ? "unload" : "clientExit", &(struct hook){.name = "exit"});
  link_stop();
  connected = false;
  return 0;
}
