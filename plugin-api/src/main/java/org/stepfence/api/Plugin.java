package org.stepfence.api;

/**
 * A SPANK plugin. Every hook does nothing by default.
 *
 * <pre>{@code
 * @SpankPlugin(name = "greet")
 * public final class Greet implements Plugin {
 *   @Override
 *   public void taskInit(TaskInit hook) {
 *     hook.tell("task " + hook.task().globalId() + " has " + hook.step().cores().cpus());
 *   }
 * }
 * }</pre>
 *
 * <p>One instance serves one step on one node, one run of a client command, one prolog or epilog,
 * or one start or stop of slurmd. Its hooks are never called at the same time. Static fields may or
 * may not outlive an instance. Everywhere but in srun, sbatch and salloc the JVM runs as root, even
 * for hooks that Slurm runs as the user. An embedded JVM's descriptors are in {@code
 * /proc/thread-self/fd}, while {@code /proc/self/fd} has slurmstepd's.
 *
 * <p>A hook fails by throwing. A {@link Refusal}, any other exception and a missed deadline fail
 * the job alone: the user is told, no task starts, and the node stays in service. A {@link
 * NodeFault} fails the hook itself, so that plugstack.conf's {@code required} or {@code optional}
 * decides. Hooks that run after the tasks have started can only be logged as failed.
 */
public interface Plugin {
  /**
   * Called once for each JVM and version of the config, on an instance of its own, just before the
   * plugin's first other hook there. Start here what all instances share, such as a client or a
   * thread, and keep it in a static field. Failing fails the hook that was about to be called, and
   * the next step tries again.
   *
   * <p>It shares that hook's deadline. If that hook is {@link #userInit}, it runs earlier, while it
   * is still root. A plugin with no other hook is loaded at a step's {@code task_post_fork}.
   */
  default void load(LoadHook hook) throws Exception {}

  /**
   * Called on the instance whose {@link #load} succeeded, when no other hook will follow. Stop the
   * plugin's threads here. In the node service, the next version of the config may be loaded
   * already. A JVM that is killed does not call it. Failing is logged.
   *
   * <p>The two versions share no static fields, but would compete for a port or a lock file. In the
   * node service all plugins together have 10 seconds, or 3 when it stops; elsewhere they have what
   * is left of the last hook's deadline.
   *
   * <p>A bundled JNA unpacks its own native library, by default under {@code ~/.cache/JNA}. Close
   * each {@code NativeLibrary} here. JNA's cleaner thread ends some 30 seconds later, so the
   * journal warns of it even though the memory is then freed.
   */
  default void unload(LoadHook hook) throws Exception {}

  /**
   * SPANK's {@code init} in srun, sbatch and salloc, as the user, before options are read. Failing
   * ends the command.
   */
  default void clientInit(ClientInit hook) throws Exception {}

  /**
   * SPANK's {@code init_post_opt} in srun, sbatch and salloc, as the user, before anything is
   * submitted. Failing ends the command. Users control their own processes, so a check here is a
   * courtesy and no guard.
   */
  default void clientInitPostOpt(ClientHook hook) throws Exception {}

  /**
   * SPANK's {@code local_user_init} in srun, as the user, once the step has an id and before its
   * tasks are launched. Failing ends srun.
   */
  default void localUserInit(LocalUserInit hook) throws Exception {}

  /** SPANK's {@code exit} in srun, sbatch and salloc, as the user. Failing is logged. */
  default void clientExit(ClientHook hook) throws Exception {}

  /**
   * SPANK's {@code init} in slurmd, as root. A {@link NodeFault} keeps slurmd from starting; other
   * failures are logged.
   */
  default void slurmdInit(Hook hook) throws Exception {}

  /** SPANK's {@code slurmd_exit}, as root. Failing is logged. */
  default void slurmdExit(Hook hook) throws Exception {}

  /**
   * SPANK's {@code job_prolog}, as root, once per job and node before its first step. A {@link
   * NodeFault} drains the node; any other failure refuses the job's steps on this node.
   */
  default void jobProlog(JobScript hook) throws Exception {}

  /**
   * SPANK's {@code job_epilog}, as root, when the job is over. It may run where no prolog did. A
   * {@link NodeFault} drains the node; other failures are logged.
   */
  default void jobEpilog(JobScript hook) throws Exception {}

  /**
   * SPANK's {@code init} in slurmstepd, as root, before options are read. Failing refuses the step.
   */
  default void init(StepInit hook) throws Exception {}

  /** SPANK's {@code init_post_opt} in slurmstepd, as root. Failing refuses the step. */
  default void initPostOpt(StepSetup hook) throws Exception {}

  /**
   * SPANK's {@code user_init}, just before the tasks are forked; not for the extern step. An
   * embedded JVM has the user's effective uid at this moment and the node service has root's, so do
   * nothing here that depends on either. Failing refuses the step.
   */
  default void userInit(StepSetup hook) throws Exception {}

  /**
   * SPANK's {@code task_init_privileged}. The task carries out the hook's actions while it is still
   * root. Failing refuses the step.
   */
  default void taskInitPrivileged(TaskInit hook) throws Exception {}

  /**
   * SPANK's {@code task_post_fork}, as root, while the task exists but has not yet run its command.
   * A CPU binding that is set on it here stays. Failing refuses the step.
   */
  default void taskPostFork(TaskHook hook) throws Exception {}

  /**
   * SPANK's {@code task_post_fork} for the extern step, which has no task; as root. Its output
   * reaches no user. A {@link NodeFault} fails the hook; other failures are logged.
   */
  default void externPostFork(StepHook hook) throws Exception {}

  /**
   * SPANK's {@code task_init}, after every task's {@link #taskPostFork}. The task carries out the
   * hook's actions as the user, just before it runs its command. Failing refuses the step.
   */
  default void taskInit(TaskInit hook) throws Exception {}

  /** SPANK's {@code task_exit}, as root, for each task that has ended. Failing is logged. */
  default void taskExit(TaskExit hook) throws Exception {}

  /**
   * After the {@link #taskExit} of the step's last task on this node, as root: the last moment at
   * which output reaches srun. Failing is logged.
   */
  default void lastTaskExit(StepHook hook) throws Exception {}

  /**
   * SPANK's {@code exit} in slurmstepd, as root, also after a refusal. Its output reaches a batch
   * job's file but not srun. Failing is logged.
   */
  default void exit(StepHook hook) throws Exception {}

  /**
   * The JVM that served a running step went away, and this new instance takes over, as root. It
   * gets the step's remaining hooks and none of the earlier ones. Failing is logged.
   */
  default void resume(Resume hook) throws Exception {}

  /**
   * Processes of this step were killed for memory, by the kernel or, at a shared limit, by the node
   * service; as root. Failing is logged.
   */
  default void memoryKill(MemoryKill hook) throws Exception {}

  /**
   * Memory has passed the site's {@code WarnAt} share of a limit over this step, which may be one
   * that other jobs share; as root, at most once for each instance. Failing is logged.
   */
  default void memoryWarning(MemoryWarning hook) throws Exception {}

  /**
   * The job thrashes at its memory limit; as root, once for each job and node, whatever {@code
   * OnStall} says. Failing is logged.
   */
  default void stall(Stall hook) throws Exception {}

  /**
   * The job is over; as root, before the {@link #exit} of the step that sums it up: the batch or
   * interactive step, an srun that is the whole job, or else the extern step on the first node. A
   * job from salloc therefore needs {@code PrologFlags=Contain} or {@code
   * LaunchParameters=use_interactive_step}. Failing is logged.
   */
  default void jobSummary(JobSummary hook) throws Exception {}
}
