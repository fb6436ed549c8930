package org.stepfence.cli.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.stepfence.spi.Text;

/** Reads Slurm's files, and keeps what goes wrong, since none of it need end a command. */
final class TextFiles {
  private static final int LARGEST = 64 << 20;

  final List<String> problems = new ArrayList<>();
  private final Set<Path> open = new HashSet<>();

  /** Gives a file's text to the reader, which may come back here for the files that it includes. */
  void read(Path file, Consumer<String> reader) {
    try {
      Path real = file.toRealPath();
      if (!Files.isRegularFile(real) || Files.size(real) > LARGEST) {
        problems.add("cannot read " + file + ": it is no regular file of at most 64 MiB");
      } else if (open.contains(real)) {
        problems.add("cannot read " + file + ": it includes itself");
      } else {
        String text = new String(Files.readAllBytes(real), UTF_8);
        open.add(real);
        reader.accept(text);
        open.remove(real);
      }
    } catch (IOException e) {
      problems.add("cannot read " + file + ": " + Text.reason(e));
    }
  }
}
