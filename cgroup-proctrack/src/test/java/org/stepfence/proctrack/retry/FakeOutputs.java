package org.stepfence.proctrack.retry;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** One job's output file, as far as it is written without a step, and the note beside it. */
public final class FakeOutputs implements JobOutputs {
  public final List<String> appended = new CopyOnWriteArrayList<>();
  public volatile String note;
  public boolean isKept;

  @Override
  public String locate(long slurmstepd) {
    return "/home/alice/out";
  }

  @Override
  public void append(Output output, String line) {
    appended.add(line);
  }

  @Override
  public void leaveNote(Output output, String text) {
    note = text;
  }

  @Override
  public Optional<Note> takeNote(Output output, String words) {
    Optional<Note> taken = Optional.ofNullable(note).map(text -> new Note(text, isKept));
    note = null;
    return taken;
  }
}
