package org.stepfence.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
  @ParameterizedTest
  @CsvSource({
    "4096, 4096",
    "4G, 4096",
    "4gb, 4096",
    "4GiB, 4096",
    "4 GiB, 4096",
    "1.5G, 1536",
    ".5g, 512",
    "2048K, 2",
    "1T, 1048576"
  })
  void everySpellingOfASizeIsRead(String text, long mebibytes) {
    assertThat(Size.parse(text)).isEqualTo(Size.ofMebibytes(mebibytes));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "G",
        "-1",
        "1,5G",
        "1.2.3",
        "4X",
        "4B",
        "1e3",
        "1048577T",
        "99999999999999999999"
      })
  void anythingElseIsNoSize(String text) {
    assertThatThrownBy(() -> Size.parse(text))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("size");
  }

  @ParameterizedTest
  @CsvSource({"0, 0 MiB", "512K, 512 KiB", "1200, 1200 MiB", "64G, 64 GiB", "10.5G, 10.5 GiB"})
  void sizesPrintForPeople(String text, String printed) {
    assertThat(Size.parse(text)).hasToString(printed);
  }

  @Test
  void anAllocationOfZeroIsNoAllocation() {
    assertThat(JobMemory.ofSlurm(0).size()).isEmpty();
    assertThat(StepMemory.ofSlurm(200).size()).contains(Size.ofMebibytes(200));
  }

  @Test
  void idsAreWrittenAsTheKernelDoes() {
    assertThat(IdSet.parse("8,0,1-2,3\n")).hasToString("0-3,8");
    assertThat(IdSet.parse("0-3").intersection(IdSet.parse("3-9")).stream()).containsExactly(3);
    for (String bad : List.of("3-1", "1,,2", "-1", "0-99999999", "x")) {
      assertThatThrownBy(() -> IdSet.parse(bad)).hasMessageContaining("such as 0-3,8");
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 0", "4294967290, interactive", "4294967291, batch", "4294967292, extern"})
  void stepIdsHaveSlurmsNames(long id, String name) {
    assertThat(StepId.ofSlurm(id)).hasToString(name).isEqualTo(StepId.parse(name).orElseThrow());
  }

  @Test
  void bytesThatAreNotUtf8AreKept() {
    byte[] latin1 = {'h', (byte) 0xf6};
    assertThat(Bytes.of(latin1).toByteArray()).isEqualTo(latin1);
    assertThat(Bytes.of(latin1).text()).isEmpty();
    assertThat(Bytes.of("hö").text()).contains("hö");
  }

  @Test
  void waitStatusesAreDecoded() {
    assertThat(ExitStatus.ofWaitStatus(3 << 8)).isEqualTo(new ExitStatus.Exited(3));
    assertThat(ExitStatus.ofWaitStatus(0x8b)).isEqualTo(new ExitStatus.Signaled(11, true));
  }
}
