package org.stepfence.api;

/** Methods that came after the first release have defaults, so that a test's own fakes compile. */
final class Added {
  private Added() {}

  static UnsupportedOperationException method(String name) {
    return new UnsupportedOperationException(
        name + " is not implemented here; use the objects of stepfence or of its test kit");
  }
}
