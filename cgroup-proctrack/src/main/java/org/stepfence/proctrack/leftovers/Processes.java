package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;

/**
 * Who runs anything on this machine.
 *
 * @param nodes the names that its slurmds were given with {@code -N}
 * @param partial whether we are in a job's pid namespace, which hides the rest
 */
record Processes(Set<Long> uids, Set<String> nodes, boolean partial) {
  private static final Pattern UIDS = Pattern.compile("(?m)^Uid:((?:\\s[0-9]+)+)$");
  private static final Pattern NODE = Pattern.compile("\0-[A-Za-z]*?N\0?([^\0]+)");

  static Processes read(Proc proc) {
    Set<Long> uids = new HashSet<>();
    Set<String> nodes = new HashSet<>();
    for (Path folder : proc.kernel().children(Path.of("/proc"))) {
      String pid = String.valueOf(folder.getFileName());
      String status = pid.matches("[0-9]+") ? proc.kernel().text(folder.resolve("status")) : "";
      Matcher ids = UIDS.matcher(status);
      // A process whose first thread has ended shows as a zombie too.
      boolean dead =
          status.contains("\nState:\tZ") && Kernel.field(status, "Threads:").orElse(0) <= 1;
      if (dead || !ids.find()) {
        continue;
      }
      List<Long> its = Stream.of(ids.group(1).strip().split("\\s", -1)).map(Long::valueOf).toList();
      uids.addAll(its);
      if (its.get(0) == 0 && status.startsWith("Name:\tslurmd\n")) {
        NODE.matcher(String.join("\0", proc.command(Long.parseLong(pid))))
            .results()
            .forEach(name -> nodes.add(name.group(1)));
      }
    }
    return new Processes(uids, nodes, proc.name(1).orElse("").startsWith("slurmstepd"));
  }

  boolean mayInclude(long uid) {
    return partial || uids.contains(uid);
  }
}
