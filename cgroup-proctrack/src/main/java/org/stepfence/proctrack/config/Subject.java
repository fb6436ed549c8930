package org.stepfence.proctrack.config;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.stepfence.api.Size;
import org.stepfence.spi.Slurm;

/** The job that rules are matched against. Each fact is asked for only if a rule needs it. */
public interface Subject {
  String nodeName();

  long uid();

  /** The primary and supplementary gids. */
  List<Long> gids();

  Optional<String> userName();

  Set<String> groupNames();

  String partition();

  Optional<String> account();

  Optional<String> qos();

  Slurm.Cpus cpus();

  /** Whether Slurm allocated memory to the job. */
  boolean hasAllocatedMemory();

  /** The memory that the job asked for on this node. Throws {@link Refusal} if nobody can tell. */
  Optional<Size> requestedMemory();

  /** The same, for a launch that can do without it: it waits little and never throws. */
  default Optional<Size> requestedMemoryIfKnown() {
    return requestedMemory();
  }

  /** Whether the job's user has one of these names. Throws {@link Refusal} if nobody can tell. */
  default boolean isUser(Set<String> names) {
    return userName().isPresent() && names.contains(userName().get());
  }

  /** The same, for any of the job's groups. */
  default boolean isInGroup(Set<String> names) {
    return !Collections.disjoint(names, groupNames());
  }
}
