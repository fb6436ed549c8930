/* What the shim reads before it has a JVM, and the binding that it keeps for a task. */
#include <sched.h>
#include <unistd.h>

#include "actions/actions.h"
#include "common/job_cgroups.h"
#include "common/settings.h"
#include "common/system.h"
#include "support.h"

static void arguments_count_only_before_the_rules(void) {
  struct settings settings;
  struct fault fault;
  char *good[] = {"config=/a", "HOST=Service", "deadline=9", "Plugin=/p.jar", "host=db"};
  CHECK(settings_read(COUNT(good), good, &settings, &fault));
  CHECK(settings.host == HOST_SERVICE && settings.deadline_ms == 9000 && !settings.jvm);

  char *bad[] = {"host=", "deadline=", "deadline=0", "deadline=5s",
                 "deadline=99999999999999999999"};
  for (size_t i = 0; i < COUNT(bad); i++) {
    CHECK(!settings_read(1, &bad[i], &settings, &fault));
    CHECK(fault.verdict == VERDICT_NODE_FAULT && strstr(fault.text, bad[i]));
  }
  CHECK(!settings_read(3, (char *[]){"host=", "config=/b", "A=1"}, &settings, &fault));
  CHECK(strcmp(settings.config, "/b") == 0 && settings.first_rule == 2);
}

static void the_way_out_of_a_job_follows_the_real_path(void) {
  static const char *const cases[][2] = {
      {"0::/system.slice/n1_slurmstepd.scope/job_7/step_0/slurm\n",
       "/sys/fs/cgroup/system.slice/n1_slurmstepd.scope/system/cgroup.procs"},
      {"0::/hpc.slice/slurmstepd.scope/s8EKN3RSGVV000/step_batch/slurm\n",
       "/sys/fs/cgroup/hpc.slice/slurmstepd.scope/system/cgroup.procs"},
      {"4:cpu,cpuacct:/slurm_n1/uid_5/job_7/step_0\n", "/sys/fs/cgroup/cpu,cpuacct/cgroup.procs"},
      {"5:memory:/box/slurm/uid_5/job_7\n", "/sys/fs/cgroup/memory/box/cgroup.procs"},
      {"0::/system.slice/slurmstepd.scope/system\n", ""},
      {"5:memory:/system.slice/slurmd.service\n", ""},
      {"garbage", ""}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    BUFFER(exits);
    char line[200];
    strcpy(line, cases[i][0]);
    CHECK(cgroup_moves_add_exit(&exits, line) == (i < 2));
    struct reader files = reader_of(&exits);
    CHECK(strcmp(get_string(&files), cases[i][1]) == 0);
  }
}

static void a_binding_that_was_reset_comes_back(void) {
  cpu_set_t all, one, now;
  pid_t self = getpid();
  CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
  if (CPU_COUNT(&all) < 2) {
    puts("skipped the test of bindings: it needs two CPUs");
    return;
  }
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  bindings_save(&self, 1);
  CHECK(sched_setaffinity(0, sizeof all, &all) == 0);

  bindings_restore();

  CHECK(sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &one));
}

int main(void) {
  arguments_count_only_before_the_rules();
  the_way_out_of_a_job_follows_the_real_path();
  a_binding_that_was_reset_comes_back();
}
