package org.stepfence.spi;

import java.util.Optional;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.api.Task;

/** The facts of {@link org.stepfence.api.MemoryKill}. */
public record KillNotice(
    long count,
    Optional<Task> task,
    Optional<String> processName,
    Optional<LimitKind> limitKind,
    Optional<Size> limit) {}
