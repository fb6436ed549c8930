package org.stepfence.bridge.dispatch;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.slf4j.event.Level;
import org.stepfence.api.JobEnd;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.spi.Slurm;

/** Slurm through a shim of the protocol's first revision, as in a step that spans an upgrade. */
record FirstRevisionSlurm(long jobId, Answers answers) implements Slurm {
  @Override
  public boolean actsForOtherSteps() {
    return false;
  }

  @Override
  public Map<String, String> variables() {
    return Map.of();
  }

  @Override
  public List<String> commandStart() {
    return List.of();
  }

  @Override
  public boolean discardsStderr() {
    return false;
  }

  @Override
  public BriefRecord briefRecord() {
    JobRecord record = answers.record();
    return new BriefRecord(
        record.partition(),
        record.account(),
        record.qos(),
        Long.toString(jobId),
        jobId,
        Optional.empty());
  }

  @Override
  public Cpus cpus() {
    return new Cpus(answers.record().cpusOnNode(), answers.record().totalCpus());
  }

  @Override
  public Optional<Size> requestedMemory() {
    return Optional.empty();
  }

  @Override
  public Optional<Size> requestedMemory(Duration atMost) {
    return Optional.empty();
  }

  @Override
  public Optional<JobEnd> jobEnd(Duration atMost) {
    return Optional.empty();
  }

  @Override
  public OptionalLong uidOf(String name) {
    return OptionalLong.empty();
  }

  @Override
  public OptionalLong gidOf(String name) {
    return OptionalLong.empty();
  }

  @Override
  public OptionalInt knownFirstRank() {
    return OptionalInt.of(0);
  }

  @Override
  public int firstRank() {
    return 0;
  }

  @Override
  public void killStep(long job, long step) {
    answers.shim.cancelStep();
  }

  @Override
  public void endJobOutOfMemory(long job) {
    answers.shim.cancelJob();
  }

  @Override
  public void notifyJob(long job, String text) {
    answers.shim.log(Level.INFO, text);
  }

  @Override
  public void forward(String node, Path socket, String text) {
    throw new Refusal("this step's shim is older than the call");
  }

  @Override
  public void print(String lines) {
    answers.shim.tell(lines);
  }
}
