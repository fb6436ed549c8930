package org.stepfence.bridge.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.stepfence.api.Bytes;
import org.stepfence.api.Command;
import org.stepfence.bridge.dispatch.ClientProcess;

/**
 * The command that started this JVM, for the same user.
 *
 * @param name srun, sbatch, salloc or scrontab
 * @param process its folder in {@code /proc}
 */
record RemoteClient(Questions questions, String name, Path process) implements ClientProcess {
  @Override
  public Command command() {
    return Command.valueOf(name.toUpperCase(Locale.ROOT));
  }

  @Override
  public List<Bytes> commandLine() {
    String words = new String(read(process.resolve("cmdline")), ISO_8859_1);
    return Stream.of(words.substring(0, words.length() - 1).split("\0", -1))
        .map(word -> Bytes.of(word.getBytes(ISO_8859_1)))
        .toList();
  }

  @Override
  public Optional<Bytes> option(String option) {
    return questions.ask(Question.SLURM_OPTION, option).stream().findFirst();
  }

  @Override
  public Optional<Bytes> script() {
    if (command() != Command.SBATCH || option("wrap").isPresent()) {
      return Optional.empty();
    }
    String path =
        option("argv")
            .map(words -> scriptAmong(words.toString(), commandLine()))
            .orElse("/dev/stdin");
    try {
      // sbatch's descriptors are not this JVM's.
      String own =
          path.replace("/dev/stdin", "/dev/fd/0")
              .replaceFirst("^/(dev|proc/self)/fd/", process + "/fd/");
      Path script = process.resolve("cwd").resolve(own);
      return Files.isRegularFile(script) ? Optional.of(Bytes.of(read(script))) : Optional.empty();
    } catch (InvalidPathException notInThisLocale) {
      return Optional.empty();
    }
  }

  /**
   * Slurm prints the path at which it found the script and then its arguments, each after a space.
   * Since any may hold spaces, the command line says where the path ends.
   */
  static String scriptAmong(String printed, List<Bytes> commandLine) {
    String path = printed;
    for (int i = commandLine.size() - 1; i > 0; i--) {
      String word = commandLine.get(i).toString();
      if (path.equals(" " + word) || (!word.isEmpty() && path.endsWith("/" + word))) {
        break;
      }
      if (path.endsWith(" " + word)) {
        path = path.substring(0, path.length() - word.length() - 1);
      }
    }
    return path.substring(1);
  }

  private static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
