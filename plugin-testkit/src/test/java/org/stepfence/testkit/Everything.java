package org.stepfence.testkit;

import java.util.Locale;
import java.util.Optional;
import org.stepfence.api.ClientHook;
import org.stepfence.api.ClientInit;
import org.stepfence.api.Hook;
import org.stepfence.api.JobScript;
import org.stepfence.api.JobSummary;
import org.stepfence.api.LocalUserInit;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Resume;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.Stall;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepInit;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskExit;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;

/** Has every hook, and hands each to a test. */
@SpankPlugin(name = "everything")
public final class Everything implements Plugin {
  interface Listener {
    void on(String event, Hook hook) throws Exception;
  }

  record Options(@Option(name = "level", help = "h", max = 9) Optional<Integer> level) {}

  private final Listener listener;

  public Everything() {
    this((event, hook) -> {});
  }

  Everything(Listener listener) {
    this.listener = listener;
  }

  @Override
  public void clientInit(ClientInit hook) throws Exception {
    listener.on(hook.context().name().toLowerCase(Locale.ROOT) + " init", hook);
  }

  @Override
  public void clientInitPostOpt(ClientHook hook) throws Exception {
    listener.on(hook.context().name().toLowerCase(Locale.ROOT) + " init_post_opt", hook);
  }

  @Override
  public void localUserInit(LocalUserInit hook) throws Exception {
    listener.on(hook.context().name().toLowerCase(Locale.ROOT) + " local_user_init", hook);
  }

  @Override
  public void clientExit(ClientHook hook) throws Exception {
    listener.on(hook.context().name().toLowerCase(Locale.ROOT) + " exit", hook);
  }

  @Override
  public void slurmdInit(Hook hook) throws Exception {
    listener.on("slurmd init", hook);
  }

  @Override
  public void slurmdExit(Hook hook) throws Exception {
    listener.on("slurmd slurmd_exit", hook);
  }

  @Override
  public void jobProlog(JobScript hook) throws Exception {
    listener.on("job_script job_prolog", hook);
  }

  @Override
  public void jobEpilog(JobScript hook) throws Exception {
    listener.on("job_script job_epilog", hook);
  }

  @Override
  public void init(StepInit hook) throws Exception {
    listener.on("remote init", hook);
  }

  @Override
  public void initPostOpt(StepSetup hook) throws Exception {
    listener.on("remote init_post_opt", hook);
  }

  @Override
  public void userInit(StepSetup hook) throws Exception {
    listener.on("remote user_init", hook);
  }

  @Override
  public void taskInitPrivileged(TaskInit hook) throws Exception {
    listener.on("remote task_init_privileged " + hook.task().localId(), hook);
  }

  @Override
  public void taskPostFork(TaskHook hook) throws Exception {
    listener.on("remote task_post_fork " + hook.task().localId(), hook);
  }

  @Override
  public void externPostFork(StepHook hook) throws Exception {
    listener.on("extern", hook);
  }

  @Override
  public void taskInit(TaskInit hook) throws Exception {
    listener.on("remote task_init " + hook.task().localId(), hook);
  }

  @Override
  public void taskExit(TaskExit hook) throws Exception {
    listener.on("remote task_exit " + hook.task().localId(), hook);
  }

  @Override
  public void exit(StepHook hook) throws Exception {
    listener.on("remote exit", hook);
  }

  @Override
  public void resume(Resume hook) throws Exception {
    listener.on("resume", hook);
  }

  @Override
  public void memoryKill(MemoryKill hook) throws Exception {
    listener.on("kill", hook);
  }

  @Override
  public void memoryWarning(MemoryWarning hook) throws Exception {
    listener.on("warning", hook);
  }

  @Override
  public void stall(Stall hook) throws Exception {
    listener.on("stall", hook);
  }

  @Override
  public void jobSummary(JobSummary hook) throws Exception {
    listener.on("summary", hook);
  }
}
