/** The harness of the end-to-end tests: a cluster, the commands run on it, and what they leave. */
@NullMarked
package org.stepfence.lab;

import org.jspecify.annotations.NullMarked;
