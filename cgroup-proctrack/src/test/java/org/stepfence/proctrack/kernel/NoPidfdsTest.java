package org.stepfence.proctrack.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** Linux before 5.3, played by a seccomp filter that holds for one thread of this test. */
class NoPidfdsTest {
  private static final long PIDFD_OPEN = 434;
  private static final int ENOSYS = 38;
  private static final long PR_SET_SECCOMP = 22;
  private static final long PR_SET_NO_NEW_PRIVS = 38;
  private static final long SECCOMP_MODE_FILTER = 2;

  @Test
  void aSignalStillReachesOnlyTheProcessesThatStayedOnTheList() throws Exception {
    FutureTask<Boolean> filtered =
        new FutureTask<>(
            () -> {
              if (!hidePidfdOpen()) {
                return false;
              }
              assertThat(Libc.syscall(PIDFD_OPEN, ProcessHandle.current().pid(), 0, 0, 0))
                  .isNegative();
              assertThat(Libc.errno()).isEqualTo(ENOSYS);
              new RealKernelTest()
                  .aSignalReachesAListedProcessButNotOneThatLeftTheListOnceItWasPinned();
              return true;
            });
    new Thread(filtered).start();
    assumeTrue(filtered.get(), "this machine allows no seccomp filter");
  }

  private static boolean hidePidfdOpen() {
    Function prctl = Jna.process().getFunction("prctl");
    // Each is a little-endian struct sock_filter: the operand, two jumps and the opcode.
    long[] code = {
      0x20, // Load the call's number.
      PIDFD_OPEN << 32 | 1 << 24 | 0x15, // Skip one unless it is this.
      (0x50000L | ENOSYS) << 32 | 0x06, // Fail.
      0x7fff0000L << 32 | 0x06 // Allow.
    };
    try (Memory filter = new Memory(8L * code.length);
        Memory program = new Memory(16)) {
      filter.write(0, code, 0, code.length);
      program.setLong(0, code.length);
      program.setPointer(8, filter);
      return prctl.invokeInt(new Object[] {PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L}) == 0
          && prctl.invokeInt(new Object[] {PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0L, 0L})
              == 0;
    }
  }
}
