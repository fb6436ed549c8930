package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.accounting.slurm.Accounting;
import org.stepfence.accounting.slurm.PendingJobs;
import org.stepfence.api.Size;

/** A queue of jobs named align_99, with two CPUs each unless told otherwise. */
final class FakePendingJobs implements PendingJobs {
  final List<Job> jobs = new ArrayList<>();
  final List<String> updates = new ArrayList<>();
  int restarts;
  int cpus = 2;
  final List<Long> askedForUnit = new ArrayList<>();
  Partition partition = new Partition(List.of("node1"), 0, 0);
  List<Node> nodes = List.of(new Node("batch", "node1", 8, 2400, 0, 0));
  Map<String, Size> memory = Map.of();

  void add(long id, long uid, long mebibytes, String comment) {
    add(id, "", uid, mebibytes, comment);
  }

  void addElements(long array, int first, int last) {
    for (int element = first; element <= last; element++) {
      add(array, "" + element, Fixture.ALICE, 1000, "");
    }
  }

  private void add(long id, String element, long uid, long mebibytes, String comment) {
    jobs.add(
        new Job(
            id,
            id,
            element,
            uid,
            uid,
            "align_99",
            "batch",
            "normal",
            "physics",
            mebibytes,
            new Accounting.Tres(mebibytes, cpus, 1),
            1,
            false,
            true,
            false,
            true,
            restarts,
            "Priority",
            comment));
  }

  @Override
  public List<Job> all() {
    return jobs;
  }

  @Override
  public List<Node> nodes() {
    return nodes;
  }

  @Override
  public Map<String, Partition> partitions(List<Node> working) {
    return Map.of("batch", partition);
  }

  @Override
  public Map<String, Size> memoryOfNodes() {
    return memory;
  }

  @Override
  public Optional<String> memoryIsPer(Job job) {
    if (job.requested().cpus() > 1) {
      throw new AssertionError("with two CPUs on one node, the request shows it");
    }
    askedForUnit.add(job.id());
    return Optional.of(MemoryRequest.NODE);
  }

  @Override
  public Update update(
      String ids, Job first, String comment, MemoryRequest memory, boolean asUser) {
    updates.add(ids + " " + memory + " " + comment);
    return new Update.Made();
  }
}
