package org.stepfence.bridge.dispatch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.slf4j.event.Level;
import org.stepfence.api.Bytes;
import org.stepfence.api.HelperExit;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.spi.Slurm;

/** Answers from fields, and notes what it is asked and told. */
final class RecordingShim implements Shim {
  final List<String> events = new CopyOnWriteArrayList<>();
  final List<String> log = new CopyOnWriteArrayList<>();
  final List<Bytes> environment = new ArrayList<>();

  @Override
  public List<Bytes> environment() {
    events.add("asked for the environment");
    return environment;
  }

  @Override
  public List<Bytes> argv() {
    return List.of(Bytes.of("true"));
  }

  @Override
  public Optional<Bytes> controlVariable(Bytes name) {
    return Optional.empty();
  }

  @Override
  public Optional<String> userName() {
    events.add("asked for the user");
    return Optional.empty();
  }

  @Override
  public Set<String> groupNames() {
    return Set.of();
  }

  @Override
  public JobRecord record() {
    events.add("asked for the record");
    throw new Refusal("the controller is down");
  }

  @Override
  public void tell(String lines) {
    events.add("told " + lines);
  }

  @Override
  public void cancelStep() {
    events.add("cancelled the step");
  }

  @Override
  public void cancelJob() {
    events.add("cancelled the job");
  }

  @Override
  public void tasksFenced() {}

  @Override
  public HelperExit runHelper(Duration deadline, List<String> command) {
    throw new Refusal("no helper runs here");
  }

  @Override
  public void startHelper(List<String> command, Consumer<String> failed) {
    failed.accept("no helper runs here");
  }

  @Override
  public ClientProcess client() {
    throw new IllegalStateException("this is slurmstepd");
  }

  @Override
  public Slurm slurm() {
    throw new IllegalStateException("no Slurm runs here");
  }

  @Override
  public boolean debugs() {
    return false;
  }

  @Override
  public void log(Level level, String text) {
    log.add(text);
  }
}
