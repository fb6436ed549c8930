/* slurmd, the prolog and the epilog: one hook each, on a link of its own. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/job_files.h"
#include "declarations/declarations.h"
#include "hooks/hooks.h"
#include "requests/requests.h"
#include "site/site.h"

static bool call(spank_t spank, int argc, char **argv, const char *name, struct fault *fault) {
  enum context context = spank_context() == S_CTX_SLURMD ? CONTEXT_SLURMD : CONTEXT_SCRIPT;
  struct hook hook = {.name = name, .before_options = context == CONTEXT_SLURMD};
  struct settings settings;
  int64_t start = now_ms();
  requests_remember(spank);
  bool succeeded = settings_read(argc, argv, &settings, fault) &&
                   hooks_connect(spank, context, &settings, fault) &&
                   hooks_call(spank, &hook, start + settings.deadline_ms, fault);
  link_stop();
  return succeeded;
}

static int report(const struct fault *fault) {
  log_lines(LEVEL_ERROR, fault->text);
  return fault->verdict == VERDICT_NODE_FAULT ? HOOK_FAILED : 0;
}

int node_slurmd_init(spank_t spank, int argc, char **argv) {
  struct fault fault;
  bool declared = declarations_load(argc, argv, &fault);
  job_hooks_follow_config(argc, argv, declared);
  if (!declared) return report(&fault);
  if (!declarations_site_has_hook("slurmdInit")) return 0;
  return call(spank, argc, argv, "init", &fault) ? 0 : report(&fault);
}

SPANK_HOOK(slurmd_exit) {
  struct fault fault;
  if (!declarations_site_has_hook("slurmdExit")) return 0;
  return call(spank, argc, argv, "slurmd_exit", &fault) ? 0 : report(&fault);
}

/* A failed prolog would drain the node, so its refusal is kept for the job's steps to tell. */
static void keep_refusal(uint32_t job_id, struct fault *fault) {
  BUFFER(contents);
  put_string(&contents, fault->text);
  CLOSED int fd = job_file_open(job_id, JOB_FILE_REFUSAL, O_WRONLY | O_CREAT);
  if (fd >= 0)
    job_file_write(fd, &contents); /* An empty file refuses too. */
  else
    node_fault(fault, "cannot keep the prolog's refusal in %s: %s; make room there", STATE_DIR,
               strerror(errno));
}

bool node_prolog_passed(uint32_t job_id, struct fault *fault) {
  if (!declarations_site_has_hook("jobProlog")) return true;
  CLOSED int fd = job_file_open(job_id, JOB_FILE_REFUSAL, O_RDONLY);
  if (fd < 0) return true;
  FREED void *file;
  struct reader contents = job_file_read(fd, &file);
  const char *reason = get_string(&contents);
  return job_fault(fault, "%s", *reason ? reason : "a plugin's prolog failed; see slurmd's log");
}

int node_job_prolog(spank_t spank, int argc, char **argv) {
  struct fault fault;
  uint32_t job_id = item_u32(spank, S_JOB_ID);
  bool declared = declarations_load(argc, argv, &fault);
  if (declared && !declarations_site_has_hook("jobProlog")) return 0;
  job_files_remove(job_id); /* A requeued job keeps its id. */
  if (declared && call(spank, argc, argv, "job_prolog", &fault)) return 0;
  if (fault.verdict == VERDICT_JOB_FAULT) keep_refusal(job_id, &fault);
  return report(&fault);
}

int node_job_epilog(spank_t spank, int argc, char **argv) {
  struct fault fault;
  if (!declarations_load(argc, argv, &fault)) return report(&fault);
  if (!declarations_site_has_hook("jobEpilog")) return 0;
  bool succeeded = call(spank, argc, argv, "job_epilog", &fault);
  job_files_remove(item_u32(spank, S_JOB_ID));
  return succeeded ? 0 : report(&fault);
}
