package org.stepfence.cli;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Platform;
import jnr.ffi.byref.IntByReference;
import jnr.posix.Group;
import jnr.posix.POSIX;
import jnr.posix.POSIXFactory;
import jnr.posix.Passwd;
import org.stepfence.cli.check.Accounts;

/** Accounts from the name service, so that LDAP's count as they do for Slurm. */
final class PosixAccounts implements Accounts {
  private static final int MOST_GROUPS = 65_536;

  /** What jnr-posix lacks. Listing all groups instead would miss a directory's. */
  public interface GroupList {
    int getgrouplist(String user, int gid, int[] gids, IntByReference count);
  }

  /** Apart, so that a command which needs no name loads no native code. */
  private static final class Native {
    static final POSIX LIBC = POSIXFactory.getNativePOSIX();
  }

  static POSIX posix() {
    return Native.LIBC;
  }

  @Override
  public List<Long> gids(String user) {
    Passwd entry = posix().getpwnam(user);
    if (entry == null) {
      return List.of();
    }
    int[] gids = new int[MOST_GROUPS];
    IntByReference count = new IntByReference(gids.length);
    String libc = Platform.getNativePlatform().getStandardCLibraryName();
    LibraryLoader.create(GroupList.class)
        .load(libc)
        .getgrouplist(user, (int) entry.getGID(), gids, count);
    return IntStream.of(gids).limit(count.intValue()).mapToObj(Integer::toUnsignedLong).toList();
  }

  @Override
  public Optional<String> userName(long uid) {
    return Optional.ofNullable(posix().getpwuid((int) uid)).map(Passwd::getLoginName);
  }

  @Override
  public Optional<String> groupName(long gid) {
    return Optional.ofNullable(posix().getgrgid((int) gid)).map(Group::getName);
  }

  @Override
  public Optional<Long> uidNamed(String name) {
    return Optional.ofNullable(posix().getpwnam(name))
        .map(user -> Integer.toUnsignedLong((int) user.getUID()));
  }

  @Override
  public Optional<Long> gidNamed(String name) {
    return Optional.ofNullable(posix().getgrnam(name))
        .map(group -> Integer.toUnsignedLong((int) group.getGID()));
  }
}
