package org.stepfence.proctrack.step;

import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.NodeFault;
import org.stepfence.proctrack.cgroup.Cgroups;
import org.stepfence.proctrack.cgroup.Controller;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.Proc;
import org.stepfence.proctrack.kernel.Ram;
import org.stepfence.proctrack.leftovers.Leftovers;
import org.stepfence.proctrack.leftovers.Remover;
import org.stepfence.proctrack.leftovers.SharedMemory;
import org.stepfence.proctrack.report.Records;
import org.stepfence.proctrack.state.Store;

/**
 * This machine's kernel, state and records. Cgroups are looked for on first use, as {@code
 * Enforce=no} needs none.
 */
public final class Machine {
  private final Kernel kernel;
  private final Ram ram;
  private final Store store;
  private final Records records;
  private final SharedMemory sharedMemory;
  private @Nullable Cgroups cgroups;
  private boolean lackedCgroups;

  /** With a folder of its own in place of /dev/shm. */
  public Machine(Kernel kernel, Path stateFolder, Path recordsFile) {
    this(kernel, stateFolder, recordsFile, SharedMemory.in(stateFolder.resolve("shm")));
  }

  public Machine(Kernel kernel, Path stateFolder, Path recordsFile, SharedMemory sharedMemory) {
    this.sharedMemory = sharedMemory;
    this.kernel = kernel;
    this.ram = new Ram(kernel);
    this.store = new Store(stateFolder);
    this.records = new Records(recordsFile, store.locks());
  }

  /** Make one for each JVM: its locks belong to the process. */
  public static Machine real() {
    return new Machine(
        Kernel.real(),
        Path.of("/run/stepfence"),
        Path.of("/var/log/stepfence/records.jsonl"),
        SharedMemory.real());
  }

  /** Throws {@link NodeFault} if none are mounted. */
  public synchronized Cgroups cgroups() {
    if (cgroups == null) {
      cgroups = Cgroups.detect(kernel);
    }
    return cgroups;
  }

  /** For {@code Enforce=no}. A machine that has none is not searched again for each step. */
  synchronized Optional<Cgroups> cgroupsIfAny() {
    try {
      return cgroups == null && lackedCgroups ? Optional.empty() : Optional.of(cgroups());
    } catch (NodeFault none) {
      lackedCgroups = true;
      return Optional.empty();
    }
  }

  /**
   * A service outlives an admin's mount or umount. The table of mounts is too long to read always.
   */
  public synchronized void noticeMounts(Set<Controller> wanted) {
    if (cgroups != null && !cgroups.isMountedStill(wanted)) {
      cgroups = null;
    }
  }

  public Proc proc() {
    return new Proc(kernel);
  }

  public Ram ram() {
    return ram;
  }

  public Tracker tracker() {
    return new Tracker(cgroups());
  }

  public Leftovers leftovers() {
    return new Leftovers(store, kernel, this::cgroups, sharedMemory);
  }

  public Remover remover() {
    return new Remover(store, proc(), sharedMemory);
  }

  public Store store() {
    return store;
  }

  public Records records() {
    return records;
  }
}
