package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.job.Store;
import org.stepfence.proctrack.kernel.Proc;

/** A controller with one job of one task, which notes the changes to it. */
public final class FakeRequeuer implements Requeuer {
  public final List<String> changes = new CopyOnWriteArrayList<>();
  public final List<Duration> starts = new CopyOnWriteArrayList<>();
  private final Map<String, ClusterLimits.Partition> partitions = new HashMap<>();
  public final Map<String, String> otherFields = new HashMap<>();
  public List<String> jobsPartitions = new ArrayList<>(List.of("batch"));
  public volatile String state = "RUNNING";
  public volatile boolean isDown;
  public volatile boolean holdsUpUser;
  public boolean hasForgotten;
  public boolean hasOtherNodes = true;
  public boolean isCancelledMeanwhile;
  public boolean mayRequeue = true;
  public boolean failsOneLookAfterRequeue;
  public boolean failsToCancel;
  public boolean showsRequest = true;
  public boolean exceedsSharedLimit;
  public long restarts;
  public int looks;
  public long minMemory = 100;
  public long mostMibInTrial = Long.MAX_VALUE;
  public long mostMibInUpdate = Long.MAX_VALUE;

  /** A job_submit plugin lowers larger sizes to this. */
  public long clampsTo = Long.MAX_VALUE;

  private long asked;
  private long cpus = 1;
  private long maxPerCpu = Long.MAX_VALUE;

  public Retries retries(Store store, Proc proc, FakeOutputs outputs, InstantSource clock) {
    return new Retries(store, proc, this, outputs, clock);
  }

  public void addPartition(String name, long nodesMib, String whose, boolean perCpu, long mib) {
    addPartition(name, nodesMib, new ClusterLimits.MaxMem(whose, perCpu, mib));
  }

  public void addPartitionWithQos(String name, String qos) {
    partitions.put(name, new ClusterLimits.Partition(name, qos, Optional.empty(), List.of()));
  }

  public void addPartition(String name, long nodesMib) {
    addPartition(name, nodesMib, null);
  }

  private void addPartition(String name, long nodesMib, ClusterLimits.MaxMem max) {
    partitions.put(
        name,
        new ClusterLimits.Partition(
            name, "", Optional.ofNullable(max), List.of(new ClusterLimits.Nodes(nodesMib, 8))));
    if (max != null && max.perCpu()) {
      maxPerCpu = max.mebibytes();
    }
  }

  public void ask(long mebibytes) {
    asked = mebibytes;
    cpus = (mebibytes - 1) / maxPerCpu + 1;
    minMemory = (mebibytes - 1) / cpus + 1;
  }

  @Override
  public Optional<JobView> look(OwnedJob job) throws IOException {
    looks++;
    if (isDown || (failsOneLookAfterRequeue && !changes.isEmpty())) {
      failsOneLookAfterRequeue = false;
      throw new IOException("timed out");
    }
    Map<String, String> fields = new HashMap<>(otherFields);
    fields.put("JobArrayID", Long.toString(job.id()));
    fields.put("State", state);
    fields.put("Requeue", mayRequeue ? "1" : "0");
    fields.put("RestartCnt", Long.toString(restarts));
    fields.put("MinMemory", minMemory + "M");
    fields.put("NumCPUs", Long.toString(cpus));
    fields.put("cpus-per-task", Long.toString(cpus));
    fields.put(
        "Partition",
        state.equals("PENDING") ? String.join(",", jobsPartitions) : jobsPartitions.get(0));
    return hasForgotten ? Optional.empty() : Optional.of(new JobView(job, fields));
  }

  @Override
  public OptionalLong askedPerCpu(JobView job) {
    return showsRequest ? OptionalLong.of(asked) : OptionalLong.empty();
  }

  @Override
  public boolean mayHaveOtherPartitions(JobView job) {
    return jobsPartitions.size() > 1;
  }

  @Override
  public ClusterLimits limits(Duration age) {
    return new ClusterLimits(Duration.ofMinutes(2), partitions);
  }

  @Override
  public Optional<String> rejection(JobView job, long cpus, MemoryRequest memory) {
    return memory.bytes() >> 20 > mostMibInTrial ? Optional.of("too much") : Optional.empty();
  }

  @Override
  public boolean exceedsSharedLimit(JobView job) {
    return exceedsSharedLimit;
  }

  @Override
  public void requeue(JobView job) {
    if (isCancelledMeanwhile) {
      state = "COMPLETING";
    } else {
      state = "PENDING";
      restarts++;
      changes.add("requeue");
    }
  }

  @Override
  public void startIn(JobView job, Duration time) {
    starts.add(time);
  }

  @Override
  public void setMemory(JobView job, MemoryRequest memory) throws IOException {
    long mebibytes = memory.bytes() >> 20;
    if (holdsUpUser) {
      throw new IOException("scontrol gave no answer");
    }
    if (mebibytes > mostMibInUpdate) {
      minMemory = mebibytes;
      throw new Rejected("too much");
    }
    ask(Math.min(mebibytes, clampsTo));
    changes.add(memory.toString());
  }

  @Override
  public boolean couldStart(JobView job) {
    return hasOtherNodes;
  }

  @Override
  public void setExcludedNodes(JobView job) {
    changes.add("--exclude=" + job.text("ExcNodes"));
  }

  @Override
  public void cancel(JobView job) throws IOException {
    if (failsToCancel) {
      throw new Rejected("denied");
    }
    state = "CANCELLED";
    changes.add("cancel");
  }
}
