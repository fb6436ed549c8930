package org.stepfence.bridge.dispatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.stepfence.api.Bytes;
import org.stepfence.api.JobRecord;

/** The process whose hooks are served. It is asked for its environment and its job only once. */
final class Caller {
  final Facts facts;
  final Shim shim;
  volatile boolean hasUsersEuid;
  private volatile @Nullable Map<Bytes, Bytes> environment;
  private volatile @Nullable JobRecord record;

  Caller(Facts facts, Shim shim) {
    this.facts = facts;
    this.shim = shim;
  }

  /** As in getenv(3), the first of two equal names counts. */
  Map<Bytes, Bytes> environment() {
    Map<Bytes, Bytes> known = environment;
    if (known == null) {
      known = new LinkedHashMap<>();
      for (Bytes entry : shim.environment()) {
        // Latin-1 keeps every byte.
        String[] parts = new String(entry.toByteArray(), ISO_8859_1).split("=", 2);
        if (parts.length == 2 && !parts[0].isEmpty()) {
          known.putIfAbsent(
              Bytes.of(parts[0].getBytes(ISO_8859_1)), Bytes.of(parts[1].getBytes(ISO_8859_1)));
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
}
