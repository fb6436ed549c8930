package org.stepfence.api;

import java.util.BitSet;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A set of CPU, core or NUMA node ids, written as Slurm and the kernel do: {@code 0-3,8}.
 * Immutable.
 */
public final class IdSet {
  private static final int LARGEST = 65_535;

  private final BitSet ids;

  private IdSet(BitSet ids) {
    this.ids = ids;
  }

  /**
   * Reads a list of ids and ranges; blank text is the empty set.
   *
   * @throws IllegalArgumentException for anything else, and for an id above 65,535
   */
  public static IdSet parse(String text) {
    BitSet ids = new BitSet();
    if (text.isBlank()) {
      return new IdSet(ids);
    }
    for (String range : text.strip().split(",", -1)) {
      int dash = range.indexOf('-');
      int first = id(dash < 0 ? range : range.substring(0, dash), text);
      int last = id(range.substring(dash + 1), text);
      if (last < first) {
        throw invalid(text);
      }
      ids.set(first, last + 1);
    }
    return new IdSet(ids);
  }

  /**
   * The set of these ids.
   *
   * @throws IllegalArgumentException for an id below 0 or above 65,535
   */
  public static IdSet of(int... members) {
    BitSet ids = new BitSet();
    for (int member : members) {
      ids.set(id(Integer.toString(member), Integer.toString(member)));
    }
    return new IdSet(ids);
  }

  private static int id(String digits, String text) {
    try {
      int id = Integer.parseInt(digits);
      if (id < 0 || id > LARGEST) {
        throw invalid(text);
      }
      return id;
    } catch (NumberFormatException e) {
      throw invalid(text);
    }
  }

  private static IllegalArgumentException invalid(String text) {
    return new IllegalArgumentException(
        "'" + text + "' is not a list of ids up to " + LARGEST + ", such as 0-3,8");
  }

  /** The ids, in ascending order. */
  public IntStream stream() {
    return ids.stream();
  }

  /** How many ids there are. */
  public int size() {
    return ids.cardinality();
  }

  /** Whether there are none. */
  public boolean isEmpty() {
    return ids.isEmpty();
  }

  /** The ids that are in both sets. */
  public IdSet intersection(IdSet other) {
    BitSet both = (BitSet) ids.clone();
    both.and(other.ids);
    return new IdSet(both);
  }

  /** Whether every id of the other set is in this one. */
  public boolean containsAll(IdSet other) {
    return intersection(other).equals(other);
  }

  @Override
  public String toString() {
    StringJoiner ranges = new StringJoiner(",");
    for (int first = ids.nextSetBit(0); first >= 0; ) {
      int last = ids.nextClearBit(first) - 1;
      ranges.add(first == last ? Integer.toString(first) : first + "-" + last);
      first = ids.nextSetBit(last + 1);
    }
    return ranges.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof IdSet that && ids.equals(that.ids);
  }

  @Override
  public int hashCode() {
    return ids.hashCode();
  }
}
