package org.stepfence.proctrack.job;

public final class Stores {
  private Stores() {}

  /** As another process sees it. The kernel gives one process one set of file locks. */
  public static Store ofAnotherProcess(Store store) {
    return new Store(store.folder(), store.recordsFile(), store.locks());
  }
}
