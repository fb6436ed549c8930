package org.stepfence.proctrack.leftovers;

import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.stepfence.proctrack.kernel.Kernel;

/**
 * A SysV segment of shared memory.
 *
 * @param creator unlike the owner, this cannot be changed
 * @param bytes what it has in RAM
 * @param used the last second in which it was made, attached or detached
 */
record Segment(int id, long owner, long creator, boolean attached, long bytes, long used) {
  static List<Segment> all(Kernel kernel) {
    List<String> lines = kernel.text(Path.of("/proc/sysvipc/shm")).lines().toList();
    return lines.stream().skip(1).map(line -> parse(words(lines.get(0)), words(line))).toList();
  }

  private static List<String> words(String line) {
    return List.of(line.strip().split(" +", -1));
  }

  private static Segment parse(List<String> header, List<String> row) {
    ToLongFunction<String> column = name -> Long.parseLong(row.get(header.indexOf(name)));
    return new Segment(
        (int) column.applyAsLong("shmid"),
        column.applyAsLong("uid"),
        column.applyAsLong("cuid"),
        column.applyAsLong("nattch") > 0,
        column.applyAsLong("rss"),
        Stream.of("atime", "dtime", "ctime").mapToLong(column).max().orElseThrow());
  }
}
