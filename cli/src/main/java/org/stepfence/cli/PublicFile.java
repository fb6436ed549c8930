package org.stepfence.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.UUID;
import org.stepfence.spi.Text;

/** A file that others read at any moment. */
final class PublicFile {
  private PublicFile() {}

  /** A reader sees the old text or the new, and a failure leaves the old. */
  static void replace(Path file, List<String> lines) {
    Path folder = file.toAbsolutePath().getParent();
    // The rename would replace a device or a link, such as /dev/stdout, and not write through it.
    if (folder == null
        || (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
            && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))) {
      throw new CommandException(
          Exit.FAILED, "cannot write " + file + ": it is no regular file; name the file itself");
    }
    // The collector's folder may be another user's, so the file is made anew and no link is
    // followed.
    Path next = folder.resolve(".stepfence-" + UUID.randomUUID() + ".new");
    try {
      Files.writeString(next, Output.text(lines), StandardOpenOption.CREATE_NEW);
      Files.getFileAttributeView(next, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
          .setPermissions(PosixFilePermissions.fromString("rw-r--r--"));
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      next.toFile().delete();
      throw new CommandException(
          Exit.FAILED,
          "cannot write "
              + file
              + ": "
              + Text.reason(e)
              + "; see that "
              + folder
              + " exists and has room");
    }
  }
}
