package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Refusal;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Poll;
import org.stepfence.proctrack.state.StepKey;
import org.stepfence.proctrack.state.Store;
import org.stepfence.spi.Slurm;
import org.stepfence.spi.StepHost;

/**
 * Carries one step's requests to where they act on the whole job. They travel through slurmd to the
 * batch step, or failing that to the step's first node, which drops repeats and calls the
 * controller for all. So a kill on every node costs the controller as little as a kill on one.
 *
 * <p>Requests run in order, on a thread that exists only while there are some.
 */
public final class JobRelay {
  private static final int ATTEMPTS = 3;
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(3);
  private static final Duration LINGER_PER_NODE = Duration.ofMillis(2);
  private static final int MOST_NODES_LINGERED_FOR = 1000;

  /**
   * The step that this relay serves.
   *
   * @param nodeId this node's place among the step's {@code nodeCount}
   */
  public record Step(StepKey key, StepShape shape, int nodeId, int nodeCount) {}

  /** What the batch step has made of a request for a retry. */
  public enum RetryOutcome {
    REQUEUED,
    /** Slurm has not answered, and the job runs on. Ask again. */
    DELAYED,
    /** The job is requeued, but does not have its size yet. Ask again. */
    RESIZING,
    /** There is no larger size to be had, so the job ends. */
    EXHAUSTED,
    /** This job cannot be retried, and its user has been told why. */
    REFUSED,
    NOT_ASKED
  }

  /** The batch step's part in a retry. */
  public interface Retrier {
    /** {@code cause} is the line that told of the kill or stall, or empty. It may block. */
    RetryOutcome retry(String cause, boolean mustEnd);
  }

  private record Queued(JobRequest request, boolean forwarded) {}

  private final Step step;
  private final Store store;
  private final StepHost host;
  private final RunningStep running;
  private final Runnable endScript;
  private final Retrier retry;
  private @Nullable RetryOutcome retried;
  private boolean endedScript;
  private volatile String latestKill = "";
  private @Nullable String cause;
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final Set<JobRequest> endings = new HashSet<>();
  private ForwardSockets.@Nullable Socket socket;
  private final Set<JobRequest> unmet = new HashSet<>();
  private final Map<Topic, MessageLimit> limits = new EnumMap<>(Topic.class);
  private boolean working;
  private volatile boolean closed;

  /** {@code endScript} ends the batch step, if this is one and the controller cannot be reached. */
  public JobRelay(
      Step step,
      Store store,
      StepHost host,
      RunningStep running,
      Runnable endScript,
      Retrier retry) {
    this.retry = retry;
    this.step = step;
    this.store = store;
    this.host = host;
    this.running = running;
    this.endScript = endScript;
  }

  /**
   * Starts to take other nodes' requests, if they would be sent here.
   *
   * @param figures takes every other message, if this step gathers other nodes' figures
   */
  public void listen(ForwardSockets sockets, Optional<Consumer<String>> figures) {
    StepKey key = step.key();
    if (isBatch() || figures.isPresent() || (step.nodeId() == 0 && step.nodeCount() > 1)) {
      socket =
          sockets.open(
              socketOf(key.node(), key.jobId(), key.stepId()),
              text ->
                  JobRequest.decode(text)
                      .ifPresentOrElse(
                          request -> submit(request, true),
                          () -> figures.ifPresent(receiver -> receiver.accept(text))));
    }
  }

  /** Sends a message to a step of this job on another node, and says whether that step listens. */
  public boolean send(String node, StepId to, String text) {
    return send(Optional.of(node), step.key().jobId(), to, text);
  }

  /** Waits until all that has been sent here is taken. */
  public void takeWhatHasCome(Duration atMost) {
    if (socket != null) {
      socket.drain(atMost);
    }
  }

  /** Tells the user where they will look: on the step's stderr, or else in the job's output. */
  public void tell(Topic topic, String text) {
    if (topic == Topic.KILL) {
      latestKill = text.lines().findFirst().orElse("");
    }
    // Hydra may pass its daemon's stderr on, and the text must not come twice.
    boolean direct =
        step.key().stepId() != StepId.Special.EXTERN && !step.shape().isLauncherDaemon();
    if (direct) {
      running.tell(text);
    } else {
      text.lines().forEach(host::log);
    }
    if (!direct || (!isBatch() && host.slurm().discardsStderr())) {
      submit(new JobRequest.Tell(topic, text), false);
    }
  }

  /** Kills the step on its other nodes, if it has any. */
  public void killStep() {
    if (step.key().stepId() instanceof StepId.Numbered id
        && (step.nodeCount() > 1 || step.shape().isHeterogeneous())) {
      submit(new JobRequest.KillStep(step.key().jobId(), id.number()), false);
    }
  }

  /** Ends the job as out of memory. */
  public void endJob() {
    submit(new JobRequest.EndJob(step.key().jobId()), false);
  }

  /** Has the job requeued with more memory. Kills on many nodes do that once. */
  public void retry(boolean mustEnd) {
    submit(new JobRequest.Cause(latestKill), false);
    submit(new JobRequest.Retry(step.key().jobId(), mustEnd), false);
  }

  /** Sends a message to the job's batch step, and says whether there is one that listens. */
  public boolean sendToScript(String text) {
    return send(step.shape().launchingNode(), step.shape().leader(), StepId.Special.BATCH, text);
  }

  /** Whether this is the batch step of a job that some step has asked to end. */
  public synchronized boolean endsScript() {
    for (JobRequest ending : endings) {
      if (isBatch() && ending instanceof JobRequest.EndJob) {
        return true;
      }
    }
    return false;
  }

  /** Waits for what is under way, lest the script end before Slurm knows why. */
  public void await(Duration atMost) {
    Poll.until(atMost, this::isIdle);
  }

  /** At the step's end. */
  public void close(Duration atMost) {
    if (socket != null && hasHadRequests() && !isBatch()) {
      // The other nodes may be about to ask for the same.
      int nodes = Math.min(step.nodeCount(), MOST_NODES_LINGERED_FOR);
      LockSupport.parkNanos(LINGER_PER_NODE.multipliedBy(nodes).toNanos());
    }
    if (socket != null) {
      socket.remove();
    }
    await(atMost);
    closed = true;
    cancelWhatIsUnmet();
  }

  // A silent node or controller must not let a job outlive its site's OnOOM.
  private synchronized void cancelWhatIsUnmet() {
    for (JobRequest ending : isBatch() ? Set.<JobRequest>of() : unmet) {
      if (ending instanceof JobRequest.EndJob
          || (ending instanceof JobRequest.Retry again && again.mustEnd())) {
        running.cancelJob();
      } else if (ending instanceof JobRequest.KillStep) {
        running.cancelStep();
      }
    }
  }

  /** The shim has gone away, and another JVM may take the step over. */
  public void abandon() {
    closed = true;
    if (socket != null) {
      socket.close();
    }
  }

  private synchronized boolean isIdle() {
    return !working;
  }

  private synchronized boolean hasHadRequests() {
    return !endings.isEmpty() || !limits.isEmpty();
  }

  private boolean isBatch() {
    return step.key().stepId() == StepId.Special.BATCH;
  }

  // The uid is in the name so that a forged job id reaches none but the user's own jobs.
  private Path socketOf(String node, long job, StepId id) {
    return store.job(node, job).folder().resolve(step.key().uid() + "." + id + ".sock");
  }

  private synchronized void submit(JobRequest request, boolean forwarded) {
    if (request instanceof JobRequest.Tell tell) {
      limits
          .computeIfAbsent(tell.topic(), this::limitOn)
          .pass(tell.text(), Instant.now())
          .ifPresent(
              text -> queue.add(new Queued(new JobRequest.Tell(tell.topic(), text), forwarded)));
    } else if (request instanceof JobRequest.Cause first) {
      if (cause == null) {
        cause = first.text();
        queue.add(new Queued(request, forwarded));
      }
    } else if (endings.add(request)) {
      unmet.add(request);
      queue.add(new Queued(request, forwarded));
    }
    if (!working && !queue.isEmpty()) {
      working = true;
      Daemons.start("stepfence-relay", this::work);
    }
  }

  private MessageLimit limitOn(Topic topic) {
    return new MessageLimit(
        "job "
            + step.shape().jobName()
            + (topic == Topic.KILL
                ? ": further kills are left out here; each node's records have them all."
                : ": further warnings are left out here."));
  }

  private void work() {
    while (true) {
      Queued next;
      synchronized (this) {
        next = closed ? null : queue.poll();
        working = next != null;
      }
      if (next == null) {
        return;
      }
      try {
        if (forward(next) || carryOut(next.request())) {
          met(next.request());
        }
      } catch (RuntimeException e) {
        host.log(String.valueOf(e.getMessage()));
      }
    }
  }

  private synchronized void met(JobRequest request) {
    unmet.remove(request);
  }

  private boolean forward(Queued queued) {
    if (isBatch()) {
      return false;
    }
    StepShape shape = step.shape();
    String text = queued.request().encode();
    StepKey key = step.key();
    if (key.stepId() == StepId.Special.EXTERN) {
      Slurm.BriefRecord record = host.slurm().briefRecord();
      return send(record.batchHost(), record.leader(), StepId.Special.BATCH, text);
    }
    return send(shape.launchingNode(), shape.leader(), StepId.Special.BATCH, text)
        || (step.nodeId() > 0
            && !queued.forwarded()
            && send(shape.firstNode(), key.jobId(), key.stepId(), text));
  }

  private boolean send(Optional<String> node, long job, StepId to, String text) {
    try {
      if (node.isPresent()) {
        host.slurm().forward(node.get(), socketOf(node.get(), job, to), text);
      }
      return node.isPresent();
    } catch (Refusal noSuchStepThere) {
      return false;
    }
  }

  private boolean carryOut(JobRequest request) {
    Slurm slurm = host.slurm();
    if (request instanceof JobRequest.Cause) {
      return true;
    }
    if (request instanceof JobRequest.KillStep kill) {
      return persist(() -> slurm.killStep(kill.job(), kill.step()));
    }
    if (request instanceof JobRequest.Retry again) {
      retry(again);
      return true;
    }
    if (request instanceof JobRequest.EndJob end) {
      boolean ended = persist(() -> slurm.endJobOutOfMemory(end.job()));
      if (!ended && isBatch() && !closed) {
        endScript.run();
      }
      return ended;
    }
    String text = ((JobRequest.Tell) request).text();
    if (isBatch()) {
      running.tell(text);
    } else {
      // The controller's word on the leader, since root can write to any job's output.
      long job = step.shape().isInHetJob() ? slurm.briefRecord().leader() : step.key().jobId();
      slurm.notifyJob(job, "stepfence: " + text.replace("\n", "\nstepfence: "));
    }
    return true;
  }

  // Only the one working thread comes here.
  private void retry(JobRequest.Retry request) {
    if (retried == null) {
      RetryOutcome outcome = retry.retry(cause(), request.mustEnd());
      if (outcome == RetryOutcome.DELAYED || outcome == RetryOutcome.RESIZING) {
        askAgain(request, outcome);
        return;
      }
      retried = outcome;
      if (retried == RetryOutcome.NOT_ASKED) {
        running.tell(
            "job "
                + step.shape().jobName()
                + ": no retry with --fence-retry-mem, since only sbatch can ask for one.");
      }
    }
    if (retried == RetryOutcome.EXHAUSTED
        || (request.mustEnd() && retried != RetryOutcome.REQUEUED)) {
      submit(new JobRequest.EndJob(request.job()), false);
    }
  }

  private synchronized String cause() {
    return cause == null ? "" : cause;
  }

  private void askAgain(JobRequest.Retry request, RetryOutcome outcome) {
    // A silent controller must not let the job outlive its site's OnOOM.
    if (outcome == RetryOutcome.DELAYED && request.mustEnd() && !endedScript && !closed) {
      endedScript = true;
      endScript.run();
    }
    synchronized (this) {
      queue.add(new Queued(request, true));
    }
  }

  private boolean persist(Runnable call) {
    for (int attempt = 1; attempt <= ATTEMPTS && !closed; attempt++) {
      if (attempt > 1) {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(LONGEST_PAUSE.toNanos()));
      }
      try {
        call.run();
        return true;
      } catch (Refusal e) {
        host.log(String.valueOf(e.getMessage()));
      }
    }
    return false;
  }
}
