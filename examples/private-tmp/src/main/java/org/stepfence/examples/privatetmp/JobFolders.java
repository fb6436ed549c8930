package org.stepfence.examples.privatetmp;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.stepfence.api.Job;

/** One node's folders {@code JOB/UID}, in a parent that only root can enter. */
record JobFolders(Path parent, String node) {
  private static final String PREFIX = ".private-tmp-";
  private static final Set<PosixFilePermission> CLOSED =
      PosixFilePermissions.fromString("rwx------");

  static JobFolders in(Path place, String node) {
    return new JobFolders(place.resolve(PREFIX + node), node);
  }

  static List<JobFolders> allIn(Path place) throws IOException {
    return namesIn(place).stream()
        .filter(name -> name.startsWith(PREFIX))
        .map(name -> in(place, name.substring(PREFIX.length())))
        .toList();
  }

  /** The uid is in the path, since job ids come round again. */
  Path make(Job job) throws IOException {
    synchronized (JobFolders.class) {
      // Anyone can write to /tmp, and a user who takes the name first must stop no job.
      if (Files.exists(parent, NOFOLLOW_LINKS) && !isOurs()) {
        Files.move(parent, parent.resolveSibling("taken-" + UUID.randomUUID()));
      }
      Files.createDirectories(parent, PosixFilePermissions.asFileAttribute(CLOSED));
    }
    if (!isOurs()) {
      throw new IOException(parent + " is not root's alone; remove it");
    }
    Path folder = parent.resolve(job.id() + "/" + job.uid());
    Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(CLOSED));
    Files.setAttribute(folder, "unix:gid", (int) job.gid());
    Files.setAttribute(folder, "unix:uid", (int) job.uid());
    return folder;
  }

  List<Long> jobs() throws IOException {
    return isOurs() ? namesIn(parent).stream().map(Long::valueOf).toList() : List.of();
  }

  List<Path> of(List<Long> jobs) throws IOException {
    return isOurs() ? jobs.stream().map(job -> parent.resolve(job.toString())).toList() : List.of();
  }

  /** Unlike Files.walk, rm goes by open descriptors, so no link can lead it elsewhere. */
  static void remove(List<Path> folders) throws IOException, InterruptedException {
    ProcessBuilder rm = new ProcessBuilder("/bin/rm", "-rf", "--one-file-system", "--");
    folders.forEach(folder -> rm.command().add(folder.toString()));
    if (rm.redirectError(ProcessBuilder.Redirect.DISCARD).start().waitFor() != 0) {
      throw new IOException("cannot remove all of " + folders + "; look for a mount there");
    }
  }

  private boolean isOurs() throws IOException {
    if (!Files.isDirectory(parent, NOFOLLOW_LINKS)) {
      return false;
    }
    var stat = Files.readAttributes(parent, PosixFileAttributes.class, NOFOLLOW_LINKS);
    return stat.permissions().equals(CLOSED)
        && stat.owner().equals(Files.getOwner(Path.of("/proc/self")));
  }

  private static List<String> namesIn(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.map(entry -> entry.getFileName().toString()).toList();
    }
  }
}
