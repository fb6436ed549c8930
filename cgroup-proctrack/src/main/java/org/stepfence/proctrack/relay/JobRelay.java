package org.stepfence.proctrack.relay;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Refusal;
import org.stepfence.api.RunningStep;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepKey;
import org.stepfence.proctrack.job.StepShape;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.relay.Message.Topic;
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
    RetryOutcome retry(String cause, Message.Rerun request);
  }

  private record Queued(Message.Request request, boolean forwarded) {}

  private final StepKey key;
  private final StepShape shape;
  private final Store store;
  private final StepHost host;
  private final RunningStep running;
  private final Runnable endScript;
  private final Map<Class<?>, Consumer<Message>> handlers = new ConcurrentHashMap<>();
  private volatile Retrier retry = (cause, request) -> RetryOutcome.NOT_ASKED;
  private final Map<Message.Reason, RetryOutcome> retried = new EnumMap<>(Message.Reason.class);
  private boolean endedScript;
  private volatile String latestKill = "";
  private volatile @Nullable String cause;
  private final Deque<Queued> queue = new ArrayDeque<>();
  private final Set<Message.Request> endings = new HashSet<>();
  private ForwardSockets.@Nullable Socket socket;
  private final Set<Message.Request> unmet = ConcurrentHashMap.newKeySet();
  private final Map<Topic, MessageLimit> limits = new EnumMap<>(Topic.class);
  private volatile boolean working;
  private volatile boolean closed;

  /** {@code endScript} ends the batch step, if this is one and the controller cannot be reached. */
  public JobRelay(
      StepKey key,
      StepShape shape,
      Store store,
      StepHost host,
      RunningStep running,
      Runnable endScript) {
    this.key = key;
    this.shape = shape;
    this.store = store;
    this.host = host;
    this.running = running;
    this.endScript = endScript;
  }

  /** For a batch step whose job can be requeued. */
  public void retryWith(Retrier retrier) {
    retry = retrier;
  }

  /** Starts to take other nodes' requests, if they would be sent here. */
  public void listen() {
    if (isBatch() || (shape.nodeId() == 0 && shape.nodeCount() > 1)) {
      open();
    }
  }

  /**
   * Takes messages of one type from now on. The handler runs on the thread that reads the sockets,
   * and must not wait.
   */
  public <M extends Message> void on(Class<M> type, Consumer<M> handler) {
    handlers.put(type, message -> handler.accept(type.cast(message)));
    open();
  }

  private void open() {
    if (socket == null) {
      socket =
          ForwardSockets.OF_THIS_JVM.open(
              socketOf(key.node(), key.jobId(), key.stepId()),
              text -> Message.decode(text).ifPresent(this::dispatch));
    }
  }

  private void dispatch(Message message) {
    if (message instanceof Message.Request request) {
      submit(request, true);
    } else {
      handlers.getOrDefault(message.getClass(), unwanted -> {}).accept(message);
    }
  }

  /** Sends a message to a step of this job on another node, and says whether that step listens. */
  public boolean send(String node, StepId to, Message message) {
    return send(Optional.of(node), key.jobId(), to, message);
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
    boolean direct = key.stepId() != StepId.Special.EXTERN && !shape.isLauncherDaemon();
    if (direct) {
      running.tell(text);
    } else {
      text.lines().forEach(host::log);
    }
    if (!direct || (!isBatch() && host.slurm().discardsStderr())) {
      submit(new Message.Tell(topic, text), false);
    }
  }

  /** Kills the step on its other nodes, if it has any. */
  public void killStep() {
    if (key.stepId() instanceof StepId.Numbered id
        && (shape.nodeCount() > 1 || shape.isHeterogeneous())) {
      submit(new Message.KillStep(key.jobId(), id.number()), false);
    }
  }

  /** Ends the job as out of memory. */
  public void endJob() {
    submit(new Message.EndJob(key.jobId()), false);
  }

  /** Has the job requeued with more memory. Kills on many nodes do that once. */
  public void retry(boolean mustEnd) {
    rerun(latestKill, new Message.Rerun(key.jobId(), mustEnd, Message.Reason.RAN_OUT, 1, ""));
  }

  /** Has a job that gave way requeued. The values are as in a {@link Message.Rerun}. */
  public void giveWay(boolean mustEnd, double growth, String avoid) {
    rerun(
        latestKill,
        new Message.Rerun(key.jobId(), mustEnd, Message.Reason.GAVE_WAY, growth, avoid));
  }

  /** {@code why} goes into the story of the job's next run. */
  public void rerun(String why, Message.Rerun request) {
    submit(new Message.Cause(why), false);
    submit(request, false);
  }

  /** Lets the batch step know that the job is signalled for its own limit. */
  public void neared(String why) {
    submit(new Message.Neared(why), false);
  }

  /** Sends a message to the job's batch step, and says whether there is one that listens. */
  public boolean sendToScript(Message message) {
    return send(shape.launchingNode(), shape.leader(), StepId.Special.BATCH, message);
  }

  /** Whether this is the batch step of a job that some step has asked to end. */
  public synchronized boolean endsScript() {
    return isBatch() && endings.stream().anyMatch(Message.EndJob.class::isInstance);
  }

  /** Waits for what is under way, lest the script end before Slurm knows why. */
  public void await(Duration atMost) {
    Threads.until(atMost, () -> !working);
  }

  /** At the step's end. */
  public void close(Duration atMost) {
    if (socket != null) {
      if (hasHadRequests() && !isBatch()) {
        // The other nodes may be about to ask for the same.
        int nodes = Math.min(shape.nodeCount(), MOST_NODES_LINGERED_FOR);
        LockSupport.parkNanos(LINGER_PER_NODE.multipliedBy(nodes).toNanos());
      }
      socket.remove();
    }
    await(atMost);
    closed = true;
    cancelWhatIsUnmet();
  }

  // A silent node or controller must not let a job outlive its site's OnOOM.
  private synchronized void cancelWhatIsUnmet() {
    for (Message.Request ending : isBatch() ? Set.<Message.Request>of() : unmet) {
      if (ending instanceof Message.EndJob
          || (ending instanceof Message.Rerun again && again.mustEnd())) {
        running.cancelJob();
      } else if (ending instanceof Message.KillStep) {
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

  private synchronized boolean hasHadRequests() {
    return !endings.isEmpty() || !limits.isEmpty();
  }

  private boolean isBatch() {
    return key.stepId() == StepId.Special.BATCH;
  }

  // The uid is in the name so that a forged job id reaches none but the user's own jobs.
  private Path socketOf(String node, long job, StepId id) {
    return store.job(node, job).file(key.uid() + "-" + id + ".sock");
  }

  private synchronized void submit(Message.Request request, boolean forwarded) {
    if (request instanceof Message.Tell tell) {
      limits
          .computeIfAbsent(tell.topic(), this::limitOn)
          .pass(tell.text(), Instant.now())
          .ifPresent(
              text -> queue.add(new Queued(new Message.Tell(tell.topic(), text), forwarded)));
    } else if (request instanceof Message.Cause first) {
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
      Threads.start("stepfence-relay", this::work);
    }
  }

  private MessageLimit limitOn(Topic topic) {
    return new MessageLimit(
        "job "
            + shape.jobName()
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
          unmet.remove(next.request());
        }
      } catch (RuntimeException e) {
        host.log(String.valueOf(e.getMessage()));
      }
    }
  }

  private boolean forward(Queued queued) {
    if (isBatch()) {
      return false;
    }
    Message message = queued.request();
    if (key.stepId() == StepId.Special.EXTERN) {
      Slurm.BriefRecord record = host.slurm().briefRecord();
      return send(record.batchHost(), record.leader(), StepId.Special.BATCH, message);
    }
    return send(shape.launchingNode(), shape.leader(), StepId.Special.BATCH, message)
        || (shape.nodeId() > 0
            && !queued.forwarded()
            && send(shape.firstNode(), key.jobId(), key.stepId(), message));
  }

  private boolean send(Optional<String> node, long job, StepId to, Message message) {
    try {
      if (node.isPresent()) {
        host.slurm().forward(node.get(), socketOf(node.get(), job, to), message.encode());
      }
      return node.isPresent();
    } catch (Refusal noSuchStepThere) {
      return false;
    }
  }

  private boolean carryOut(Message.Request request) {
    Slurm slurm = host.slurm();
    if (request instanceof Message.Cause) {
      return true;
    }
    if (request instanceof Message.Neared neared) {
      store.job(key.node(), key.jobId()).mark(Job.Mark.NEARED, neared.cause());
      return true;
    }
    if (request instanceof Message.KillStep kill) {
      return persist(() -> slurm.killStep(kill.job(), kill.step()));
    }
    if (request instanceof Message.Rerun again) {
      retry(again);
      return true;
    }
    if (request instanceof Message.EndJob end) {
      boolean ended = persist(() -> slurm.endJobOutOfMemory(end.job()));
      if (!ended && isBatch() && !closed) {
        endScript.run();
      }
      return ended;
    }
    String text = ((Message.Tell) request).text();
    if (isBatch()) {
      running.tell(text);
    } else {
      // The controller's word on the leader, since root can write to any job's output.
      long job = shape.isInHetJob() ? slurm.briefRecord().leader() : key.jobId();
      slurm.notifyJob(job, "stepfence: " + text.replace("\n", "\nstepfence: "));
    }
    return true;
  }

  // Only the one working thread comes here.
  private void retry(Message.Rerun request) {
    RetryOutcome outcome = retried.get(request.reason());
    if (outcome == null) {
      outcome = retry.retry(Objects.requireNonNullElse(cause, ""), request);
      if (outcome == RetryOutcome.DELAYED || outcome == RetryOutcome.RESIZING) {
        askAgain(request, outcome);
        return;
      }
      retried.put(request.reason(), outcome);
      if (outcome == RetryOutcome.NOT_ASKED && request.reason() == Message.Reason.RAN_OUT) {
        running.tell(
            "job "
                + shape.jobName()
                + ": no retry with --fence-retry-mem, since only sbatch can ask for one.");
      }
    }
    boolean isHopeless =
        outcome == RetryOutcome.EXHAUSTED && request.reason() == Message.Reason.RAN_OUT;
    if (isHopeless || (request.mustEnd() && outcome != RetryOutcome.REQUEUED)) {
      submit(new Message.EndJob(request.job()), false);
    }
  }

  private void askAgain(Message.Rerun request, RetryOutcome outcome) {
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
