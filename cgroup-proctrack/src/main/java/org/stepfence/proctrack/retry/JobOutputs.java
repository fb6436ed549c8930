package org.stepfence.proctrack.retry;

import java.util.List;
import java.util.Optional;

/**
 * A batch job's output file, and a note beside it, when no step is there to write to them. A
 * failure only warns.
 */
interface JobOutputs {
  /** {@code uriPath} is the file's path as in a URI, which keeps any bytes; empty for no file. */
  record Output(Requeuer.OwnedJob job, List<Long> groups, String uriPath) {}

  /** {@code outputKept} says whether the output still has the words that were looked for. */
  record Note(String text, boolean outputKept) {}

  /** Where a batch step's messages go, as an {@link Output} has it. */
  String locate(long slurmstepd);

  void append(Output output, String line);

  void leaveNote(Output output, String text);

  /** Reads the note and removes it. */
  Optional<Note> takeNote(Output output, String words);
}
