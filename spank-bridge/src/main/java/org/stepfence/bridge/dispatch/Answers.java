package org.stepfence.bridge.dispatch;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobRecord;

/** Remembers the shim's answers, so that it is asked only once. */
final class Answers {
  final Shim shim;
  private volatile @Nullable Map<Bytes, Bytes> environment;
  private volatile @Nullable JobRecord record;
  private volatile @Nullable Set<String> groupNames;
  private volatile boolean knowsUserName;
  private volatile Optional<String> userName = Optional.empty();
  private volatile boolean hasUsersEuid;

  Answers(Shim shim) {
    this.shim = shim;
  }

  /** As in getenv(3), the first of two equal names counts. */
  Map<Bytes, Bytes> environment() {
    Map<Bytes, Bytes> known = environment;
    if (known == null) {
      known = new LinkedHashMap<>();
      for (Bytes entry : shim.environment()) {
        byte[] bytes = entry.toByteArray();
        int equals = indexOf(bytes, '=');
        if (equals > 0) {
          known.putIfAbsent(
              Bytes.of(Arrays.copyOf(bytes, equals)),
              Bytes.of(Arrays.copyOfRange(bytes, equals + 1, bytes.length)));
        }
      }
      environment = known;
    }
    return known;
  }

  /** After each hook: the next may see another, and a running step must not hold megabytes. */
  void forgetEnvironment() {
    environment = null;
  }

  Optional<String> userName() {
    if (!knowsUserName) {
      userName = shim.userName();
      knowsUserName = true;
    }
    return userName;
  }

  Set<String> groupNames() {
    Set<String> known = groupNames;
    if (known == null) {
      known = Set.copyOf(shim.groupNames());
      groupNames = known;
    }
    return known;
  }

  JobRecord record() {
    JobRecord known = record;
    if (known == null) {
      // Slurm holds its authentication lock then, and the call would never return.
      if (hasUsersEuid) {
        throw new IllegalStateException(
            "the job's record cannot be fetched in userInit; read it first in initPostOpt");
      }
      known = shim.record();
      record = known;
    }
    return known;
  }

  void setHasUsersEuid(boolean has) {
    hasUsersEuid = has;
  }

  static int indexOf(byte[] bytes, int wanted) {
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == wanted) {
        return i;
      }
    }
    return -1;
  }
}
