package org.stepfence.proctrack.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;
import java.util.Set;

/** Files and folders that only their owner, root, can use, whatever the umask. */
final class PrivateFiles {
  private static final FileAttribute<?> FILE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
  private static final FileAttribute<?> FOLDER =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  private PrivateFiles() {}

  /** Opens a file to write, creating it and its folders if need be. */
  static FileChannel open(Path file, StandardOpenOption more) throws IOException {
    Set<StandardOpenOption> options = Set.of(CREATE, WRITE, more);
    try {
      return FileChannel.open(file, options, FILE);
    } catch (NoSuchFileException e) {
      Files.createDirectories(Objects.requireNonNull(file.getParent()), FOLDER);
      return FileChannel.open(file, options, FILE);
    }
  }

  /** Creates an empty file, which needs no room, and says whether it is new. */
  static boolean touch(Path file) {
    if (file.toFile().exists()) {
      return false;
    }
    try {
      open(file, READ).close();
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  static void writeFully(FileChannel channel, String text) throws IOException {
    Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
  }
}
