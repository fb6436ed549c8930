package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Bytes;
import org.stepfence.api.Task;
import org.stepfence.bridge.dispatch.Action;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;

class ProtocolTest {
  @Test
  void aFrameHasTheBytesThatTheShimExpects() {
    byte[] frame =
        new Encoder().number(-2).bytes(Bytes.of(new byte[] {-1, '%', 'n'})).frame(MessageType.TELL);

    assertThat(HexFormat.of().formatHex(frame))
        .isEqualTo("0000001107fffffffffffffffe00000004ff256e00");
  }

  @Test
  void messagesComeWholeHoweverTheStreamIsCut() throws Malformed {
    byte[] one = new Encoder().text("one").frame(MessageType.TELL);
    byte[] stream = ByteBuffer.allocate(2 * one.length).put(one).put(one).array();

    for (int cut = 0; cut <= stream.length; cut++) {
      Frames frames = new Frames();
      List<Decoder> messages = new ArrayList<>(frames.feed(stream, cut));
      messages.addAll(
          frames.feed(Arrays.copyOfRange(stream, cut, stream.length), stream.length - cut));

      assertThat(messages).hasSize(2);
      assertThat(messages.get(1).type()).isEqualTo(MessageType.TELL);
      assertThat(messages.get(1).text()).isEqualTo("one");
    }
  }

  @Test
  void anImpossibleLengthIsRefusedBeforeItsBytesCome() {
    for (int length : new int[] {0, -1, MessageType.LARGEST_MESSAGE + 1}) {
      byte[] header = ByteBuffer.allocate(4).putInt(length).array();

      assertThatThrownBy(() -> new Frames().feed(header, 4)).isInstanceOf(Malformed.class);
    }
  }

  @Test
  void actionsThatFitNoMessageFailTheJob() throws Malformed {
    List<Action> actions = List.of(new Action.Print("x".repeat(1 << 20)));
    Reply.TaskActions task = new Reply.TaskActions(new Task(0, 0, 1), List.of(), actions);
    byte[] frame =
        Replies.frame(
            3, new Reply(Reply.Verdict.OK, "", List.of(), Collections.nCopies(1000, task)));

    Decoder reply = new Frames().feed(frame, frame.length).get(0);

    assertThat(reply.type()).isEqualTo(MessageType.REPLY);
    assertThat(reply.number()).isEqualTo(3);
    assertThat(reply.choice(Reply.Verdict.values())).isEqualTo(Reply.Verdict.JOB_FAULT);
    assertThat(reply.text()).contains("16 MiB");
  }

  @Test
  void theShimSendsTheVariablesThatAreKept() throws IOException {
    String source = Files.readString(Path.of("../c-shim/src/hooks/opening.c"));
    List<String> kept = new ArrayList<>(Supplement.OF_COMPONENTS);
    Supplement.WORDS.forEach(name -> kept.add(name + "="));
    Supplement.HOST_LISTS.forEach(name -> kept.add(name + "="));

    assertThat(
            Pattern.compile("\"(SLURM[^\"]+)\"")
                .matcher(source)
                .results()
                .map(found -> found.group(1)))
        .containsExactlyInAnyOrderElementsOf(kept);
    assertThat(source)
        .contains(
            "LONGEST_WORD " + Supplement.LONGEST_WORD + "\n",
            "MOST_WHOLE_BYTES " + Supplement.MOST_WHOLE_BYTES + "\n");
  }

  @Test
  void theShimsHeaderHasTheSameNumbers() throws IOException {
    String header = Files.readString(Path.of("../c-shim/src/link/protocol.h"));

    assertThat(header).contains("PROTOCOL_VERSION " + MessageType.PROTOCOL_VERSION + "\n");
    Map.of(
            "MESSAGE", MessageType.values(),
            "CONTEXT", Opening.Context.values(),
            "VERDICT", Reply.Verdict.values(),
            "QUESTION", Question.values(),
            "ACTION", Replies.Code.values(),
            "STAGE", Replies.Stage.values())
        .forEach(
            (prefix, constants) ->
                assertThat(
                        Pattern.compile("\\b" + prefix + "_(\\w+)")
                            .matcher(header)
                            .results()
                            .map(found -> found.group(1)))
                    .isEqualTo(Arrays.stream(constants).map(Enum::name).toList()));
  }
}
