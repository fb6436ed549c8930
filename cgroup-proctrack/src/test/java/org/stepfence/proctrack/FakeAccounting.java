package org.stepfence.proctrack;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.stepfence.accounting.JobId;
import org.stepfence.accounting.slurm.Accounting;

/** A controller and a slurmdbd that know the jobs which a test gives them. */
public final class FakeAccounting implements Accounting {
  public final List<Queued> queued = new CopyOnWriteArrayList<>();
  public final List<Accounted> accounted = new CopyOnWriteArrayList<>();
  public final List<String> writes = new CopyOnWriteArrayList<>();
  public volatile boolean down;
  public volatile boolean refusesNextWrite;

  private void answer() throws IOException {
    if (down) {
      throw new IOException("Slurm is down");
    }
  }

  @Override
  public List<Queued> queued(JobId job) throws IOException {
    answer();
    return queued.stream().filter(one -> job.covers(one.id(), one.shown())).toList();
  }

  @Override
  public List<Accounted> accounted(JobId job) throws IOException {
    answer();
    return accounted.stream().filter(one -> job.covers(one.id(), one.shown())).toList();
  }

  @Override
  public List<Accounted> runs(JobId job, boolean withSteps) throws IOException {
    return accounted(job);
  }

  @Override
  public void accountedSince(
      Instant since, OptionalLong uid, boolean withSteps, Consumer<Accounted> receiver)
      throws IOException {
    answer();
    accounted.stream().filter(one -> uid.orElse(one.uid()) == one.uid()).forEach(receiver);
  }

  @Override
  public boolean commentInController(String shown, String text) {
    return writes.add("controller " + shown + " " + text);
  }

  @Override
  public void commentInDatabase(String shown, String text) throws IOException {
    if (refusesNextWrite) {
      refusesNextWrite = false;
      throw new IOException("Nothing modified");
    }
    writes.add("database " + shown + " " + text);
  }
}
