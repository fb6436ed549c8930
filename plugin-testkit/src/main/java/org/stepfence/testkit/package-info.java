/** Tests a plugin with no cluster. Start at {@link org.stepfence.testkit.FakeSlurm}. */
@NullMarked
package org.stepfence.testkit;

import org.jspecify.annotations.NullMarked;
