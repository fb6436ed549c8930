package org.stepfence.proctrack.retry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.stepfence.accounting.slurm.SlurmCommand;
import org.stepfence.proctrack.kernel.Log;

/** Through a shell with the job's user and groups, since the user controls these paths. */
final class UsersFiles implements JobOutputs {
  private static final Log LOG = new Log(UsersFiles.class);
  private static final Duration DEADLINE = Duration.ofSeconds(10);
  private static final Pattern ESCAPE = Pattern.compile("%([0-9A-Fa-f]{2})");

  /** The values come in the environment, which other users cannot read, and as octal escapes. */
  private static final String START =
      """
      out=$(printf %b "$OUTPUT")
      note=${out%/*}/.stepfence-retry.$JOB
      [ -f "$out" ] || exit 0
      """;

  private static final String APPEND =
      """
      printf '%b\\n' "$TEXT" | dd of="$out" oflag=append,nofollow,nonblock conv=nocreat,notrunc status=none
      """;

  // In a folder that others can write, one of them may have been there first.
  private static final String LEAVE =
      """
      umask 077
      rm -f "$note"
      printf '%b\\n' "$TEXT" | dd of="$note" conv=excl status=none
      """;

  private static final String TAKE =
      """
      [ -f "$note" ] && [ ! -L "$note" ] && [ -O "$note" ] || exit 0
      tail -c 65536 "$out" | grep -qF -e "$(printf %b "$TEXT")" && echo kept || echo emptied
      dd if="$note" iflag=nofollow,nonblock bs=32768 count=1 status=none
      rm -f "$note"
      """;

  @Override
  public String locate(long slurmstepd) {
    try {
      Path file = Files.readSymbolicLink(Path.of("/proc/" + slurmstepd + "/fd/2"));
      return file.isAbsolute() && !file.equals(Path.of("/dev/null"))
          ? file.toUri().getRawPath()
          : "";
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public void append(Output output, String line) {
    run(output, APPEND, line);
  }

  @Override
  public void leaveNote(Output output, String text) {
    run(output, LEAVE, text);
  }

  @Override
  public Optional<Note> takeNote(Output output, String words) {
    String[] answer = run(output, TAKE, words).split("\n", 2);
    return answer.length == 2
        ? Optional.of(new Note(answer[1], answer[0].equals("kept")))
        : Optional.empty();
  }

  private static String run(Output output, String script, String text) {
    if (output.uriPath().isEmpty()) {
      return "";
    }
    ProcessBuilder shell = SlurmCommand.of(List.of("/bin/sh", "-c", START + script));
    SlurmCommand.becomeUser(shell, output.job().uid(), output.job().gid(), output.groups());
    shell.environment().put("JOB", Long.toString(output.job().id()));
    shell.environment().put("TEXT", escaped(text));
    Matcher escapes = ESCAPE.matcher(output.uriPath());
    String path = escapes.replaceAll(hex -> "\\" + octal(Integer.parseInt(hex.group(1), 16)));
    shell.environment().put("OUTPUT", path);
    try {
      SlurmCommand.Result result = SlurmCommand.runInShell(DEADLINE, "sh", shell);
      if (result.exitCode() != 0) {
        throw SlurmCommand.failure("sh", result);
      }
      return result.output();
    } catch (IOException e) {
      LOG.warn(
          "cannot use the output of job {}, or the story beside it: {}",
          output.job().id(),
          e.getMessage());
      return "";
    }
  }

  // The JVM's locale may have no way to pass on anything but ASCII.
  private static String escaped(String text) {
    StringBuilder escaped = new StringBuilder();
    for (byte unit : text.getBytes(UTF_8)) {
      escaped.append(unit < ' ' || unit == '\\' ? octal(unit & 0xff) : Character.toString(unit));
    }
    return escaped.toString();
  }

  private static String octal(int unit) {
    return "\\0" + Integer.toOctalString(0x200 | unit).substring(1);
  }
}
