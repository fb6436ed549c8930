package org.stepfence.apicheck;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each row is the body of a public interface, before and after a change. */
class BreaksTest {
  @TempDir Path work;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          void a(); void b();               | void a();                            | Api.b: METHOD_REMOVED
          void a();                         | void a(); void b();                  | Api.b: METHOD_ADDED_TO_INTERFACE
          default void a() {}               | void a();                            | Api.a: METHOD_NOW_ABSTRACT
          int a();                          | long a();                            | Api.a: METHOD_RETURN_TYPE_CHANGED
          List<String> a();                 | List<Long> a();                      | Api.a: METHOD_RETURN_TYPE_GENERICS_CHANGED
          void a(List<String> x);           | void a(List<Long> x);                | Api.a: METHOD_PARAMETER_GENERICS_CHANGED
          class C { public void c() {} }    | class C { void c() {} }              | Api$C.c: METHOD_LESS_ACCESSIBLE
          void a();                         | void a() throws Exception;           | Api.a: METHOD_NOW_THROWS_CHECKED_EXCEPTION
          interface A {}                    | ''                                   | Api$A: CLASS_REMOVED
          interface A {}                    | sealed interface A {} record R() implements A {} | Api$A: CLASS_NOW_SEALED
          interface A {} interface B { void b(); } | interface A extends B {} interface B { void b(); } | Api$A: METHOD_ABSTRACT_ADDED
          interface A {}                    | interface A extends B {} interface B { void b(); } | Api$A: METHOD_ABSTRACT_ADDED
          interface A extends B {} interface B {} | interface A {} interface B {}  | INTERFACE_REMOVED
          enum E { X, Y }                   | enum E { X }                         | Api$E.Y: FIELD_REMOVED
          record R(int x) {}                | record R(int x, int y) {}            | Api$R: CONSTRUCTOR_REMOVED
          @interface A {}                   | @interface A { int x(); }            | Api$A.x: ELEMENT_NOW_REQUIRED
          @interface A { int x() default 0; } | @interface A { int x(); }          | Api$A.x: ELEMENT_NOW_REQUIRED
          @interface A { int x() default 0; } | @interface A {}                    | Api$A.x: METHOD_REMOVED
          """)
  void aBreakIsNamed(String before, String after, String expected) throws IOException {
    assertThat(breaks(before, after)).anySatisfy(found -> assertThat(found).contains(expected));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          void a();          | void a(); default void b() {} static void c() {}
          void a();          | default void a() {}
          void a();          | void a(); interface B { void b(); } @interface C { int c(); }
          interface A {}     | interface A extends B {} interface B { default void b() {} }
          interface A {} interface B { void b(); } | interface A extends B { default void b() {} } interface B { void b(); }
          interface A { void a(); } | interface A extends B {} interface B { void a(); }
          interface A extends B {} interface B {} | interface A extends B {} interface B { default void b() {} }
          @interface A {}    | @interface A { int x() default 0; }
          record R(int x) {} | record R(int x, int y) { public R(int x) { this(x, 0); } }
          enum E { X }       | enum E { X, Y }
          class C { C(int x) {} void hidden() {} } | class C { C() {} }
          """)
  void anAdditionPasses(String before, String after) throws IOException {
    assertThat(breaks(before, after)).isEmpty();
  }

  private List<String> breaks(String before, String after) throws IOException {
    return Breaks.between(jar("before", before), jar("after", after));
  }

  private Path jar(String name, String body) throws IOException {
    Path source = work.resolve("Api.java");
    Files.writeString(source, "import java.util.*; public interface Api {" + body + "}");
    Path classes = work.resolve(name);
    Path jar = work.resolve(name + ".jar");
    Breaks.run("javac", "-proc:none", "-cp", classes, "-d", classes, source);
    Breaks.run("jar", "cf", jar, "-C", classes, ".");
    return jar;
  }
}
