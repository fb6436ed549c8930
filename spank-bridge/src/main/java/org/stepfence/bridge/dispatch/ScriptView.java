package org.stepfence.bridge.dispatch;

import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.Hook;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobRecord;
import org.stepfence.api.JobScript;

/** A hook in the prolog or epilog. slurmd's hooks see only its {@link Hook}. */
final class ScriptView extends HookView implements JobScript {
  ScriptView(Invocation invocation) {
    super(invocation);
  }

  @Override
  public long jobId() {
    return caller.facts.jobId();
  }

  @Override
  public Optional<Bytes> jobControlVariable(String name) {
    return Optional.ofNullable(caller.environment().get(Bytes.of("SPANK_" + name)));
  }

  @Override
  public JobRecord record() {
    return caller.record();
  }

  @Override
  public IdSet gpus() {
    return IdSet.parse(environment().get("SLURM_JOB_GPUS").map(Bytes::toString).orElse(""));
  }
}
