package org.stepfence.bridge.loading;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.stepfence.api.Bytes;
import org.stepfence.api.Size;
import org.stepfence.api.WordOr;
import org.stepfence.bridge.config.SharedTable;

class ValueTypeTest {
  static Stream<List<Bytes>> sharedCases() throws IOException {
    return SharedTable.rows("values.tsv");
  }

  @ParameterizedTest
  @MethodSource("sharedCases")
  void judgesValuesAsTheShimDoes(List<Bytes> row) {
    String declared =
        row.subList(0, 6).stream().map(Bytes::toString).collect(Collectors.joining("\t"));
    assertThat(judge(declared, row.get(6))).isEqualTo(row.get(7).toString());
  }

  @Test
  void lengthIsBounded() {
    String longest = "a".repeat(ValueType.LONGEST_VALUE);
    assertThat(judge("string\tone\t0\t0\t\t", Bytes.of(longest))).isEqualTo("=" + longest);
    assertThat(judge("string\tone\t0\t0\t\t", Bytes.of(longest + "a"))).startsWith("too long");
  }

  private static String judge(String declared, Bytes value) {
    ValueType type =
        Parameter.of(("option\tx\t" + declared + "\t".repeat(6)).split("\t", -1)).type();
    try {
      return "=" + show(type.parse(value));
    } catch (IllegalArgumentException e) {
      return e.getMessage();
    }
  }

  private static String show(Object parsed) {
    if (parsed instanceof WordOr.Word<?> word) {
      return word.word();
    } else if (parsed instanceof WordOr.Value<?> value) {
      return show(value.value());
    } else if (parsed instanceof List<?> list) {
      return list.stream().map(ValueTypeTest::show).toList().toString();
    }
    return parsed instanceof Size size ? Long.toString(size.bytes()) : parsed.toString();
  }
}
