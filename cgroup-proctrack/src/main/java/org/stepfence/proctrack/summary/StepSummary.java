package org.stepfence.proctrack.summary;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.AdminComment;
import org.stepfence.accounting.JobDigest;
import org.stepfence.accounting.JobSummary;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.NodeUse;
import org.stepfence.accounting.StepRecord;
import org.stepfence.accounting.SummaryText;
import org.stepfence.api.Environment;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Size;
import org.stepfence.api.StepId;
import org.stepfence.proctrack.config.Setting;
import org.stepfence.proctrack.config.Setting.CommentFormat;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.JobState;
import org.stepfence.proctrack.job.Locks;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.relay.JobRelay;
import org.stepfence.proctrack.relay.Message;
import org.stepfence.spi.StepEvent;
import org.stepfence.spi.TaskExits;

/** All that one step does towards reports and its job's summary. */
public final class StepSummary {
  /** The nodes after the first that speak for themselves, if the first has not waited for them. */
  private static final int MOST_NODES_REPORTING = 8;

  private final JobRelay relay;
  private final StepOutline step;
  private final RunningStep running;
  private final JobTally tally;
  private final Messenger messenger;

  /** For {@code --fence-report} of one srun, whose first node speaks for all. */
  private final Map<String, NodeUse> otherNodes = new ConcurrentHashMap<>();

  private JobTally.@Nullable Gathered gathered;

  public StepSummary(StepOutline step, RunningStep running, JobRelay relay) {
    this.relay = relay;
    this.step = step;
    this.running = running;
    this.messenger = new Messenger(relay, step.host());
    this.tally = new JobTally(step, messenger);
  }

  /** Also starts to take other nodes' figures, if any would be sent here. */
  public void begin() {
    if (tally.gathers() && step.jobNodes() > 1) {
      relay.on(Message.Tally.class, tally::receive);
    }
    if (reportsForItself() && step.shape().nodeId() == 0 && step.shape().nodeCount() > 1) {
      relay.on(Message.StepFigures.class, sent -> otherNodes.put(sent.use().node(), sent.use()));
    }
    tally.begin();
    // Already now, since a cancelled job's extern step may end before this one.
    if (tally.gathers() && !step.is(StepId.Special.EXTERN)) {
      step.job().mark(Job.Mark.SUMMED_UP);
    }
  }

  /**
   * A script, or an srun that is the whole job, tells the steps that it starts where their figures
   * go.
   */
  public void export(Environment task) {
    if ((step.shape().isScript() || step.shape().isWholeJob()) && tally.gatherer().isPresent()) {
      task.set(Gatherer.VARIABLE, tally.gatherer().get().value(step.key().jobId()));
    }
  }

  /** Whether the end of a step that cannot be measured matters to anyone. */
  public boolean needsRecord() {
    return tally.gatherer().isPresent();
  }

  private boolean reportsForItself() {
    return step.plan().report()
        && step.key().stepId() instanceof StepId.Numbered
        && !step.shape().isWholeJob()
        && !(tally.gatherer().isPresent() && tally.gatherer().get().reports());
  }

  /**
   * Gives the record with how the step ended, and with its summary. Call it while output still
   * reaches the user. {@code exits} is null if no task's end was seen.
   */
  public StepRecord conclude(StepRecord running, @Nullable TaskExits exits) {
    StepRecord record = running.with(new StepEnd(step).of(running, exits, tally.gathers()));
    return record.with(null, finish(record).orElse(null));
  }

  private Optional<JobSummary> finish(StepRecord record) {
    if (step.is(StepId.Special.BATCH) && step.shape().restartCount() > 0) {
      // Only now is it known, and the extern step's record needs it too.
      try (Locks.Held held = step.job().lock()) {
        JobState.Run run = new JobState.Run(step.shownJob(), step.shape().restartCount(), true);
        step.job().save(step.jobState().describedAs(run));
      }
    }
    if (tally.gathers()) {
      return gatherJob(record);
    }
    boolean arrived = tally.end(record);
    if (reportsForItself() && record.isMeasured()) {
      if (step.shape().nodeId() == 0) {
        tell(SummaryText.ofStep(record, gatherStep(record)));
      } else if (!sendToFirstNode(record)) {
        tellBriefly(record);
      }
    } else if (!arrived
        && step.plan().report()
        && step.shape().isWholeJob()
        && record.isMeasured()) {
      tellBriefly(record);
    }
    return Optional.empty();
  }

  private boolean sendToFirstNode(StepRecord record) {
    Message figures = new Message.StepFigures(NodeUse.ofStep(record));
    Optional<String> first = step.shape().firstNode();
    return first.isPresent()
        && messenger.deliver(true, first.get(), step.key().stepId(), figures, () -> {});
  }

  private JobSummary gatherStep(StepRecord record) {
    int nodes = step.shape().nodeCount();
    if (nodes > 1) {
      messenger.await(true, () -> otherNodes.size() >= nodes - 1);
    }
    List<NodeUse> uses = new ArrayList<>(List.of(NodeUse.ofStep(record)));
    uses.addAll(otherNodes.values());
    Set<String> heard = uses.stream().map(NodeUse::node).collect(Collectors.toSet());
    int count = Math.max(0, nodes - uses.size());
    List<String> names =
        step.shape().stepNodes(count == 0 ? 0 : nodes).stream()
            .filter(node -> !heard.contains(node))
            .limit(count)
            .toList();
    JobSummary.Missing missing = new JobSummary.Missing(names, count, null);
    return JobSummary.of(JobSummary.Scope.STEP, record.seconds(), nodes, uses, missing);
  }

  private Optional<JobSummary> gatherJob(StepRecord record) {
    if (step.is(StepId.Special.EXTERN) && !step.job().mark(Job.Mark.SUMMED_UP)) {
      return Optional.empty();
    }
    gathered = tally.gather(record);
    JobSummary summary = gathered.summary();
    if (tally.gatherer().orElseThrow().reports() && summary.answered() > 0) {
      tell(
          step.shape().isScript()
              ? SummaryText.ofJob(step.shownJob(), summary, record)
              : SummaryText.ofStep(record, summary));
    }
    if (step.host().wantsSummary()) {
      step.host().announce(event(summary));
    }
    return summary.nodes() > 1 ? Optional.of(summary) : Optional.empty();
  }

  private static StepEvent event(JobSummary summary) {
    NodeUse total = summary.total();
    return new StepEvent.Summary(
        Duration.ofMillis((long) (1000 * summary.seconds())),
        summary.nodes(),
        summary.missingCount(),
        Optional.ofNullable(total.needBytes()).map(Size::new),
        Optional.of(total.askedBytes()).filter(bytes -> bytes > 0).map(Size::new),
        total.kills(),
        Optional.ofNullable(summary.advisedRequest()).map(MemoryRequest::toString),
        total.outcomeOrUnknown().jobEnd(),
        total.finishedWell(),
        total.outcomeOrUnknown().signalled(),
        total.outcomeOrUnknown().readBack(),
        total.outcomeOrUnknown().reachedMaxProcesses());
  }

  private void tellBriefly(StepRecord record) {
    if (step.shape().nodeId() < MOST_NODES_REPORTING) {
      running.tell(record.brief());
    }
  }

  private void tell(List<String> lines) {
    running.tell(String.join("\n", lines));
  }

  /**
   * Puts the summary into Slurm's record of the job, if the site wants that. Call it in the step's
   * last hook.
   */
  public void comment(Comments comments) {
    CommentFormat format = step.setting(Setting.ADMIN_COMMENT);
    if (gathered == null || format == CommentFormat.NO) {
      return;
    }
    String plain = JobDigest.of(gathered.summary()).encode();
    String text =
        format == CommentFormat.JOBSTATS
            ? AdminComment.asJobstats(gathered.summary(), gathered.uses())
            : plain;
    // The script may have run on another node than the first, and knows more than the extern step.
    boolean replaces = !step.is(StepId.Special.EXTERN);
    Long run = step.is(StepId.Special.BATCH) ? Long.valueOf(step.shape().restartCount()) : null;
    comments.write(
        new Comments.Comment(step.key().jobId(), text, plain, replaces, run), step.host());
  }
}
