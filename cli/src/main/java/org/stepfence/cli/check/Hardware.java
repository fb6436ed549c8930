package org.stepfence.cli.check;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.IdSet;

/** This machine's online cores, and the most threads that one of them has. */
record Hardware(int cores, int threadsPerCore) {
  /** Empty if the kernel does not show its topology. */
  static Optional<Hardware> of(List<IdSet> cores) {
    return cores.stream()
        .map(IdSet::size)
        .max(Integer::compare)
        .map(threads -> new Hardware(cores.size(), threads));
  }

  /** How many cores so many threads fill. */
  int coresOfFirst(int threads) {
    return (threads + threadsPerCore - 1) / threadsPerCore;
  }
}
