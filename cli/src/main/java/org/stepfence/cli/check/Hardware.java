package org.stepfence.cli.check;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;
import org.stepfence.proctrack.kernel.Kernel;

/** This machine's online cores, and the most threads that one of them has. */
record Hardware(int cores, int threadsPerCore) {
  private static final Path CPUS = Path.of("/sys/devices/system/cpu");

  /** Empty if the kernel does not show its topology. */
  static Optional<Hardware> read(Kernel kernel) {
    List<IdSet> cores =
        ids(kernel, "online").stream()
            .flatMap(online -> online.stream().boxed())
            .flatMap(cpu -> ids(kernel, "cpu" + cpu + "/topology/thread_siblings_list").stream())
            .distinct()
            .toList();
    return cores.stream()
        .map(IdSet::size)
        .max(Integer::compare)
        .map(threads -> new Hardware(cores.size(), threads));
  }

  private static Optional<IdSet> ids(Kernel kernel, String file) {
    return kernel
        .read(CPUS.resolve(file))
        .map(text -> IdSet.parse(text.strip()))
        .filter(ids -> !ids.isEmpty());
  }

  /** How many cores so many threads fill. */
  int coresOfFirst(int threads) {
    return (threads + threadsPerCore - 1) / threadsPerCore;
  }
}
