/** The meaning of plugin.conf: which value of each key holds for a job. Pure. */
@NullMarked
package org.stepfence.proctrack.config;

import org.jspecify.annotations.NullMarked;
