package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.MemoryKill;
import org.stepfence.api.Size;
import org.stepfence.api.Task;
import org.stepfence.spi.KillNotice;

/** The hook for a memory kill. */
final class KillView extends StepView implements MemoryKill {
  private final KillNotice kill;

  KillView(StepState state, Member member, Call call, KillNotice kill) {
    super(state, member, call, List.of());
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
