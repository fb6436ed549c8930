package org.stepfence.proctrack.config;

import java.util.function.Supplier;
import org.stepfence.api.Size;

/** A size, or a percentage of the node's RAM. */
public sealed interface SizeOrPercent {
  Size of(Supplier<Size> ram);

  record Fixed(Size size) implements SizeOrPercent {
    @Override
    public Size of(Supplier<Size> ram) {
      return size;
    }
  }

  record Percent(double percent) implements SizeOrPercent {
    @Override
    public Size of(Supplier<Size> ram) {
      return new Size((long) (ram.get().bytes() * percent / 100));
    }
  }
}
