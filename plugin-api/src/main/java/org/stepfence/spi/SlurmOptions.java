package org.stepfence.spi;

import java.util.Comparator;
import java.util.Optional;
import java.util.Set;

/**
 * The long options of srun, sbatch and salloc from 22.05 to 26.05. Slurm ignores a plugin's twin.
 */
public final class SlurmOptions {
  private static final Set<String> NAMES =
      Set.of(
          """
          accel-bind account acctg-freq argv array async autocomplete batch bb bbf bcast
          bcast-exclude begin bell chdir cluster cluster-constraint clusters comment compress
          consolidate-segments constraint container container-id container-type context
          contiguous core-spec cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task
          deadline debugger-test delay-boot dependency disable-status distribution environment
          epilog error exact exclude exclusive export export-file external external-launcher
          extra extra-node-info get-user-env gid gpu-bind gpu-freq gpus gpus-per-node
          gpus-per-socket gpus-per-task gres gres-flags help het-group hint hold ignore-pbs
          ignore-signals immediate input interactive job-name jobid kill-command kill-on-bad-exit
          kill-on-invalid-dep label licenses mail-type mail-user mcs-label mem mem-bind
          mem-per-cpu mem-per-gpu mem-update mincpus mpi msg-timeout multi-prog network nice
          no-allocate no-bell no-kill no-requeue no-shell nodefile nodelist nodes ntasks
          ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket ntasks-per-tres
          oom-kill-step open-mode output overcommit overlap oversubscribe pack-group parsable
          partition power prefer preserve-env priority profile prolog propagate pty qos quiet
          quit-on-interrupt reboot relative requeue reservation resources resv-ports segment
          send-libs signal slurmd-debug sockets-per-node spread-job spread-segments stepmgr
          switches task-epilog task-prolog tasks-per-node test-only thread-spec threads
          threads-per-core time time-min tmp treewidth tres-bind tres-per-task uid unbuffered
          usage use-min-nodes verbose version wait wait-all-nodes wait-for-children wckey whole
          wrap x11
          """
              .split("\\s+"));

  private SlurmOptions() {}

  /** Whether Slurm has an option of this name, without the dashes. */
  public static boolean has(String name) {
    return NAMES.contains(name);
  }

  /** The warning for a plugin's option whose name is an abbreviation of one of Slurm's. */
  public static Optional<String> abbreviationTakenBy(String name) {
    return NAMES.stream()
        .filter(slurms -> slurms.startsWith(name))
        .min(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
        .map(
            slurms ->
                "--"
                    + name
                    + " is short for Slurm's --"
                    + slurms
                    + ", and a user who means that gets this option instead; choose another name");
  }
}
