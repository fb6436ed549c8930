package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.stepfence.api.Bytes;
import org.stepfence.api.HelperExit;
import org.stepfence.api.JobRecord;
import org.stepfence.bridge.log.LogSink;
import org.stepfence.spi.Slurm;

/**
 * What a dispatcher may ask of the process that called. Usable from any thread. A question that
 * gets no answer in time throws {@link Refusal}.
 */
public interface Shim extends LogSink {
  /** The {@code NAME=value} entries of the step's environment; elsewhere, of the process's own. */
  List<Bytes> environment();

  /** {@code S_JOB_ARGV}. */
  List<Bytes> argv();

  /** In a client, a variable of the job-control environment. */
  Optional<Bytes> controlVariable(Bytes name);

  /** The name of the job's user. */
  Optional<String> userName();

  /** The names of the job's groups. */
  Set<String> groupNames();

  /** The controller's record of the job. */
  JobRecord record();

  /** Prints lines that are printable already, each after the prefix. */
  void tell(String lines);

  /** As {@link RunningStep#cancelStep}. */
  void cancelStep();

  /** As {@link RunningStep#cancelJob}. */
  void cancelJob();

  /**
   * The built-in plugin has moved the tasks, and no site plugin has seen them. The shim gives them
   * their CPU bindings back, and notes where helpers belong.
   */
  void tasksFenced();

  /** As {@link RunningStep#runHelper}, for a command that has been checked. */
  HelperExit runHelper(Duration deadline, List<String> command);

  /** As {@link RunningStep#startHelper}; {@code failed} hears why it did not end well. */
  void startHelper(List<String> command, Consumer<String> failed);

  /** In a client, that command. */
  ClientProcess client();

  /** In a step, what the built-in plugin asks of Slurm. */
  Slurm slurm();
}
