package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.Optional;
import org.stepfence.api.JobEnd;
import org.stepfence.api.JobSummary;
import org.stepfence.api.LimitKind;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.MemoryWarning;
import org.stepfence.api.Size;
import org.stepfence.api.Stall;
import org.stepfence.api.Task;
import org.stepfence.spi.KillNotice;
import org.stepfence.spi.StepEvent;

/** The hooks that the built-in plugin raises, and SPANK does not have. */
final class EventViews {
  private EventViews() {}

  static SpankHook hookOf(StepEvent event) {
    if (event instanceof StepEvent.Warning) {
      return SpankHook.MEMORY_WARNING;
    }
    return event instanceof StepEvent.Stalled ? SpankHook.STALL : SpankHook.JOB_SUMMARY;
  }

  static StepView of(HookView.Invocation invocation, StepHandle handle, StepEvent event) {
    if (event instanceof StepEvent.Warning warning) {
      return new OfWarning(invocation, handle, warning);
    }
    return event instanceof StepEvent.Stalled stall
        ? new OfStall(invocation, handle, stall)
        : new OfSummary(invocation, handle, (StepEvent.Summary) event);
  }

  /** The hook for memory kills. */
  static final class OfKill extends StepView implements MemoryKill {
    private final KillNotice kill;

    OfKill(Invocation invocation, StepHandle handle, KillNotice kill) {
      super(invocation, handle);
      this.kill = kill;
    }

    @Override
    public long count() {
      return kill.count();
    }

    @Override
    public Optional<Task> task() {
      return kill.task();
    }

    @Override
    public Optional<String> processName() {
      return kill.processName();
    }

    @Override
    public Optional<LimitKind> limitKind() {
      return kill.limitKind();
    }

    @Override
    public Optional<Size> limit() {
      return kill.limit();
    }
  }

  /** The hook for {@code WarnAt}. */
  static final class OfWarning extends StepView implements MemoryWarning {
    private final StepEvent.Warning event;

    OfWarning(Invocation invocation, StepHandle handle, StepEvent.Warning event) {
      super(invocation, handle);
      this.event = event;
    }

    @Override
    public Size held() {
      return event.held();
    }

    @Override
    public LimitKind limitKind() {
      return event.limitKind();
    }

    @Override
    public Size limit() {
      return event.limit();
    }
  }

  /** The hook for thrashing. */
  static final class OfStall extends StepView implements Stall {
    private final StepEvent.Stalled event;

    OfStall(Invocation invocation, StepHandle handle, StepEvent.Stalled event) {
      super(invocation, handle);
      this.event = event;
    }

    @Override
    public Duration duration() {
      return event.duration();
    }

    @Override
    public Optional<LimitKind> limitKind() {
      return event.limitKind();
    }

    @Override
    public Size limit() {
      return event.limit();
    }
  }

  /** The hook for a whole job. */
  static final class OfSummary extends StepView implements JobSummary {
    private final StepEvent.Summary event;

    OfSummary(Invocation invocation, StepHandle handle, StepEvent.Summary event) {
      super(invocation, handle);
      this.event = event;
    }

    @Override
    public Duration elapsed() {
      return event.elapsed();
    }

    @Override
    public int nodeCount() {
      return event.nodeCount();
    }

    @Override
    public int silentNodeCount() {
      return event.silentNodeCount();
    }

    @Override
    public Optional<Size> need() {
      return event.need();
    }

    @Override
    public Optional<Size> asked() {
      return event.asked();
    }

    @Override
    public long kills() {
      return event.kills();
    }

    @Override
    public Optional<String> advisedOption() {
      return event.advisedOption();
    }

    @Override
    public JobEnd end() {
      return event.end();
    }

    @Override
    public boolean finishedWell() {
      return event.finishedWell();
    }

    @Override
    public boolean wasSignalled() {
      return event.wasSignalled();
    }

    @Override
    public boolean readBack() {
      return event.readBack();
    }

    @Override
    public boolean reachedMaxProcesses() {
      return event.reachedMaxProcesses();
    }
  }
}
