package org.stepfence.processor;

import javax.lang.model.element.Element;

/** A mistake in a plugin's source, to be reported as a compile error at an element. */
final class Mistake extends Exception {
  private static final long serialVersionUID = 1;

  final transient Element where;

  Mistake(Element where, String message) {
    super(message);
    this.where = where;
  }

  static void unless(boolean holds, Element where, String message) throws Mistake {
    if (!holds) {
      throw new Mistake(where, message);
    }
  }
}
