package org.stepfence.proctrack.report;

import java.util.Locale;
import org.stepfence.api.LimitKind;
import org.stepfence.api.Size;
import org.stepfence.proctrack.plan.Limit;

/**
 * A limit in the records.
 *
 * @param kind a {@link LimitKind} in lower case
 */
public record LimitRecord(String kind, long bytes, String origin) {
  public static LimitRecord of(Limit limit) {
    return new LimitRecord(
        limit.kind().name().toLowerCase(Locale.ROOT), limit.size().bytes(), limit.origin());
  }

  public Limit toLimit() {
    return new Limit(new Size(bytes), LimitKind.valueOf(kind.toUpperCase(Locale.ROOT)), origin);
  }
}
