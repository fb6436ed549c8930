package org.stepfence.proctrack.retry;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.spi.Text;

/**
 * What a job's next run is to hear of the earlier ones, since Slurm empties its output. It comes
 * back from a file of the user's, and decides nothing but that user's own next size.
 *
 * @param run the next run's number
 * @param size the MiB that it was given
 * @param minMemory what Slurm made of that
 */
record Story(long run, long size, long minMemory, List<String> lines) {
  private static final int MOST_LINES = 40;
  private static final int LONGEST_LINE = 300;
  private static final Pattern HEAD =
      Pattern.compile("run ([0-9]{1,9}) size ([0-9]{1,12}) shown ([0-9]{1,12})");

  Story {
    lines =
        lines.stream()
            .skip(Math.max(0, lines.size() - MOST_LINES))
            .map(Text::printable)
            .map(line -> line.substring(0, Math.min(line.length(), LONGEST_LINE)))
            .toList();
  }

  String encode() {
    return "run " + run + " size " + size + " shown " + minMemory + "\n" + String.join("\n", lines);
  }

  static Optional<Story> decode(String text) {
    Matcher head = HEAD.matcher(text.lines().findFirst().orElse(""));
    return head.matches()
        ? Optional.of(
            new Story(
                Long.parseLong(head.group(1)),
                Long.parseLong(head.group(2)),
                Long.parseLong(head.group(3)),
                text.lines().skip(1).toList()))
        : Optional.empty();
  }

  /** What the job asked for, if Slurm shows this. Its user may have changed the size since. */
  long askedIfShown(long shown) {
    return shown == minMemory && size > shown ? size : shown;
  }
}
