/** The Debian package: what it installs, and its life from install to purge. */
@NullMarked
package org.stepfence.lab.packaging;

import org.jspecify.annotations.NullMarked;
