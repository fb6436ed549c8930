package org.stepfence.cli.slurm;

import java.util.Map;

/** A node's cores, on all sockets, and their threads, as Slurm infers them from its line. */
public record NodeShape(int cores, int threadsPerCore) {
  static NodeShape of(Map<String, String> line) {
    int boards = count(line, "boards", 1);
    int perSocket = count(line, "corespersocket", 1);
    int threads = count(line, "threadspercore", 1);
    int cpus = count(line, "cpus", count(line, "procs", 0));
    int inferred =
        cpus > 0 && cpus % (perSocket * threads) == 0 ? cpus / (perSocket * threads) : boards;
    int sockets =
        line.containsKey("socketsperboard")
            ? boards * count(line, "socketsperboard", 1)
            : count(line, "sockets", inferred);
    return new NodeShape(sockets * perSocket, threads);
  }

  private static int count(Map<String, String> line, String key, int byDefault) {
    String text = line.getOrDefault(key, "");
    return text.matches("0*[1-9][0-9]{0,3}") ? Integer.parseInt(text) : byDefault;
  }
}
