package org.stepfence.bridge.dispatch;

import org.stepfence.api.Hook;
import org.stepfence.api.JobSummary;
import org.stepfence.api.LoadHook;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Plugin;
import org.stepfence.api.Stall;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.StepEvent;

/** Every hook of a plugin. docs/plugins.md lists them too. */
public enum SpankHook {
  LOAD("load", "load", OnFailure.FAIL),
  UNLOAD("unload", "unload", OnFailure.LOG),
  CLIENT_INIT("init", "clientInit", OnFailure.FAIL),
  CLIENT_INIT_POST_OPT("init_post_opt", "clientInitPostOpt", OnFailure.FAIL),
  LOCAL_USER_INIT("local_user_init", "localUserInit", OnFailure.FAIL),
  CLIENT_EXIT("exit", "clientExit", OnFailure.LOG),
  SLURMD_INIT("init", "slurmdInit", OnFailure.FAIL_FOR_NODE_FAULT),
  SLURMD_EXIT("slurmd_exit", "slurmdExit", OnFailure.LOG),
  JOB_PROLOG("job_prolog", "jobProlog", OnFailure.FAIL),
  JOB_EPILOG("job_epilog", "jobEpilog", OnFailure.FAIL_FOR_NODE_FAULT),
  INIT("init", "init", OnFailure.FAIL),
  INIT_POST_OPT("init_post_opt", "initPostOpt", OnFailure.FAIL),
  USER_INIT("user_init", "userInit", OnFailure.FAIL),
  TASKS_FORKED("task_post_fork", "tasksForked", OnFailure.FAIL),
  TASK_INIT_PRIVILEGED("task_init_privileged", "taskInitPrivileged", OnFailure.FAIL),
  TASK_POST_FORK("task_post_fork", "taskPostFork", OnFailure.FAIL),
  EXTERN_POST_FORK("task_post_fork", "externPostFork", OnFailure.FAIL_FOR_NODE_FAULT),
  TASK_INIT("task_init", "taskInit", OnFailure.FAIL),
  TASK_EXIT("task_exit", "taskExit", OnFailure.LOG),
  LAST_TASK_EXIT("task_exit", "lastTaskExit", OnFailure.LOG),
  EXIT("exit", "exit", OnFailure.LOG),
  RESUME("resume", "resume", OnFailure.LOG),
  MEMORY_KILL("memory_kill", "memoryKill", OnFailure.LOG),
  MEMORY_WARNING("memory_warning", "memoryWarning", OnFailure.LOG),
  STALL("stall", "stall", OnFailure.LOG),
  JOB_SUMMARY("job_summary", "jobSummary", OnFailure.LOG);

  /** Whether a plugin's failure ends the hook and goes to the shim, or is only logged. */
  enum OnFailure {
    FAIL,
    FAIL_FOR_NODE_FAULT,
    LOG
  }

  private final String spankName;
  final String method;
  final OnFailure onFailure;

  SpankHook(String spankName, String method, OnFailure onFailure) {
    this.spankName = spankName;
    this.method = method;
    this.onFailure = onFailure;
  }

  static SpankHook of(StepEvent event) {
    if (event instanceof StepEvent.Kill) {
      return MEMORY_KILL;
    }
    return event instanceof StepEvent.Warning
        ? MEMORY_WARNING
        : event instanceof StepEvent.Stalled ? STALL : JOB_SUMMARY;
  }

  /** Its name in the protocol and in the metrics, which is SPANK's where SPANK has the hook. */
  public String spankName() {
    return spankName;
  }

  /** The view must be of the type that the plugin's method takes. */
  void call(Plugin plugin, Hook view) throws Exception {
    switch (this) {
      case LOAD -> plugin.load((LoadHook) view);
      case UNLOAD -> plugin.unload((LoadHook) view);
      case CLIENT_INIT -> plugin.clientInit((ClientView) view);
      case CLIENT_INIT_POST_OPT -> plugin.clientInitPostOpt((ClientView) view);
      case LOCAL_USER_INIT -> plugin.localUserInit((ClientView) view);
      case CLIENT_EXIT -> plugin.clientExit((ClientView) view);
      case SLURMD_INIT -> plugin.slurmdInit(view);
      case SLURMD_EXIT -> plugin.slurmdExit(view);
      case JOB_PROLOG -> plugin.jobProlog((ScriptView) view);
      case JOB_EPILOG -> plugin.jobEpilog((ScriptView) view);
      case INIT -> plugin.init((StepView) view);
      case INIT_POST_OPT -> plugin.initPostOpt((StepView) view);
      case USER_INIT -> plugin.userInit((StepView) view);
      case TASKS_FORKED -> ((BuiltInPlugin) plugin).tasksForked((StepView) view);
      case TASK_INIT_PRIVILEGED -> plugin.taskInitPrivileged((TaskInitView) view);
      case TASK_POST_FORK -> plugin.taskPostFork((StepView.OfTask) view);
      case EXTERN_POST_FORK -> plugin.externPostFork((StepView) view);
      case TASK_INIT -> plugin.taskInit((TaskInitView) view);
      case TASK_EXIT -> plugin.taskExit((StepView.OfTaskExit) view);
      case LAST_TASK_EXIT -> plugin.lastTaskExit((StepView) view);
      case EXIT -> plugin.exit((StepView) view);
      case RESUME -> plugin.resume((StepView) view);
      case MEMORY_KILL -> plugin.memoryKill(((EventView) view).as(MemoryKill.class));
      case MEMORY_WARNING -> plugin.memoryWarning(((EventView) view).as(MemoryWarning.class));
      case STALL -> plugin.stall(((EventView) view).as(Stall.class));
      case JOB_SUMMARY -> plugin.jobSummary(((EventView) view).as(JobSummary.class));
    }
  }
}
