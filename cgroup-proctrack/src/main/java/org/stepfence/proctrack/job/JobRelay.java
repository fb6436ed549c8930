package org.stepfence.proctrack.job;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Refusal;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.kernel.Daemons;
import org.stepfence.proctrack.kernel.Patience;
import org.stepfence.proctrack.state.Store;
import org.stepfence.proctrack.tree.StepKey;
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
  private static final int MOST_MESSAGES = 8;
  private static final Duration CALM = Duration.ofSeconds(30);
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

  private record Queued(JobRequest request, boolean forwarded) {}

  private final Step step;
  private final Store store;
  private final StepHost host;
  private final RunningStep running;
  private final Runnable endScript;
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final Set<JobRequest> endings = new HashSet<>();
  private ForwardSockets.@Nullable Socket socket;
  private int messages;
  private Instant lastMessage = Instant.EPOCH;
  private boolean working;
  private volatile boolean closed;

  /** {@code endScript} ends the batch step, if this is one and the controller cannot be reached. */
  public JobRelay(Step step, Store store, StepHost host, RunningStep running, Runnable endScript) {
    this.step = step;
    this.store = store;
    this.host = host;
    this.running = running;
    this.endScript = endScript;
  }

  /** Starts to take other nodes' requests, if they would be sent here. */
  public void listen(ForwardSockets sockets) {
    StepKey key = step.key();
    if ((isBatch() || (step.nodeId() == 0 && step.nodeCount() > 1))
        && host.slurm().actsForOtherSteps()) {
      socket = sockets.open(socketOf(key.node(), key.jobId(), key.stepId()), this::receive);
    }
  }

  /** Tells the user where they will look: on the step's stderr, or else in the job's output. */
  public void tell(String text) {
    // Hydra may pass its daemon's stderr on, and the text must not come twice.
    boolean direct =
        step.key().stepId() != StepId.Special.EXTERN && !step.shape().isLauncherDaemon();
    if (direct) {
      running.tell(text);
    } else {
      text.lines().forEach(host::log);
    }
    if (!direct || (!isBatch() && host.slurm().discardsStderr())) {
      submit(new JobRequest.Tell(text), false);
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
    Patience.until(atMost, this::isIdle);
  }

  /** At the step's end. */
  public void close(Duration atMost) {
    if (socket != null && hasEndings() && !isBatch()) {
      // The other nodes may ask for the same until Slurm's signal has reached them.
      int nodes = Math.min(step.nodeCount(), MOST_NODES_LINGERED_FOR);
      LockSupport.parkNanos(LINGER_PER_NODE.multipliedBy(nodes).toNanos());
    }
    if (socket != null) {
      socket.remove();
    }
    await(atMost);
    closed = true;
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

  private synchronized boolean hasEndings() {
    return !endings.isEmpty();
  }

  private boolean isBatch() {
    return step.key().stepId() == StepId.Special.BATCH;
  }

  // The uid is in the name so that a forged job id reaches none but the user's own jobs.
  private Path socketOf(String node, long job, StepId id) {
    return store.job(node, job).folder().resolve(step.key().uid() + "." + id + ".sock");
  }

  private void receive(String text) {
    JobRequest.decode(text).ifPresent(request -> submit(request, true));
  }

  private synchronized void submit(JobRequest request, boolean forwarded) {
    if (request instanceof JobRequest.Tell tell) {
      rationed(tell).ifPresent(kept -> queue.add(new Queued(kept, forwarded)));
    } else if (endings.add(request)) {
      queue.add(new Queued(request, forwarded));
    }
    if (!working && !queue.isEmpty()) {
      working = true;
      Daemons.start("stepfence-relay", this::work);
    }
  }

  // Only the batch step starts afresh after a calm, since it prints without the controller.
  private Optional<JobRequest> rationed(JobRequest.Tell tell) {
    Instant now = Instant.now();
    if (isBatch() && now.isAfter(lastMessage.plus(CALM))) {
      messages = 0;
    }
    lastMessage = now;
    if (++messages <= MOST_MESSAGES) {
      return Optional.of(tell);
    }
    return messages == MOST_MESSAGES + 1
        ? Optional.of(
            new JobRequest.Tell(
                "job "
                    + step.shape().jobName()
                    + ": further messages about memory are left out here; each node's records have every kill."))
        : Optional.empty();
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
        if (!forward(next)) {
          carryOut(next.request());
        }
      } catch (RuntimeException e) {
        host.log(String.valueOf(e.getMessage()));
      }
    }
  }

  private boolean forward(Queued queued) {
    if (isBatch() || !host.slurm().actsForOtherSteps()) {
      return false;
    }
    StepShape shape = step.shape();
    StepKey key = step.key();
    if (key.stepId() == StepId.Special.EXTERN) {
      Slurm.BriefRecord record = host.slurm().briefRecord();
      return send(record.batchHost(), record.leader(), StepId.Special.BATCH, queued);
    }
    return send(shape.launchingNode(), shape.leader(), StepId.Special.BATCH, queued)
        || (step.nodeId() > 0
            && !queued.forwarded()
            && send(Optional.of(shape.componentNodes()), key.jobId(), key.stepId(), queued));
  }

  private boolean send(Optional<String> nodes, long job, StepId to, Queued queued) {
    try {
      if (nodes.isPresent()) {
        host.slurm().forward(nodes.get(), socketOf("%n", job, to), queued.request().encode());
      }
      return nodes.isPresent();
    } catch (Refusal noSuchStepThere) {
      return false;
    }
  }

  private void carryOut(JobRequest request) {
    Slurm slurm = host.slurm();
    if (request instanceof JobRequest.KillStep kill) {
      persist(() -> slurm.killStep(kill.job(), kill.step()));
    } else if (request instanceof JobRequest.EndJob end) {
      if (!persist(() -> slurm.endJobOutOfMemory(end.job())) && isBatch() && !closed) {
        endScript.run();
      }
    } else if (isBatch()) {
      running.tell(((JobRequest.Tell) request).text());
    } else {
      // The controller's word on the leader, since root can write to any job's output.
      long job = step.shape().isInHetJob() ? slurm.briefRecord().leader() : step.key().jobId();
      String text = ((JobRequest.Tell) request).text();
      slurm.notifyJob(job, "stepfence: " + text.replace("\n", "\nstepfence: "));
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
