#include "jvm/sweep_after.h"

#include <errno.h>
#include <fcntl.h>
#include <slurm/spank.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/detach.h"

/* The shell reads the other end, which closes when this process ends. */
static atomic_int lifeline = -1;

void sweep_after_start(void) {
  static const char *const command[] = {STEPFENCE_HOME "/bin/sweep-after-step", NULL};
  if (lifeline >= 0) return;
  int ends[2] = {-1, -1}, nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  /* slurmd's environment says where slurm.conf and squeue are. */
  int error = nowhere < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0
                  ? errno
                  : spawn_detached(&(struct spawn){command, (const char *const *)environ, ends[1],
                                                   nowhere, true});
  if (nowhere >= 0) close(nowhere);
  if (ends[1] >= 0) close(ends[1]);
  lifeline = ends[0];
  if (error)
    slurm_info("stepfence: cannot start %s: %s; if slurmstepd dies, run 'stepfence sweep'",
               command[0], strerror(error));
}

void sweep_after_dismiss(void) {
  if (lifeline >= 0) send(lifeline, "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}
