package org.stepfence.proctrack.supervise;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeapTest {
  @ParameterizedTest
  @CsvSource({
    "/usr/lib/jvm/lib/server/libjvm.so, java|Main,                   A=b,                         Java",
    "/usr/lib/jvm/lib/server/libjvm.so, java|Main,                   JAVA_OPTS=-Xmx1g,            Java",
    "/usr/lib/jvm/lib/server/libjvm.so, java|-Dx=-Xmx1g|Main,        A=b,                         Java",
    "/usr/lib/jvm/lib/server/libjvm.so, java|-Xmx2G|Main,            A=b,                         2214",
    "/usr/lib/jvm/lib/server/libjvm.so, java|-XX:MaxHeapSize=100m,   A=b,                         169",
    "/usr/lib/jvm/lib/server/libjvm.so, python3,                     _JAVA_OPTIONS=-ea -Xmx1000m, 1114",
    "/opt/node/bin/node,                node|a.js,                   A=b,                         Node.js",
    "/usr/lib/libnode.so.115,           node|--max-old-space-size=200, A=b,                       274",
    "/usr/lib/dotnet/libcoreclr.so,     app,                         A=b,                         .NET",
    "/usr/lib/libc.so.6,                sort|-Xmx1g,                 A=b,                         none"
  })
  void aRuntimesHeapIsFixedOnlyByAnOptionThatItReads(
      String library, String command, String variable, String expected) {
    Heap heap =
        Heap.of(
            "1000-2000 r-xp 00000000 08:01 7 " + library + "\n",
            file -> (file.equals("cmdline") ? command : variable).replace('|', '\0') + "\0");
    String found =
        heap.fixedBytes() > 0
            ? Long.toString(heap.fixedBytes() >> 20)
            : heap.sizesItself() != null ? heap.sizesItself() : "none";
    assertThat(found).isEqualTo(expected);
  }
}
