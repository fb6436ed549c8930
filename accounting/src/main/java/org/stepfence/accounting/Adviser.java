package org.stepfence.accounting;

import static org.stepfence.accounting.MemoryAdvice.ENOUGH;
import static org.stepfence.accounting.MemoryAdvice.MORE;
import static org.stepfence.accounting.MemoryAdvice.NO_FIGURE;
import static org.stepfence.accounting.MemoryAdvice.NO_HELP;
import static org.stepfence.accounting.MemoryAdvice.UNKNOWN;
import static org.stepfence.accounting.MemoryAdvice.noFigure;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.JobSummary.Scope;

/**
 * Decides what a job or a step should ask for next time.
 *
 * @param total that of all the nodes
 */
record Adviser(Scope scope, List<NodeUse> nodes, NodeUse total) {
  private static final long MIB = 1 << 20;
  private static final String RAN_OUT =
      NO_FIGURE + "memory ran out: the real need is higher than the peak and unknown. ";

  MemoryAdvice advice(JobSummary.Missing missing) {
    Outcome outcome = total.outcomeOrUnknown();
    if (total.hadKill()) {
      // A borrower has shown that it needs more than it held, and not only more than it asked for.
      return afterKill(outcome.borrowedBytes() > 0 ? cover(asked(), Adviser::had) : asked());
    }
    for (StepUse step : total.steps()) {
      if (step.demand().thrashing() != null) {
        return afterThrashing(step, step.demand().thrashing().limit());
      }
    }
    if (outcome.signalled()) {
      return afterSignal(outcome.signalLimit());
    }
    // Until all figures are in, the end of a job may be missing too.
    boolean isWhole = missing.count() == 0 && missing.doubt() == null;
    if (!outcome.finishedWell() && (isWhole || outcome.ofJob())) {
      return noFigure(outcome.doubt());
    }
    if (nodes.stream().anyMatch(node -> node.wantedBytes() == null)) {
      return noFigure("its memory was not measured on every node");
    }
    if (missing.count() > 0) {
      return MemoryAdvice.without(UNKNOWN, "no figure is safe without the missing nodes");
    }
    if (missing.doubt() != null) {
      return noFigure(missing.doubt());
    }

    if (scope != Scope.STEP && total.job() != null && total.job().nodes() == 0) {
      return noFigure("the number of its nodes is unknown");
    }
    if (nodes.stream().anyMatch(node -> wanted(node) >= Demand.UNBOUNDED)) {
      return noFigure("this node cannot measure a peak, and the samples may have missed a spike");
    }
    if (total.sizesItself() != null) {
      return noFigure(
          total.sizesItself()
              + " sizes its heap by the memory limit, and would have a smaller one under a smaller limit"
              + (total.sizesItself().equals("Java") ? "; give it -Xmx to get a figure" : ""));
    }

    JobInfo job = total.job();
    if (scope != Scope.STEP && job != null && job.request() != null && job.submitted() == null) {
      // Under --mem, steps that ran side by side would each take all of it, and wait for each
      // other.
      return scope == Scope.JOB && total.steps().stream().anyMatch(StepUse::isSrun)
          ? noFigure(
              "Slurm may have given it more CPUs than it asked for, to keep within MaxMemPerCPU")
          : forHealthy(new MemoryRequest(MemoryRequest.NODE, 0));
    }
    return forHealthy(asked());
  }

  /** Its bytes are 0 if it gave no option, or one that asks for a whole node. */
  private MemoryRequest asked() {
    if (scope == Scope.STEP && !total.steps().isEmpty() && total.steps().get(0).own() != null) {
      return total.steps().get(0).own();
    }
    JobInfo job = total.job();
    if (job == null || job.request() == null) {
      return new MemoryRequest(MemoryRequest.NODE, 0);
    }
    // An srun keeps the CPUs that its job has.
    return scope == Scope.STEP
        ? job.request()
        : Objects.requireNonNullElse(job.submitted(), job.request());
  }

  private MemoryAdvice forHealthy(MemoryRequest asked) {
    MemoryRequest enough = cover(asked, Adviser::wanted);
    boolean fits = nodes.stream().allMatch(node -> wanted(node) <= node.askedBytes());
    if (fits) {
      // Rounding up must pass neither what it asked for nor a cap.
      long before =
          asked.isPerNode()
              ? nodes.stream().mapToLong(Adviser::usable).max().orElseThrow()
              : asked.bytes();
      enough = new MemoryRequest(asked.per(), Math.min(enough.bytes(), before));
    }
    String text = "ask for " + enough + scope.where;
    for (NodeUse node : nodes) {
      LimitRecord limit = node.limit();
      long need = Objects.requireNonNull(node.needBytes());
      boolean readBack = node.outcomeOrUnknown().readBack();
      if (limit != null
          && (fits || !limit.followsRequest() || total.alertPercent() == null)
          && need <= limit.bytes()
          && (readBack || Demand.withHeadroom(need) > limit.bytes())) {
        String cause =
            (readBack ? "it read files again that did not fit in " : "it came close to ")
                + limit.name();
        return new MemoryAdvice(
            ENOUGH,
            enough,
            text
                + (limit.followsRequest()
                    ? ", or more: " + cause
                    : ": " + cause + ", which a larger request does not raise"));
      }
    }
    return new MemoryAdvice(ENOUGH, enough, text + reason());
  }

  private static long wanted(NodeUse node) {
    return Objects.requireNonNull(node.wantedBytes());
  }

  private static long had(NodeUse node) {
    return Math.max(node.askedBytes(), Objects.requireNonNullElse(node.needBytes(), 0L));
  }

  private static long usable(NodeUse node) {
    LimitRecord limit = node.limit();
    return limit == null || limit.followsRequest() || limit.bytes() < wanted(node)
        ? node.askedBytes()
        : Math.min(node.askedBytes(), (limit.bytes() + MIB - 1) / MIB * MIB);
  }

  // A figure far above the need would look like a mistake.
  private String reason() {
    NodeUse most = Collections.max(nodes, Comparator.comparingLong(Adviser::wanted));
    long need = Objects.requireNonNull(most.needBytes());
    long wanted = wanted(most);
    Double alert = most.alertPercent();
    if (alert != null
        && need < wanted * alert / 100
        && wanted * alert / 100 <= twiceWithHeadroom(need)) {
      return ", which keeps it below the "
          + Math.round(alert)
          + "% at which it is warned or signalled";
    }
    if (wanted <= twiceWithHeadroom(need)) {
      return "";
    }
    for (StepUse step : most.steps()) {
      Demand demand = step.demand();
      if (twiceWithHeadroom(demand.withRoom()) >= wanted) {
        return wanted < demand.withRoom() ? ", since it may use all that it had" : room(demand);
      }
    }
    return most.steps().stream().anyMatch(StepUse::isSrun)
        ? ", which covers what its steps need to start and run"
        : "";
  }

  private static long twiceWithHeadroom(long bytes) {
    return Demand.withHeadroom(Demand.withHeadroom(bytes));
  }

  /** The largest thing that the figure has beyond the need. */
  private static String room(Demand demand) {
    long heaps = demand.mostHeld() - demand.boundBytes();
    long spikes = demand.boundBytes() - demand.needBytes();
    long largest =
        Math.max(Math.max(heaps, spikes), Math.max(demand.mappedBytes(), demand.unsettledBytes()));
    if (largest == spikes) {
      return ", which covers any spike that file cache hid from the samples";
    }
    return ", which leaves room for "
        + (largest == heaps
            ? "the whole heap that it may use"
            : largest == demand.mappedBytes()
                ? "the files that it maps"
                : "data that it has yet to write, or memory that it frees and may use again");
  }

  /** The least value of the option that gives each node this much. */
  private MemoryRequest cover(MemoryRequest asked, ToLongFunction<NodeUse> bytes) {
    long mebibytes = 0;
    for (NodeUse node : nodes) {
      long units =
          asked.isPerNode() || asked.bytes() == 0
              ? 1
              : Math.max(1, node.askedBytes() / asked.bytes());
      long each = (Math.max(32 * MIB, bytes.applyAsLong(node)) + units * MIB - 1) / (units * MIB);
      long step = each >= 10 * 1024 ? 1024 : each >= 1024 ? 64 : each >= 128 || units == 1 ? 8 : 1;
      mebibytes = Math.max(mebibytes, (each + step - 1) / step * step);
    }
    return new MemoryRequest(asked.per(), mebibytes * MIB);
  }

  private MemoryAdvice afterKill(MemoryRequest asked) {
    Outcome outcome = total.outcomeOrUnknown();
    boolean gaveLoanBack = outcome.borrowedBytes() > 0 && outcome.gaveWay() > 0;
    for (LimitRecord limit : total.killLimits()) {
      if (!limit.followsRequest() && !gaveLoanBack) {
        return MemoryAdvice.without(
            NO_HELP, RAN_OUT + "It hit " + limit.name() + ". " + limit.advice());
      }
    }
    if (total.killLimits().isEmpty()) {
      return MemoryAdvice.without(UNKNOWN, RAN_OUT + "Which limit it hit is unknown.");
    }
    StepUse killed = total.steps().isEmpty() ? null : total.steps().get(0);
    boolean atStep = total.killLimits().stream().allMatch(LimitRecord::isOfStep);
    if (atStep && killed != null && killed.kills() > 0 && killed.own() != null) {
      return MemoryAdvice.without(MORE, RAN_OUT + forOwnOption(killed, killed.own()));
    }
    String than = asked.bytes() == 0 ? "" : " than " + asked.size();
    String how =
        scope == Scope.STEP
            ? " memory when you submit the job"
            : than + " with " + asked.option() + scope.where;
    return MemoryAdvice.without(MORE, RAN_OUT + "Ask for more" + how + ".");
  }

  private String forOwnOption(StepUse step, MemoryRequest own) {
    return "Ask for more than "
        + own.size()
        + " with "
        + own.option()
        + " on "
        + (scope == Scope.STEP ? "this srun" : "the srun of step " + step.step())
        + ", and give the job as much more.";
  }

  private MemoryAdvice afterThrashing(StepUse step, @Nullable LimitRecord limit) {
    String cause = NO_FIGURE + "it was thrashing and needs more memory than it had. ";
    if (limit == null) {
      return MemoryAdvice.without(
          NO_HELP,
          cause
              + "Its own limit was not the one that was short, so asking for more will not help.");
    }
    if (!limit.followsRequest()) {
      return MemoryAdvice.without(NO_HELP, cause + limit.advice());
    }
    if (limit.isOfStep() && step.own() != null) {
      return MemoryAdvice.without(MORE, cause + forOwnOption(step, step.own()));
    }
    return twice(
        limit.bytes(),
        "it was thrashing, and needs room for the files that it reads again and again");
  }

  private MemoryAdvice afterSignal(@Nullable LimitRecord limit) {
    String cause = "it got its --fence-signal and needs more memory than it had";

    if (limit != null && !limit.followsRequest()) {
      return MemoryAdvice.without(NO_HELP, NO_FIGURE + cause + ". " + limit.advice());
    }
    for (StepUse step : total.steps()) {
      if (limit != null && limit.isOfStep() && limit.equals(step.limit()) && step.own() != null) {
        return MemoryAdvice.without(
            MORE, NO_FIGURE + cause + ". " + forOwnOption(step, step.own()));
      }
    }
    return twice(limit == null ? 0 : limit.bytes(), cause);
  }

  // Nothing says how much it lacked.
  private MemoryAdvice twice(long limit, String cause) {

    MemoryRequest twice = cover(asked(), node -> 2 * Math.max(limit, had(node)));
    String where = scope == Scope.STEP ? " when you submit the job" : scope.where;
    return new MemoryAdvice(MORE, twice, "ask for " + twice + where + ", or more: " + cause);
  }
}
