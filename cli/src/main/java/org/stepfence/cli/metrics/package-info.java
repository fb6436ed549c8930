/** Metrics for Prometheus. */
@NullMarked
package org.stepfence.cli.metrics;

import org.jspecify.annotations.NullMarked;
