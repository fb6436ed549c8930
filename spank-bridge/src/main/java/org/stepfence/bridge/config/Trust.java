package org.stepfence.bridge.config;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Who may be able to change the config and the jars, which decide what root runs.
 *
 * @param owner the one user beside root
 */
public record Trust(int owner, boolean anyone) {
  /** Root alone, as on a node. */
  public static final Trust ROOT = new Trust(0, false);

  /** Anybody: for a draft that is only looked at. */
  public static final Trust ANYONE = new Trust(0, true);

  private static final int TYPE = 0170000;
  private static final int FOLDER = 0040000;
  private static final int LINK = 0120000;
  private static final int STICKY = 01000;
  private static final int GROUP_OR_OTHERS_WRITE = 022;
  private static final int MOST_LINKS = 40;

  /** Root and one more user. */
  public static Trust rootAnd(int uid) {
    return new Trust(uid, false);
  }

  /**
   * Why the file cannot be trusted, with the fix. Follows the path as the kernel does, since
   * whoever can replace a folder or link on the way can replace the file.
   *
   * @throws NoSuchFileException if the file does not exist
   */
  public Optional<String> objection(Path file) throws IOException {
    Optional<String> first = Optional.empty();
    Deque<Path> ahead = new ArrayDeque<>();
    Path at = Path.of("/");
    push(ahead, file.toAbsolutePath());
    int links = 0;
    while (!ahead.isEmpty()) {
      Path next = at.resolve(ahead.pop()).normalize();
      Map<String, Object> stat =
          Files.readAttributes(next, "unix:mode,uid", LinkOption.NOFOLLOW_LINKS);
      int mode = (Integer) Objects.requireNonNull(stat.get("mode"));
      if (first.isEmpty() && !anyone) {
        first = objection(next, mode, (Integer) Objects.requireNonNull(stat.get("uid")));
      }
      if ((mode & TYPE) != LINK) {
        at = next;
      } else if (++links > MOST_LINKS) {
        throw new FileSystemException(file.toString(), null, "too many levels of symbolic links");
      } else {
        push(ahead, Files.readSymbolicLink(next));
      }
    }
    return first;
  }

  private Optional<String> objection(Path path, int mode, int uid) {
    if (uid != 0 && uid != owner) {
      return Optional.of(
          "refused, since "
              + path
              + " belongs to uid "
              + Integer.toUnsignedString(uid)
              + ", who could change what root runs; give it to root (chown -h root)");
    }
    boolean exempt = (mode & TYPE) == LINK || ((mode & TYPE) == FOLDER && (mode & STICKY) != 0);
    if (!exempt && (mode & GROUP_OR_OTHERS_WRITE) != 0) {
      return Optional.of(
          "refused, since others than root can write to "
              + path
              + " (mode "
              + Integer.toOctalString(mode & ~TYPE)
              + "); take that right away (chmod go-w)");
    }
    return Optional.empty();
  }

  private static void push(Deque<Path> ahead, Path path) {
    for (int i = path.getNameCount() - 1; i >= 0; i--) {
      ahead.push(path.getName(i));
    }
    if (path.isAbsolute()) {
      ahead.push(Path.of("/"));
    }
  }
}
