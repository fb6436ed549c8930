package org.stepfence.proctrack.config;

import org.stepfence.api.Size;

/** A size, or a percentage of the node's RAM. */
public sealed interface SizeOrPercent {
  Size of(Size ram);

  record Fixed(Size size) implements SizeOrPercent {
    @Override
    public Size of(Size ram) {
      return size;
    }
  }

  record Percent(double percent) implements SizeOrPercent {
    @Override
    public Size of(Size ram) {
      return new Size((long) (ram.bytes() * percent / 100));
    }
  }
}
