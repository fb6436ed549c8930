package org.stepfence.proctrack.supervise;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.job.Step.FencedStep;
import org.stepfence.proctrack.kernel.Log;
import org.stepfence.proctrack.kernel.Threads;
import org.stepfence.proctrack.plan.Limit;
import org.stepfence.proctrack.plan.Plan;
import org.stepfence.proctrack.relay.JobSocket;
import org.stepfence.proctrack.relay.Message.Holding;
import org.stepfence.spi.HostList;

/**
 * {@code JobMemoryCapTotal}, on one of a job's nodes. While the node holds no more than its part,
 * it only answers. Above that it asks the others, unless one that is further above is asking
 * already, and kills if their sum has passed the cap.
 */
final class TotalCap {
  private static final Log LOG = new Log(TotalCap.class);
  private static final Duration TIME_TO_ANSWER = Duration.ofMillis(1500);
  private static final Duration ASKING_LASTS = Duration.ofSeconds(3);

  /** Longer than a restart of another node's service, which must cost no job. */
  private static final Duration SILENCE_BORNE = Duration.ofSeconds(20);

  private static final int MOST_NODES = 100_000;

  /** The job, or a component of it, on one node. */
  private record Place(String node, long job) {}

  private record Heard(Holding holding, Instant at) {}

  private final SupervisedJob job;
  private final Plan.Total total;
  private final Accounting controller;
  private final InstantSource clock;
  private final Killer killer;
  private final JobSocket socket;
  private final Map<Place, Heard> heard = new ConcurrentHashMap<>();
  private final Map<Place, Instant> foundIdle = new ConcurrentHashMap<>();
  private volatile Instant furtherOneAsked = Instant.EPOCH;
  private volatile @Nullable List<Place> others;
  private @Nullable Thread asking;
  private Instant silentSince = Instant.MAX;
  private boolean isClosed;

  TotalCap(
      SupervisedJob job,
      FencedStep first,
      Accounting controller,
      InstantSource clock,
      Killer killer) {
    this.job = job;
    this.total = first.plan().total().orElseThrow();
    this.controller = controller;
    this.clock = clock;
    this.killer = killer;
    this.socket = new JobSocket(first.job(), first.key().uid(), this::receive);
    socket.listen();
  }

  private void receive(Holding other) {
    heard.put(new Place(other.node(), other.job()), new Heard(other, clock.instant()));
    if (other.asks()) {
      job.speaker()
          .ifPresent(
              speaker -> Threads.start("stepfence-total", () -> answer(speaker.step(), other)));
    }
  }

  private void answer(FencedStep step, Holding other) {
    Holding own = own(step, false);
    if (TotalPolicy.isFurther(other, own)) {
      furtherOneAsked = clock.instant();
    }
    socket.findsNobody(step.host().slurm(), other.node(), other.job(), own);
  }

  private Holding own(FencedStep step, boolean asks) {
    return new Holding(
        step.key().node(),
        step.key().jobId(),
        step.cgroups().memory().held(step.jobCgroup()),
        total.part().bytes(),
        asks);
  }

  /** Once a second. It may wait for answers. */
  void check() {
    FencedStep step = job.speaker().map(SupervisedJob.Speaker::step).orElse(null);
    if (step == null || !listen()) {
      return;
    }
    Instant start = clock.instant();
    if (step.cgroups().memory().current(step.jobCgroup()).orElse(Size.ZERO).compareTo(total.part())
            <= 0
        || own(step, true).excess() <= 0
        || start.isBefore(furtherOneAsked.plus(ASKING_LASTS))) {
      silentSince = Instant.MAX;
      return;
    }
    // A node that hangs holds up only that thread.
    if (asking == null || !asking.isAlive()) {
      asking = Threads.start("stepfence-total", () -> ask(step));
    }
    boolean allAnswered =
        Threads.until(TIME_TO_ANSWER, () -> others != null && silentAfter(start).isEmpty());
    silentSince = allAnswered ? Instant.MAX : Supervisor.earlier(silentSince, start);
    boolean fallsBack = !allAnswered && start.isAfter(silentSince.plus(SILENCE_BORNE));
    // An answer that came too late for the last check serves this one.
    Instant since = allAnswered ? start : start.minus(ASKING_LASTS);
    List<Holding> answers =
        heard.values().stream()
            .filter(one -> !one.at().isBefore(since))
            .map(Heard::holding)
            .toList();
    Holding own = own(step, false);
    TotalPolicy.passed(total.cap().size().bytes(), own, answers, fallsBack)
        .ifPresent(sum -> kill(step, sum, own));
  }

  private synchronized boolean listen() {
    if (!isClosed) {
      socket.listen();
    }
    return !isClosed;
  }

  private List<Place> silentAfter(Instant start) {
    return Objects.requireNonNullElse(others, List.<Place>of()).stream()
        .filter(place -> foundIdle.getOrDefault(place, Instant.EPOCH).isBefore(start))
        .filter(place -> !heard.containsKey(place) || heard.get(place).at().isBefore(start))
        .toList();
  }

  private void ask(FencedStep step) {
    try {
      List<Place> places = others == null ? findOthers(step) : others;
      others = places;
      Holding own = own(step, true);
      for (Place place : places) {
        if (socket.findsNobody(step.host().slurm(), place.node(), place.job(), own)) {
          foundIdle.put(place, clock.instant());
        }
      }
    } catch (IOException | Refusal e) {
      LOG.debug("cannot learn the nodes of job {}", step.key().jobId(), e);
    }
  }

  // From the controller, since a user could leave nodes out of the job's variables.
  private List<Place> findOthers(FencedStep step) throws IOException {
    List<Place> places = new ArrayList<>();
    for (Accounting.Queued part :
        controller.queued(JobId.of(step.host().slurm().briefRecord().leader()))) {
      if (part.id() == step.key().jobId() || part.shown().contains("+")) {
        new HostList(part.nodes())
            .names(MOST_NODES)
            .forEach(node -> places.add(new Place(node, part.id())));
      }
    }
    if (!places.remove(new Place(step.key().node(), step.key().jobId()))) {
      throw new IOException("the controller does not show it on this node");
    }
    return places;
  }

  private void kill(FencedStep step, long sum, Holding own) {
    Limit cap = total.cap();
    boolean isPassed = sum > cap.size().bytes();
    Limit hit =
        isPassed
            ? new Limit(
                cap.size(),
                cap.kind(),
                "the job held "
                    + new Size(sum)
                    + " on its nodes together, and this one was furthest above its part of "
                    + cap.origin())
            : new Limit(
                total.part(),
                cap.kind(),
                "since another node of the job does not answer, this node's part of "
                    + cap.origin());
    MemoryUse use = step.cgroups().memory().use(step.jobCgroup()).orElse(MemoryUse.NONE);
    SharedLimit.Member.of(step.job())
        .flatMap(member -> killer.largest(member, use))
        .ifPresent(
            victim -> {
              if (killer.kill(
                  step.job(),
                  victim,
                  hit,
                  isPassed ? sum : own.bytes(),
                  use.recorded(0, false),
                  null)) {
                Threads.until(ASKING_LASTS, () -> !step.cgroups().proc().holdsMemory(victim.pid()));
              }
            });
  }

  synchronized void close() {
    isClosed = true;
    socket.close();
  }
}
