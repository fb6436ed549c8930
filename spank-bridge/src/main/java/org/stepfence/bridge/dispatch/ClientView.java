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
import org.stepfence.bridge.dispatch.ClientDispatcher.Launching;
import org.stepfence.spi.Text;

/** A hook in srun, sbatch or salloc. */
final class ClientView extends HookView implements LocalUserInit {
  private final ClientInit.Context context;
  private final Optional<Launching> launching;

  ClientView(Invocation invocation, ClientInit.Context context, Optional<Launching> launching) {
    super(invocation);
    this.context = context;
    this.launching = launching;
  }

  @Override
  public ClientInit.Context context() {
    return context;
  }

  @Override
  public Environment jobControlEnvironment() {
    return new EditedEnvironment(this, Action.Scope.JOB_CONTROL);
  }

  @Override
  public void tell(String message) {
    caller.shim.tell(Text.printableLines(message));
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
    return caller.shim.argv();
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
    return caller.shim.client().command();
  }

  @Override
  public List<Bytes> commandLine() {
    return caller.shim.client().commandLine();
  }

  @Override
  public Request request() {
    return new ClientRequest(caller.shim.client());
  }
}
