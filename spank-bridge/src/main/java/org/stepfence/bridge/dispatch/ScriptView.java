package org.stepfence.bridge.dispatch;

import java.util.Optional;
import org.stepfence.api.Bytes;
import org.stepfence.api.IdSet;
import org.stepfence.api.JobRecord;
import org.stepfence.api.JobScript;
import org.stepfence.api.Variables;

/** A hook in the prolog or epilog. slurmd's hooks see only its {@link Hook}. */
final class ScriptView extends HookView implements JobScript {
  private final Answers answers;

  ScriptView(Invocation invocation, Facts facts, Answers answers) {
    super(invocation, facts);
    this.answers = answers;
  }

  @Override
  public long jobId() {
    return facts.jobId();
  }

  @Override
  public long uid() {
    return facts.uid();
  }

  @Override
  public long gid() {
    return facts.gid();
  }

  @Override
  public String nodeName() {
    return facts.nodeName();
  }

  @Override
  public Optional<Bytes> jobControlVariable(String name) {
    return Optional.ofNullable(answers.environment().get(Bytes.of("SPANK_" + name)));
  }

  @Override
  public JobRecord record() {
    return answers.record();
  }

  @Override
  public Variables environment() {
    return new EditedEnvironment(this, Action.Scope.JOB, answers);
  }

  @Override
  public IdSet gpus() {
    return IdSet.parse(environment().get("SLURM_JOB_GPUS").map(Bytes::toString).orElse(""));
  }
}
