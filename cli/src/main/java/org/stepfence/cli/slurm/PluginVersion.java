package org.stepfence.cli.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** The Slurm release that a plugin was built for, read from its file without running any of it. */
public record PluginVersion(int major, int minor) {
  private static final int MAGIC = 0x464c457f;
  private static final int DYNAMIC_SYMBOLS = 11;
  private static final int SYMBOL_SIZE = 24;
  private static final int LARGEST_FILE = 64 << 20;
  private static final ByteBuffer SYMBOL = UTF_8.encode("plugin_version\0").asReadOnlyBuffer();

  /** Empty unless the file is a Slurm plugin, in 64-bit ELF for this machine's byte order. */
  public static Optional<PluginVersion> read(Path plugin) throws IOException {
    if (!Files.isRegularFile(plugin) || Files.size(plugin) > LARGEST_FILE) {
      return Optional.empty();
    }
    ByteBuffer elf = ByteBuffer.wrap(Files.readAllBytes(plugin)).order(ByteOrder.nativeOrder());
    try {
      return elf.duplicate().order(ByteOrder.LITTLE_ENDIAN).getInt(0) == MAGIC
          ? find(elf)
          : Optional.empty();
    } catch (IndexOutOfBoundsException | ArithmeticException damaged) {
      return Optional.empty();
    }
  }

  private record Section(int type, long address, int offset, long size, int link) {
    static Section at(ByteBuffer elf, int index) {
      int header = Math.toIntExact(elf.getLong(0x28) + (long) index * elf.getShort(0x3a));
      return new Section(
          elf.getInt(header + 4),
          elf.getLong(header + 16),
          Math.toIntExact(elf.getLong(header + 24)),
          elf.getLong(header + 32),
          elf.getInt(header + 40));
    }
  }

  private static Optional<PluginVersion> find(ByteBuffer elf) {
    for (int i = 0; i < elf.getShort(0x3c); i++) {
      Section symbols = Section.at(elf, i);
      for (int at = 0;
          symbols.type() == DYNAMIC_SYMBOLS && at < symbols.size();
          at += SYMBOL_SIZE) {
        int symbol = symbols.offset() + at;
        int name = Section.at(elf, symbols.link()).offset() + elf.getInt(symbol);
        if (elf.slice(name, SYMBOL.remaining()).equals(SYMBOL)) {
          Section data = Section.at(elf, elf.getShort(symbol + 6));
          int number =
              elf.getInt(Math.toIntExact(data.offset() + elf.getLong(symbol + 8) - data.address()));
          return Optional.of(new PluginVersion((number >> 16) & 0xff, (number >> 8) & 0xff));
        }
      }
    }
    return Optional.empty();
  }

  @Override
  public String toString() {
    return major + (minor < 10 ? ".0" : ".") + minor;
  }
}
