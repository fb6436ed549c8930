package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.stepfence.api.Bytes;
import org.stepfence.api.ClientInit;
import org.stepfence.api.Command;
import org.stepfence.api.Environment;
import org.stepfence.api.LocalUserInit;
import org.stepfence.api.Request;
import org.stepfence.api.StepId;
import org.stepfence.spi.Text;

/** A hook in srun, sbatch or salloc. */
final class ClientView extends HookView implements LocalUserInit {
  private final ClientInit.Context context;
  private final Answers answers;
  private final Optional<ClientDispatcher.Launching> launching;

  ClientView(
      Invocation invocation,
      Facts facts,
      ClientInit.Context context,
      Answers answers,
      Optional<ClientDispatcher.Launching> launching) {
    super(invocation, facts);
    this.context = context;
    this.answers = answers;
    this.launching = launching;
  }

  @Override
  public ClientInit.Context context() {
    return context;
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
  public Environment environment() {
    return new EditedEnvironment(this, Action.Scope.JOB, answers);
  }

  @Override
  public Environment jobControlEnvironment() {
    return new EditedEnvironment(this, Action.Scope.JOB_CONTROL, answers);
  }

  @Override
  public void tell(String message) {
    answers.shim.tell(Text.printableLines(message));
  }

  @Override
  public long jobId() {
    return launching.orElseThrow().jobId();
  }

  @Override
  public StepId stepId() {
    return launching.orElseThrow().stepId();
  }

  @Override
  public List<Bytes> argv() {
    return answers.shim.argv();
  }

  @Override
  public OptionalInt nodeCount() {
    return launching.orElseThrow().nodeCount();
  }

  @Override
  public OptionalInt totalTaskCount() {
    return launching.orElseThrow().totalTaskCount();
  }

  @Override
  public Command command() {
    return answers.shim.client().command();
  }

  @Override
  public List<Bytes> commandLine() {
    return answers.shim.client().commandLine();
  }

  @Override
  public Request request() {
    return new ClientRequest(answers.shim.client());
  }
}
