package org.stepfence.lab.site;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.stepfence.api.JobScript;
import org.stepfence.api.NodeFault;
import org.stepfence.api.Option;
import org.stepfence.api.Plugin;
import org.stepfence.api.Refusal;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepSetup;
import org.stepfence.api.TaskExit;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;
import org.stepfence.api.WithOptions;

/** Fails in the way and at the hook that the job asks for. */
@SpankPlugin(name = "trouble")
public final class Trouble implements Plugin {
  enum Kind {
    EXCEPTION,
    STACK_OVERFLOW,
    REFUSAL,
    NODE_FAULT,
    HANG
  }

  enum At {
    PROLOG,
    INIT_POST_OPT,
    USER_INIT,
    TASK_INIT_PRIVILEGED,
    TASK_POST_FORK,
    TASK_INIT,
    TASK_EXIT,
    EXIT,
    EPILOG
  }

  record Options(
      @Option(name = "trouble", help = "How to fail") Optional<Kind> kind,
      @Option(name = "trouble-at", help = "Where to fail") Optional<At> at) {}

  @Override
  public void jobProlog(JobScript hook) throws Exception {
    fail(At.PROLOG, hook);
  }

  @Override
  public void initPostOpt(StepSetup hook) throws Exception {
    fail(At.INIT_POST_OPT, hook);
  }

  @Override
  public void userInit(StepSetup hook) throws Exception {
    fail(At.USER_INIT, hook);
  }

  @Override
  public void taskInitPrivileged(TaskInit hook) throws Exception {
    fail(At.TASK_INIT_PRIVILEGED, hook);
  }

  @Override
  public void taskPostFork(TaskHook hook) throws Exception {
    fail(At.TASK_POST_FORK, hook);
  }

  @Override
  public void taskInit(TaskInit hook) throws Exception {
    fail(At.TASK_INIT, hook);
  }

  @Override
  public void taskExit(TaskExit hook) throws Exception {
    fail(At.TASK_EXIT, hook);
  }

  @Override
  public void exit(StepHook hook) throws Exception {
    fail(At.EXIT, hook);
  }

  @Override
  public void jobEpilog(JobScript hook) throws Exception {
    fail(At.EPILOG, hook);
  }

  private static void fail(At here, WithOptions hook) throws Exception {
    Options options = hook.options(Options.class);
    if (options.at().orElse(At.TASK_POST_FORK) != here || options.kind().isEmpty()) {
      return;
    }
    switch (options.kind().get()) {
      case EXCEPTION -> throw new IOException("broken at " + here);
      case STACK_OVERFLOW -> fail(here, hook);
      case REFUSAL -> throw new Refusal("not today");
      case NODE_FAULT -> throw new NodeFault("the fan has stopped");
      case HANG -> {
        Path flag = Files.writeString(Path.of("/lab/hanging"), "");
        while (Files.exists(flag)) {
          Thread.sleep(100);
        }
      }
    }
  }
}
