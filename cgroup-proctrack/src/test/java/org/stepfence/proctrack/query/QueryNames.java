package org.stepfence.proctrack.query;

import java.nio.file.Path;
import java.util.Optional;
import org.stepfence.proctrack.job.Store;

/** What tests of a whole node must know of this package. */
public final class QueryNames {
  public static final String COMMAND = StatusStep.COMMAND;
  public static final String VARIABLE = StatusStep.VARIABLE;
  public static final String LINE = StatusStep.LINE;
  public static final String REFUSED = StatusStep.REFUSED;
  public static final int MOST_FOR_ONE_USER = StatusStep.MOST_FOR_ONE_USER;

  private QueryNames() {}

  public static Path socket(Store store) {
    return UserSocket.path(store);
  }

  /** What the node service would tell this user. */
  public static Jobs jobsOf(AllJobs all, long uid, Optional<String> name) {
    return new OwnJobs(all, uid, name);
  }
}
