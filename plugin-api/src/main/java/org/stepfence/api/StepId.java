package org.stepfence.api;

import java.util.Locale;
import java.util.Optional;

/** A step's id within its job. {@code toString} gives it as Slurm prints it. */
public sealed interface StepId {
  /** A step that srun started. */
  record Numbered(long number) implements StepId {
    @Override
    public String toString() {
      return Long.toString(number);
    }
  }

  /** A step that Slurm starts by itself. */
  enum Special implements StepId {
    BATCH,
    EXTERN,
    INTERACTIVE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Decodes Slurm's unsigned 32-bit step id. */
  static StepId ofSlurm(long id) {
    if (id == 0xfffffffaL) {
      return Special.INTERACTIVE;
    }
    if (id == 0xfffffffbL) {
      return Special.BATCH;
    }
    return id == 0xfffffffcL ? Special.EXTERN : new Numbered(id);
  }

  /** Reads a number, {@code batch}, {@code extern} or {@code interactive}. */
  static Optional<StepId> parse(String text) {
    for (Special special : Special.values()) {
      if (special.toString().equals(text)) {
        return Optional.of(special);
      }
    }
    try {
      return Optional.of(new Numbered(Integer.toUnsignedLong(Integer.parseUnsignedInt(text))));
    } catch (NumberFormatException e) {
      return Optional.empty();
    }
  }
}
