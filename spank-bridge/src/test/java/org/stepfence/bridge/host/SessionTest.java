package org.stepfence.bridge.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.stepfence.api.Refusal;
import org.stepfence.api.SpankPlugin;
import org.stepfence.api.StepInit;
import org.stepfence.bridge.config.ConfigSource;
import org.stepfence.bridge.dispatch.Reply;
import org.stepfence.bridge.loading.Declaration;
import org.stepfence.bridge.loading.Site;
import org.stepfence.bridge.wire.Decoder;
import org.stepfence.bridge.wire.Encoder;
import org.stepfence.bridge.wire.Frames;
import org.stepfence.bridge.wire.Malformed;
import org.stepfence.bridge.wire.MessageType;
import org.stepfence.spi.BuiltInPlugin;
import org.stepfence.spi.ConfigException;

class SessionTest implements Host {
  private static final byte[] CLOSED = {};
  private static final byte[] HELLO =
      new Encoder().number(MessageType.PROTOCOL_VERSION).frame(MessageType.HELLO);

  private final BlockingQueue<byte[]> sent = new LinkedBlockingQueue<>();
  private final Session session = new Session(this);
  private boolean configBroken;

  /** Refuses every step, with the name of its user. */
  @SpankPlugin(name = "asker")
  public static final class Asker implements BuiltInPlugin {
    @Override
    public void init(StepInit hook) {
      throw new Refusal("not you, " + hook.job().userName().orElseThrow());
    }

    @Override
    public void hookTimed(String hook, long nanos) {}

    @Override
    public void refused() {}

    @Override
    public void abandoned() {}
  }

  @Override
  public boolean isService() {
    return false;
  }

  @Override
  public Site load(ConfigSource source, boolean client) throws ConfigException {
    if (configBroken) {
      throw new ConfigException(List.of("plugin.conf:1: no such key"));
    }
    return Site.of(host -> new Asker(), Declaration.of(Asker.class), List.of());
  }

  @Override
  public void send(byte[] frame) {
    sent.add(frame);
  }

  @Override
  public void close() {
    sent.add(CLOSED);
  }

  private void feed(byte[]... frames) throws Malformed {
    for (byte[] frame : frames) {
      session.feed(frame, frame.length);
    }
  }

  private void open(byte[] hook) throws Malformed {
    feed(HELLO, ShimMessages.opening(List.of()), ShimMessages.supplement("revision=5"), hook);
  }

  private byte[] nextFrame() throws InterruptedException {
    return Objects.requireNonNull(sent.poll(1, TimeUnit.MINUTES), "nothing was sent");
  }

  /** The next message, after its type. */
  private Decoder next(MessageType type) throws Exception {
    byte[] frame = nextFrame();
    Decoder message = new Frames().feed(frame, frame.length).get(0);
    assertThat(message.type()).isEqualTo(type);
    return message;
  }

  private String refusal() throws Exception {
    return fault(Reply.Verdict.JOB_FAULT);
  }

  private String fault(Reply.Verdict verdict) throws Exception {
    Decoder reply = next(MessageType.REPLY);
    assertThat(reply.number()).isEqualTo(1);
    assertThat(reply.choice(Reply.Verdict.values())).isEqualTo(verdict);
    return reply.text();
  }

  @Test
  void aHookWaitsForTheAnswerToItsQuestion() throws Exception {
    open(ShimMessages.hook("init"));
    long id = next(MessageType.ASK).number();
    assertThat(session.isAtRest()).isFalse();

    feed(new Encoder().number(id).text("").number(1).text("alice").frame(MessageType.ANSWER));

    assertThat(refusal()).isEqualTo("not you, alice");
  }

  @Test
  void aClosedConnectionEndsTheWait() throws Exception {
    open(ShimMessages.hook("init"));
    next(MessageType.ASK);

    session.closed();

    assertThat(refusal()).startsWith("cannot look up the user's name: Slurm has gone on");
  }

  @Test
  void aHookWhoseDeadlineHasPassedIsNotRun() throws Exception {
    byte[] late =
        new Encoder().number(1).number(0).text("init").number(0).number(0).frame(MessageType.HOOK);

    open(late);

    assertThat(nextFrame()).isSameAs(CLOSED);
  }

  @Test
  void aBrokenConfigIsTheNodesFault() throws Exception {
    configBroken = true;
    open(ShimMessages.hook("task_post_fork", 0, 0, 5));

    assertThat(fault(Reply.Verdict.NODE_FAULT)).contains("plugin.conf:1");
  }

  @Test
  void aShimThatReadOtherPluginsGetsNoLaunch() throws Exception {
    feed(
        HELLO,
        ShimMessages.opening(List.of()),
        ShimMessages.supplement("revision=5", "plugin=7 /opt/other.jar"),
        ShimMessages.hook("task_post_fork", 0, 0, 5));

    assertThat(fault(Reply.Verdict.NODE_FAULT)).contains("differ on Plugin=/opt/other.jar");
  }

  @Test
  void aHookOfAnotherContextIsMalformed() {
    assertThatThrownBy(() -> open(ShimMessages.hook("job_prolog")))
        .hasMessage("there is no hook 'job_prolog' in this context");
  }

  @Test
  void anotherVersionIsNamed() {
    assertThatThrownBy(() -> feed(new Encoder().number(99).frame(MessageType.HELLO)))
        .hasMessageContainingAll("speaks protocol 99", "systemctl restart stepfence");
  }

  @Test
  void aShimThatIsTooOldIsNamed() throws Malformed {
    feed(HELLO, ShimMessages.opening(List.of()));

    for (byte[] next :
        List.of(ShimMessages.supplement("revision=4"), ShimMessages.hook("resume"))) {
      assertThatThrownBy(() -> feed(next)).hasMessageContainingAll("before 5", "let its job end");
    }
  }

  @Test
  void nothingCountsBeforeTheGreeting() {
    assertThatThrownBy(() -> feed(ShimMessages.opening(List.of())))
        .hasMessage("OPEN came out of turn");
  }

  /** For a longer run: {@code -Dfuzz.rounds=N -Dfuzz.seed=N}. */
  @Test
  void aMutatedMessageIsReadOrMalformedAndNothingElse() {
    Random random = new Random(Long.getLong("fuzz.seed", 1));
    int rounds = Integer.getInteger("fuzz.rounds", 20_000);
    List<byte[]> valid =
        List.of(
            ShimMessages.opening(List.of("host=auto")),
            ShimMessages.hook("task_post_fork", 0, 0, 5));
    byte[] edges = {0, 1, '-', ',', '9', 0x7f, -128, -1};
    int malformed = 0;
    for (int round = 0; round < rounds; round++) {
      byte[] frame = valid.get(round % 2).clone();
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        frame[random.nextInt(frame.length)] =
            random.nextBoolean() ? edges[random.nextInt(edges.length)] : (byte) random.nextInt();
      }
      try {
        for (Decoder message : new Frames().feed(frame, frame.length)) {
          if (message.type() == MessageType.OPEN) {
            Opening.read(message, List::of);
          } else {
            HookMessage.read(message, Opening.Context.REMOTE).tasks();
          }
        }
      } catch (Malformed e) {
        malformed++;
      }
    }
    assertThat(malformed).isStrictlyBetween(0, rounds);
  }
}
