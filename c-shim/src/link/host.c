#include "link/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/job_cgroups.h"
#include "common/system.h"
#include "jvm/jvm.h"
#include "site/site.h"

static bool mentions(const char *setting, const char *word) {
  return setting && strstr(setting, word);
}

/* Why a step's JVM must have a process of its own, or NULL if it can live in slurmstepd. */
static const char *reason_not_to_embed(void) {
  const slurm_conf_t *conf = dlsym(RTLD_DEFAULT, "slurm_conf");
  BUFFER(exits);
  /* slurmstepd cannot be OOM-killed, so a JVM in it would hang a small job and drain the node. */
  if (cgroup_moves_out_of_job(&exits) || (conf && (mentions(conf->task_plugin, "cgroup") ||
                                                   mentions(conf->job_acct_gather_type, "cgroup"))))
    return "Slurm charges slurmstepd's memory to the job";
  if (conf && mentions(conf->launch_params, "slurmstepd_memlock_all"))
    return "slurmstepd locks all its memory";
  return NULL;
}

bool host_was_embedded;

static bool start_jvm(const struct settings *settings, enum context context, const char *why,
                      int socket, int output, struct fault *fault) {
  struct jvm jvm;
  if (!jvm_find(settings->jvm, &jvm, fault)) return false;
  if (config_is_large) jvm_tune_for_large_config(&jvm);
  if (context != CONTEXT_REMOTE) {
    slurm_debug("stepfence: host: a JVM in its own process (%s)", why);
    return jvm_spawn(&jvm, socket, output, false, fault);
  }
  sweep_after_start();
  const char *apart = host_was_embedded ? "slurmstepd has had its one JVM" : reason_not_to_embed();
  if (apart) {
    slurm_info("stepfence: host: embedded JVM (%s), in its own process since %s", why, apart);
    return jvm_spawn(&jvm, socket, output, true, fault);
  }
  slurm_info("stepfence: host: embedded JVM (%s)", why);
  host_was_embedded = true;
  return jvm_embed(&jvm, socket, output, fault);
}

bool host_open_own(const struct settings *settings, enum context context, const char *why,
                   struct host *host, struct fault *fault) {
  int sockets[2] = {-1, -1}, output[2] = {-1, -1};
  /* The pipe is read only after a failed start. Once it is full, writes fail and nobody waits. */
  bool started = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                         pipe2(output, O_CLOEXEC | O_NONBLOCK) == 0 && send_hello(sockets[0])
                     ? start_jvm(settings, context, why, sockets[1], output[1], fault)
                     : job_fault(fault, "cannot make a socket: %s; try again", strerror(errno));
  host_close(&(struct host){.socket = sockets[1], .output = output[1]});
  *host = (struct host){.socket = sockets[0], .output = output[0]};
  if (!started) host_close(host);
  return started;
}

bool host_open(const struct settings *settings, enum context context, struct host *host,
               struct fault *fault) {
  if (context == CONTEXT_LOCAL || context == CONTEXT_ALLOCATOR)
    return host_open_own(settings, context, "a client", host, fault);
  if (settings->host == HOST_EMBEDDED)
    return host_open_own(settings, context, "host=embedded", host, fault);
  if (settings->host == HOST_SERVICE && context != CONTEXT_SLURMD)
    return host_await_service(settings, host, fault);
  struct fault absence;
  /* slurmd may well start before the service does, so it neither waits nor insists. */
  return (context == CONTEXT_SLURMD ? host_open_service : host_await_service)(settings, host,
                                                                              &absence) ||
         host_open_own(settings, context, absence.text, host, fault);
}

void host_explain_failed_start(const struct host *host, struct fault *fault) {
  char words[400] = "";
  ssize_t length = read(host->output, words, sizeof words - 1);
  while (length > 0 && words[length - 1] == '\n') words[--length] = '\0';
  for (ssize_t i = 0; i < length; i++)
    if ((unsigned char)words[i] < ' ') words[i] = ' ';
  node_fault(fault, "the JVM did not start: %s; check jvm= in plugstack.conf and the jars in %s",
             length > 0 ? words : "it gave no reason", STEPFENCE_HOME "/lib");
}

void host_close(struct host *host) {
  close_variable(&host->socket);
  close_variable(&host->output);
}
