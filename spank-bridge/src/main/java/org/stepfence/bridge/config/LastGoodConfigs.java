package org.stepfence.bridge.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;

/**
 * The last version of each config file that was accepted, for the JVMs that start after it breaks.
 *
 * <p>A copy holds the file's path, plugstack.conf's rules and the file's text. Each ends in a NUL,
 * which none can contain. A copy that a power cut has left unfinished is thus known as such, and no
 * launch has to wait for the disk.
 */
public record LastGoodConfigs(Path folder) {
  /** Where a node keeps them. It outlives a reboot. */
  public static final Path FOLDER = Path.of("/var/lib/stepfence");

  private static final String END = "\0";

  /** Empty if there is no whole copy that only those who are trusted could have written. */
  public Optional<ConfigText> find(Path file, Trust trust) {
    Path copy = copyOf(file);
    try {
      if (trust.objection(copy).isPresent()) {
        return Optional.empty();
      }
      String[] parts = read(copy).split(END, -1);
      return parts.length == 4 && parts[0].equals(file.toString()) && parts[3].isEmpty()
          ? Optional.of(new ConfigText(file, parts[2], parts[1]))
          : Optional.empty();
    } catch (IOException none) {
      return Optional.empty();
    }
  }

  /** Writes nothing if this version is kept already, as it is for nearly every step's own JVM. */
  public void keep(ConfigText config) throws IOException {
    Path copy = copyOf(config.file());
    String contents = config.file() + END + config.rules() + END + config.text() + END;
    if (copy.toFile().canRead() && read(copy).equals(contents)) {
      return;
    }
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    // Only its owner can use such a file, and each JVM gets its own.
    Path next = Files.createTempFile(folder, "new-", "");
    try {
      Files.writeString(next, contents);
      Files.move(next, copy, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(next);
    }
  }

  private Path copyOf(Path file) {
    return folder.resolve("last-good-" + Integer.toHexString(file.toString().hashCode()));
  }

  // A plain stream, since a step's own JVM would first have to start NIO's channels.
  private static String read(Path copy) throws IOException {
    try (InputStream in = new FileInputStream(copy.toFile())) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
