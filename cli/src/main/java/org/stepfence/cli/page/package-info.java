/** The pages of {@code stepfence report --html}: each is one file, without scripts or links. */
@NullMarked
package org.stepfence.cli.page;

import org.jspecify.annotations.NullMarked;
