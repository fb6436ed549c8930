package org.stepfence.lab.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientHook;
import org.stepfence.api.ClientInit;
import org.stepfence.api.ExitStatus;
import org.stepfence.api.Hook;
import org.stepfence.api.Job;
import org.stepfence.api.JobScript;
import org.stepfence.api.LocalUserInit;
import org.stepfence.api.Plugin;
import org.stepfence.api.Size;
import org.stepfence.api.SlurmVersion;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.Step;
import org.stepfence.api.StepFacts;
import org.stepfence.api.StepHook;
import org.stepfence.api.StepId;
import org.stepfence.api.StepInit;
import org.stepfence.api.StepSetup;
import org.stepfence.api.Task;
import org.stepfence.api.TaskExit;
import org.stepfence.api.TaskHook;
import org.stepfence.api.TaskInit;

/** Writes down every item in every hook, as recorder.c does. */
@SpankPlugin(name = "recorder")
public final class Recorder implements Plugin {
  @Override
  public void clientInit(ClientInit hook) throws IOException {
    client("init", hook, "");
  }

  @Override
  public void clientInitPostOpt(ClientHook hook) throws IOException {
    client("init_post_opt", hook, "");
  }

  @Override
  public void localUserInit(LocalUserInit hook) throws IOException {
    int nodes = hook.nodeCount().orElseThrow();
    int tasks = hook.totalTaskCount().orElseThrow();
    client(
        "local_user_init", hook, command(hook.jobId(), hook.stepId(), nodes, tasks, hook.argv()));
  }

  @Override
  public void clientExit(ClientHook hook) throws IOException {
    client("exit", hook, "");
  }

  @Override
  public void slurmdInit(Hook hook) throws IOException {
    write("slurmd init", hook, "");
  }

  @Override
  public void slurmdExit(Hook hook) throws IOException {
    write("slurmd slurmd_exit", hook, "");
  }

  @Override
  public void jobProlog(JobScript hook) throws IOException {
    write("job_script job_prolog", hook, user(hook.uid(), hook.gid()) + " job=" + hook.jobId());
  }

  @Override
  public void jobEpilog(JobScript hook) throws IOException {
    write("job_script job_epilog", hook, user(hook.uid(), hook.gid()) + " job=" + hook.jobId());
  }

  @Override
  public void init(StepInit hook) throws IOException {
    StringBuilder all = new StringBuilder(" env=");
    hook.environment()
        .all()
        .forEach((name, value) -> all.append(word(name) + "=" + word(value) + ","));
    step("init", hook, all.toString());
  }

  @Override
  public void initPostOpt(StepSetup hook) throws IOException {
    step("init_post_opt", hook, "");
  }

  @Override
  public void userInit(StepSetup hook) throws IOException {
    step("user_init", hook, "");
  }

  @Override
  public void taskInitPrivileged(TaskInit hook) throws IOException {
    task("task_init_privileged", hook, "");
  }

  @Override
  public void taskPostFork(TaskHook hook) throws IOException {
    task("task_post_fork", hook, "");
  }

  @Override
  public void externPostFork(StepHook hook) throws IOException {
    step("task_post_fork", hook, "");
  }

  @Override
  public void taskInit(TaskInit hook) throws IOException {
    task("task_init", hook, "");
  }

  @Override
  public void taskExit(TaskExit hook) throws IOException {
    int status =
        hook.status() instanceof ExitStatus.Signaled signaled
            ? signaled.signal() | (signaled.coreDumped() ? 0x80 : 0)
            : ((ExitStatus.Exited) hook.status()).code() << 8;
    Task byPid = hook.taskByPid(hook.task().pid()).orElseThrow();
    task(
        "task_exit",
        hook,
        " status=%d pid-to-global=%d pid-to-local=%d"
            .formatted(status, byPid.globalId(), byPid.localId()));
  }

  @Override
  public void exit(StepHook hook) throws IOException {
    step("exit", hook, "");
  }

  private static void client(String name, ClientInit hook, String more) throws IOException {
    String context = hook.context().name().toLowerCase(Locale.ROOT);
    write(context + " " + name, hook, user(hook.uid(), hook.gid()) + more);
  }

  private static void task(String name, TaskHook hook, String more) throws IOException {
    Task task = hook.task();
    int toGlobal = hook.taskByLocalId(task.localId()).orElseThrow().globalId();
    int toLocal = hook.taskByGlobalId(task.globalId()).orElseThrow().localId();
    step(
        name,
        hook,
        " task=%d rank=%d pid=%d to-global=%d to-local=%d%s"
            .formatted(task.localId(), task.globalId(), task.pid(), toGlobal, toLocal, more));
  }

  private static void step(String name, StepFacts hook, String more) throws IOException {
    Job job = hook.job();
    Step step = hook.step();
    StringBuilder items = new StringBuilder(user(job.uid(), job.gid()));
    items.append(
        command(job.id(), step.id(), step.nodeCount(), step.totalTaskCount(), step.argv()));
    items.append(" node=" + step.nodeId() + " local-tasks=" + step.localTaskCount());
    items.append(" cpus=" + step.cpuCount() + " cpus-per-task=" + step.cpusPerTask());
    items.append(" job-cores=" + job.cores().abstractCores());
    items.append(" step-cores=" + step.cores().abstractCores());
    items.append(" job-mem=" + job.memory().size().orElse(Size.ZERO).mebibytes());
    items.append(" step-mem=" + step.memory().size().orElse(Size.ZERO).mebibytes());
    items.append(" restarts=" + job.restartCount());
    job.arrayElement().ifPresent(e -> items.append(" array=" + e.arrayJobId() + "_" + e.taskId()));
    items.append(" gids=");
    job.supplementaryGids().forEach(gid -> items.append(gid + ","));
    write("remote " + name, hook, items + more);
  }

  private static String user(long uid, long gid) {
    return " uid=" + uid + " gid=" + gid;
  }

  private static String command(long job, StepId step, int nodes, int tasks, List<Bytes> argv) {
    String words = argv.stream().map(w -> word(w) + ",").collect(Collectors.joining());
    return " job=%d step=%s nodes=%d tasks=%d argv=%s".formatted(job, step, nodes, tasks, words);
  }

  private static String word(Bytes bytes) {
    StringBuilder word = new StringBuilder();
    for (byte b : bytes.toByteArray()) {
      word.append(b > ' ' && b <= '~' ? Character.toString(b) : "%%%02x".formatted(b));
    }
    return word.toString();
  }

  private static void write(String event, Hook hook, String items) throws IOException {
    SlurmVersion v = hook.slurmVersion();
    String line =
        "%s version=%s major=%d minor=%02d micro=%d%s\n"
            .formatted(event, v.text(), v.major(), v.minor(), v.micro(), items);
    try (OutputStream out = new FileOutputStream("/var/tmp/recorded-by-java", true)) {
      out.write(line.getBytes(UTF_8));
    }
  }
}
