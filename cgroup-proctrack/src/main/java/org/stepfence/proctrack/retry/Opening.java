package org.stepfence.proctrack.retry;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.MemoryRequest;
import org.stepfence.proctrack.job.Job;
import org.stepfence.proctrack.job.StepOutline;
import org.stepfence.proctrack.kernel.Log;

/** Starts a later run's output with its story, and keeps that for the run after. */
record Opening(Retries retries, StepOutline step) {
  private static final Log LOG = new Log(Opening.class);
  private static final String GIVES =
      ", which --fence-retry-mem gives a job that ran out of memory";

  /** The story that this run has heard, also in a JVM that has taken the step over. */
  Optional<Story> story() {
    return step.job().text(Job.Mark.STORY).flatMap(text -> Story.decode(text.replace('\t', '\n')));
  }

  /** {@code now} is null for a job without a memory option. */
  void tell(
      JobOutputs.Output output,
      @Nullable MemoryRequest now,
      List<Long> sizes,
      Consumer<String> user) {
    Optional<JobOutputs.Note> note = retries.outputs.takeNote(output, Narrator.REQUEUED);
    Optional<Story> story = note.flatMap(found -> Story.decode(found.text()));
    if (story.isPresent()) {
      step.job().mark(Job.Mark.STORY, story.get().encode().replace('\n', '\t'));
      if (!note.orElseThrow().outputKept()) {
        user.accept(String.join("\n", story.get().lines()));
      }
      if (now != null) {
        long size = story.get().askedIfShown(Sizes.of(now));
        boolean isRetried = size == story.get().size() && !sizes.isEmpty();
        user.accept(
            runHas(story.get().run(), Sizes.like(now, size)) + (isRetried ? GIVES : "") + ".");
      }
    } else if (now != null && sizes.contains(Sizes.of(now))) {
      tellWithoutStory(output, now, sizes, user);
    }
  }

  // Only the controller can tell a batch step that has just started which run it is.
  private void tellWithoutStory(
      JobOutputs.Output output, MemoryRequest now, List<Long> sizes, Consumer<String> user) {
    try {
      long restarts = retries.slurm.look(output.job()).map(JobView::restarts).orElse(0L);
      if (restarts > 0) {
        Optional<Long> before =
            sizes.stream().filter(size -> size < Sizes.of(now)).max(Long::compare);
        String with = before.map(size -> "up to " + Sizes.like(now, size)).orElse("less");
        user.accept(runHas(restarts + 1, now) + GIVES + " with " + with + ".");
      }
    } catch (IOException e) {
      LOG.warn("cannot tell job {} which run it is: {}", step.shownJob(), e.getMessage());
    }
  }

  private String runHas(long run, MemoryRequest size) {
    return "job " + step.shownJob() + ": run " + run + " has " + size;
  }
}
