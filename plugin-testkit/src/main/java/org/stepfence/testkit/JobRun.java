package org.stepfence.testkit;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientInit;
import org.stepfence.api.Refusal;
import org.stepfence.api.StepId;
import org.stepfence.bridge.dispatch.Call;
import org.stepfence.bridge.dispatch.ClientDispatcher;
import org.stepfence.bridge.dispatch.Facts;
import org.stepfence.bridge.dispatch.NodeDispatcher;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.dispatch.SpankHook;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.testkit.JobResult.Fate;

/** One job, from submission to epilog, in the order of Slurm and the shim. */
final class JobRun {
  private static final Declaration BUILT_IN = Declaration.of(FakeBuiltIn.class);

  final FakeJob job;
  final Facts facts;
  final Site site;

  final FakeShim client;
  private Map<String, Bytes> options = Map.of();
  private List<LaunchedTask> tasks = List.of();

  // What the job's hooks have said and asked for, from any thread.
  final List<String> told = new CopyOnWriteArrayList<>();
  final List<List<String>> helpers = new CopyOnWriteArrayList<>();
  volatile boolean stepCancelled;
  volatile boolean jobCancelled;
  volatile Fate fate = Fate.RAN;

  JobRun(FakeJob job, long id) {
    this.job = job;
    this.facts = new Facts(job.node.version, FakeSlurm.NODE, id, job.uid, job.gid);
    this.site = Site.of(host -> new FakeBuiltIn(host, job), BUILT_IN, job.node.plugins);
    this.client = new FakeShim(this, job.environment);
  }

  JobResult run() {
    var context = job.batch ? ClientInit.Context.ALLOCATOR : ClientInit.Context.LOCAL;
    var command = new ClientDispatcher(facts, context, site, client);
    if (inClient(() -> command.handle(SpankHook.CLIENT_INIT, call()))) {
      boolean submitted =
          parseOptions()
              && inClient(() -> command.handle(SpankHook.CLIENT_INIT_POST_OPT, call()))
              && (job.batch || inClient(() -> command.localUserInit(call(), launching())));
      if (job.batch || !submitted) {
        command.handle(SpankHook.CLIENT_EXIT, call());
      }
      if (submitted) {
        onNode(job.batch ? () -> {} : () -> command.handle(SpankHook.CLIENT_EXIT, call()));
      }
    }
    return new JobResult(
        facts.jobId(),
        fate,
        List.copyOf(told),
        tasks,
        stepCancelled,
        jobCancelled,
        List.copyOf(helpers));
  }

  private void onNode(Runnable afterStep) {
    if (passes(client, Fate.REFUSED, () -> script().handle(SpankHook.JOB_PROLOG, call()))) {
      Optional<StepRun> extern =
          job.extern ? Optional.of(new StepRun(this, StepId.Special.EXTERN)) : Optional.empty();
      extern.ifPresent(StepRun::launch);
      if (fate != Fate.NODE_FAULT) {
        StepRun step = new StepRun(this, job.batch ? StepId.Special.BATCH : new StepId.Numbered(0));
        tasks = step.launch();
        work();
        step.end();
      }
      extern.ifPresent(StepRun::end);
    }
    afterStep.run();
    Reply epilog = script().handle(SpankHook.JOB_EPILOG, call());
    passes(client, Fate.REFUSED, () -> epilog);
  }

  private void work() {
    for (LaunchedTask task : tasks) {
      try {
        job.work.run(task);
      } catch (Exception e) {
        throw new AssertionError("whileRunning failed for task " + task.task().globalId(), e);
      }
    }
  }

  private boolean parseOptions() {
    try {
      options = new FakeClient(job).options();
      return true;
    } catch (Refusal e) {
      return inClient(() -> Reply.jobFault(String.valueOf(e.getMessage())));
    }
  }

  private ClientDispatcher.Launching launching() {
    return new ClientDispatcher.Launching(
        facts.jobId(), new StepId.Numbered(0), OptionalInt.of(1), OptionalInt.of(job.taskCount));
  }

  private NodeDispatcher script() {
    Map<Bytes, Bytes> prefixed = job.scriptEnvironment(facts.jobId());
    client.controlVariables.forEach(
        (name, value) -> prefixed.put(Bytes.of("SPANK_" + name), value));
    return new NodeDispatcher(facts, site, new FakeShim(this, prefixed));
  }

  Call call() {
    return job.node.call(options);
  }

  private boolean inClient(Supplier<Reply> hook) {
    return passes(client, Fate.REJECTED, hook);
  }

  /** Calls a hook and carries out its actions; or else fails the job, and returns false. */
  boolean passes(FakeShim process, Fate failure, Supplier<Reply> hook) {
    List<String> unseenBefore = List.copyOf(job.node.unseen);
    Reply reply = hook.get();
    if (reply.verdict() == Reply.Verdict.OK) {
      process.carryOut(reply.actions());
      return true;
    }
    job.node.unseen.retainAll(unseenBefore); // The job's fate shows this failure.
    if (reply.verdict() == Reply.Verdict.NODE_FAULT && failure != Fate.REJECTED) {
      job.node.log.add(reply.message());
      fate = Fate.NODE_FAULT;
    } else {
      process.tell(reply.message());
      fate = failure;
    }
    return false;
  }
}
