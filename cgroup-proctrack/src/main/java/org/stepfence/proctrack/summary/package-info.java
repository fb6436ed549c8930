/**
 * Brings the figures of a job's steps and nodes together on its first node, and tells and keeps the
 * summary.
 */
@NullMarked
package org.stepfence.proctrack.summary;

import org.jspecify.annotations.NullMarked;
