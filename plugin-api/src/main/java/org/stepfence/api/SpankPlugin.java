package org.stepfence.api;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the one {@link Plugin} of a jar. At compile time its hooks, and the {@link Option}s and
 * {@link Argument}s of the records nested in it, are written into the jar, where srun, sbatch and
 * salloc read them without a JVM.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.TYPE)
public @interface SpankPlugin {
  /** The plugin's name in messages: lower-case letters, digits and hyphens. */
  String name();
}
