package org.stepfence.proctrack.sizing;

import java.util.List;
import org.stepfence.spi.HostList;

/** The nodes of a past job. */
final class Hosts {
  private static final int MOST = 100_000;

  private Hosts() {}

  /** None if the list is damaged. */
  static List<String> in(String list) {
    try {
      return new HostList(list).names(MOST);
    } catch (IllegalArgumentException e) {
      return List.of();
    }
  }
}
