package org.stepfence.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.stepfence.cli.Metrics.Family;
import org.stepfence.proctrack.query.Status;

/** The live tree's figures, by node, user and job. */
final class Gauges {
  private record Level(Family limit, Family used, Family unreclaimable, Family processes) {
    static Level of(Metrics all, String level, String whose) {
      return new Level(
          all.gauge(
              level + "_memory_limit_bytes", "Memory limit of " + whose + ", if there is one."),
          all.gauge(
              level + "_memory_used_bytes", "Memory in use by " + whose + ", with file cache."),
          all.gauge(
              level + "_memory_unreclaimable_bytes",
              "Memory of " + whose + " that the kernel cannot take back."),
          all.gauge(level + "_processes", "Processes of " + whose + "."));
    }

    void add(Map<String, String> labels, Status.@Nullable Figures fence) {
      if (fence == null) {
        return;
      }
      Optional.ofNullable(fence.limitBytes()).ifPresent(bytes -> limit.add(labels, bytes));
      used.add(labels, fence.usedBytes());
      unreclaimable.add(labels, fence.unreclaimableBytes());
      processes.add(labels, fence.processes());
    }
  }

  private Gauges() {}

  static void add(Metrics all, Status status) {
    Level nodes = Level.of(all, "node", "all jobs on a node");
    Level users = Level.of(all, "user", "a user's jobs on a node");
    Level jobs = Level.of(all, "job", "a job on a node");
    Family thrashing =
        all.gauge(
            "job_thrashing",
            "1 while a job does little but wait for memory at a limit of its own.");
    Family allocated =
        all.gauge(
            "job_memory_allocated_bytes", "Memory that Slurm allocated to a job that may borrow.");
    Family borrowed = all.gauge("job_memory_borrowed_bytes", "What such a job holds beyond that.");
    Family running = all.gauge("running_steps", "Fenced steps whose slurmstepd runs.");
    Family orphaned = all.gauge("orphaned_steps", "Fenced steps whose slurmstepd is gone.");
    Family leftOnNode =
        all.gauge("node_leftover_bytes", "Shared memory that ended jobs still hold on a node.");
    Family leftByUser =
        all.gauge(
            "user_leftover_bytes", "Shared memory that a user's ended jobs still hold on a node.");
    for (Status.Node node : status.nodes()) {
      Map<String, String> ofNode = Map.of("node", node.name());
      List<Status.Step> steps = new ArrayList<>();
      nodes.add(ofNode, node.fence());
      for (Status.User user : node.users()) {
        Map<String, String> labels = labels(node, user.uid(), user.name());
        users.add(labels, user.fence());
        for (Status.Job job : user.jobs()) {
          labels.put("job_id", Long.toString(job.id())); // Prometheus itself uses "job".
          jobs.add(labels, job.fence());
          steps.addAll(job.steps());
          Optional.ofNullable(job.allocatedBytes())
              .ifPresent(bytes -> allocated.add(labels, bytes));
          Optional.ofNullable(job.borrowedBytes()).ifPresent(bytes -> borrowed.add(labels, bytes));
          if (job.fence() != null) {
            thrashing.add(labels, job.steps().stream().anyMatch(Status.Step::thrashing) ? 1 : 0);
          }
        }
      }
      leftOnNode.add(ofNode, node.leftovers().stream().mapToLong(Status.Leftover::bytes).sum());
      node.leftovers()
          .forEach(left -> leftByUser.add(labels(node, left.uid(), left.name()), left.bytes()));
      running.add(ofNode, steps.stream().filter(step -> !step.orphaned()).count());
      orphaned.add(ofNode, steps.stream().filter(Status.Step::orphaned).count());
    }
  }

  private static Map<String, String> labels(Status.Node node, long uid, @Nullable String user) {
    String number = Long.toString(uid);
    return new TreeMap<>(
        Map.of(
            "node", node.name(), "uid", number, "user", Objects.requireNonNullElse(user, number)));
  }
}
