package org.stepfence.proctrack;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.stepfence.proctrack.report.MemoryRequest;
import org.stepfence.proctrack.slurm.Requeuer;

/** A controller that notes the changes to one job. */
final class FakeRequeuer implements Requeuer {
  final List<String> changes = new CopyOnWriteArrayList<>();
  boolean isRunning = true;
  boolean isCancelledMeanwhile;
  boolean mayRequeue = true;
  boolean failsOneLookAfterRequeue;
  boolean failsToCancel;
  long restarts;
  final CompletableFuture<Void> asked = new CompletableFuture<>();
  CompletableFuture<Void> answers = CompletableFuture.completedFuture(null);
  long mostMibInTrial = Long.MAX_VALUE;
  long mostMibInUpdate = Long.MAX_VALUE;

  @Override
  public Submission submission(OwnedJob job) throws IOException {
    asked.complete(null);
    answers.join();
    if (failsOneLookAfterRequeue && !changes.isEmpty()) {
      failsOneLookAfterRequeue = false;
      throw new IOException("timed out");
    }
    return new Submission(isRunning, mayRequeue, restarts, "batch", 1, List.of());
  }

  @Override
  public Optional<String> rejection(OwnedJob job, Submission submission, MemoryRequest memory) {
    return memory.bytes() >> 20 > mostMibInTrial ? Optional.of("too much") : Optional.empty();
  }

  @Override
  public void requeue(OwnedJob job) {
    if (!isCancelledMeanwhile) {
      restarts++;
      changes.add("requeue as " + job.uid());
    }
  }

  @Override
  public void setMemory(OwnedJob job, MemoryRequest memory) throws IOException {
    if (memory.bytes() >> 20 > mostMibInUpdate) {
      throw new IOException("too much");
    }
    changes.add(memory.toString());
  }

  @Override
  public void cancel(OwnedJob job) throws IOException {
    if (failsToCancel) {
      throw new IOException("timed out");
    }
    changes.add("cancel");
  }

  @Override
  public Optional<String> partitionsLimit(
      OwnedJob job, Submission submission, MemoryRequest memory) {
    return Optional.empty();
  }
}
