package org.stepfence.proctrack;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.stepfence.api.JobEnd;
import org.stepfence.api.JobRecord;
import org.stepfence.api.Refusal;
import org.stepfence.api.Size;
import org.stepfence.proctrack.config.FakeRecord;
import org.stepfence.spi.Slurm;

/** The controller, slurmd and the name service, as one {@link FakeStep} reaches them. */
final class FakeSlurm implements Slurm {
  Running running;
  JobEnd jobEnd;
  final Map<String, String> variables = new HashMap<>();
  final Map<String, Long> users = new HashMap<>(Map.of("alice", 1500L, "bob", 1501L));
  final Map<String, Long> groups = new HashMap<>(users);

  /** Every call to the controller. */
  final List<String> calls = new CopyOnWriteArrayList<>();

  List<String> command = List.of("hog");
  boolean discardsStderr;
  int firstRank;
  Optional<Size> requestedMemory = Optional.empty();

  /** Off unless a test ends its steps, whose sockets would race the removal of its folder. */
  Consumer<String> beforeForward = node -> {};

  private final FakeStep step;

  FakeSlurm(FakeStep step) {
    this.step = step;
  }

  Set<String> namesOf(Map<String, Long> known, List<Long> ids) {
    return known.keySet().stream()
        .filter(name -> ids.contains(known.get(name)))
        .collect(Collectors.toSet());
  }

  private void call(String what) {
    calls.add(what);
    if (step.controllerDown) {
      throw new Refusal("the controller did not answer");
    }
  }

  @Override
  public Map<String, String> variables() {
    return variables;
  }

  @Override
  public List<String> commandStart() {
    return command;
  }

  @Override
  public boolean discardsStderr() {
    return discardsStderr;
  }

  @Override
  public BriefRecord briefRecord() {
    call("brief record");
    JobRecord grid = FakeRecord.GRID;
    return new BriefRecord(
        grid.partition(),
        grid.account(),
        grid.qos(),
        "" + step.jobId,
        step.jobId,
        Optional.of("node1"),
        step.mebibytesPerCpu,
        step.adminComment);
  }

  @Override
  public Cpus cpus() {
    JobRecord record = step.record();
    return new Cpus(record.cpusOnNode(), record.totalCpus());
  }

  @Override
  public Optional<Size> requestedMemory() {
    call("request");
    return requestedMemory;
  }

  @Override
  public Optional<Size> requestedMemory(Duration atMost) {
    call("request, once");
    return requestedMemory;
  }

  @Override
  public Optional<JobEnd> jobEnd(Duration atMost) {
    calls.add("job state");
    return Optional.ofNullable(jobEnd);
  }

  @Override
  public Optional<Running> running(Duration atMost) {
    return Optional.ofNullable(running);
  }

  @Override
  public boolean setAdminComment(String text, Duration atMost) {
    return calls.add("comment " + text);
  }

  @Override
  public OptionalLong uidOf(String name) {
    return users.containsKey(name) ? OptionalLong.of(users.get(name)) : OptionalLong.empty();
  }

  @Override
  public OptionalLong gidOf(String name) {
    return groups.containsKey(name) ? OptionalLong.of(groups.get(name)) : OptionalLong.empty();
  }

  @Override
  public OptionalInt knownFirstRank() {
    return OptionalInt.of(firstRank);
  }

  @Override
  public int firstRank() {
    call("first rank");
    return firstRank;
  }

  @Override
  public void killStep(long job, long id) {
    call("kill step " + job + "." + id);
    step.cancelled.add("step");
  }

  @Override
  public void endJobOutOfMemory(long job) {
    call("end job " + job);
    step.cancelled.add("job");
  }

  @Override
  public void notifyJob(long job, String text) {
    call("notify job " + job + ": " + text);
  }

  /** As slurmd does. */
  @Override
  public void forward(String node, Path socket, String text) {
    byte[] data = text.getBytes(UTF_8);
    beforeForward.accept(node);
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
      channel.write(
          ByteBuffer.allocate(8 + data.length).putInt(0).putInt(data.length).put(data).flip());
    } catch (IOException e) {
      throw new Refusal("cannot reach another step of the job: " + e);
    }
  }

  @Override
  public void print(String lines) {
    step.told.add(lines);
  }
}
