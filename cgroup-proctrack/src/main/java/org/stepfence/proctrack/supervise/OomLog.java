package org.stepfence.proctrack.supervise;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.stepfence.accounting.KillRecord.ProcessRecord;
import org.stepfence.api.IdSet;
import org.stepfence.proctrack.cgroup.MemoryUse;
import org.stepfence.proctrack.kernel.Kernel;
import org.stepfence.proctrack.kernel.KernelException;
import org.stepfence.proctrack.kernel.Log;

/**
 * Picks the accounts of kills out of the kernel's log, and keeps the latest until they are claimed.
 * The kernel leaves some out in a storm, and a container may see none.
 */
final class OomLog {
  private static final Log LOG = new Log(OomLog.class);
  private static final int MOST_KEPT = 1024;
  private static final int MOST_PROCESSES = 16;
  private static final String TABLE = "[  pid  ]";
  private static final String TABLES = "pgtables_bytes";
  private static final int LONGEST_STAT = 16_384;
  private static final Pattern ESCAPE = Pattern.compile("\\\\x(\\p{XDigit}{2})");

  // The process's name, which its user chose, comes after the cgroups, so it cannot forge them.
  private static final String SUMMARY =
      "oom-kill:constraint=.*?,(?:oom_memcg=(/.*?)|global_oom),task_memcg=(/.*?),task=(.*),pid=([0-9]{1,10}),uid=[0-9]+";
  // The kernel calls these global too. It gives the nodes of a policy, or else those of the cpuset.
  private static final String BOUND =
      "oom-kill:constraint=CONSTRAINT_(?:MEMORY_POLICY,nodemask=([0-9,-]+),cpuset=|CPUSET,.*?,mems_allowed=([0-9,-]+),global_oom)";

  private final Kernel kernel;
  private final Deque<OomReport> reports = new ArrayDeque<>();
  private @Nullable StringBuilder stat;
  private final List<OomReport.Row> processes = new ArrayList<>();
  private List<String> columns = List.of();
  private long mostAnonBytes;

  OomLog(Kernel kernel) {
    this.kernel = kernel;
  }

  /** Takes one record of {@code /dev/kmsg}. */
  void accept(String record) {
    int start = record.indexOf(';') + 1;
    // Only the kernel's own records have a priority of one digit, 0 to 7.
    if (start < 3 || record.charAt(1) != ',' || record.charAt(0) > '7') {
      return;
    }
    int end = record.indexOf('\n', start);
    String text = record.substring(start, end < 0 ? record.length() : end);
    Matcher kill = text.startsWith("oom-kill:") ? Pattern.compile(SUMMARY).matcher(text) : null;
    if (kill != null && kill.matches()) {
      add(kill);
    } else if (text.startsWith("Memory cgroup stats for ")) {
      stat = new StringBuilder();
    } else if (text.startsWith(TABLE)) {
      columns = List.of(text.substring(TABLE.length()).strip().split(" +", -1));
      processes.clear();
      mostAnonBytes = 0;
    } else if (text.startsWith("[") && columns.contains("rss")) {
      addProcess(text);
    } else if (stat != null && stat.length() < LONGEST_STAT) {
      stat.append(unescape(text)).append('\n');
    }
  }

  // The columns differ between kernels. The name is last, and may hold spaces.
  private void addProcess(String row) {
    int close = row.indexOf(']');
    try {
      String[] cells = row.substring(close + 1).stripLeading().split(" +", columns.size());
      long bytes = kernel.pageSize() * Long.parseLong(cells[columns.indexOf("rss")]);
      bytes += columns.contains(TABLES) ? Long.parseLong(cells[columns.indexOf(TABLES)]) : 0;
      long pid = Long.parseLong(row.substring(1, close).strip());
      ProcessRecord process = new ProcessRecord(pid, unescape(cells[columns.size() - 1]), bytes);
      processes.add(new OomReport.Row(Long.parseLong(cells[0]), process));
      if (columns.contains("rss_anon")) {
        long pages = Long.parseLong(cells[columns.indexOf("rss_anon")]);
        mostAnonBytes = Math.max(mostAnonBytes, kernel.pageSize() * pages);
      }
    } catch (NumberFormatException | IndexOutOfBoundsException anotherMessage) {
      return;
    }
    if (processes.size() > MOST_PROCESSES) {
      processes.remove(
          Collections.min(processes, Comparator.comparingLong(one -> one.process().bytes())));
    }
  }

  private void add(Matcher kill) {
    Optional<String> limitCgroup = Optional.ofNullable(kill.group(1)).map(OomLog::unescape);
    Optional<MemoryUse> use =
        stat == null || limitCgroup.isEmpty() ? Optional.empty() : MemoryUse.parse(stat.toString());
    // Linux 6.12 sometimes logs old statistics, with less program memory than one process has.
    use = use.filter(held -> held.program() + held.freed() >= mostAnonBytes / 2);
    reports.add(
        new OomReport(
            limitCgroup,
            unescape(kill.group(2)),
            unescape(kill.group(3)),
            Long.parseLong(kill.group(4)),
            use,
            fullNumaNodes(kill.group()),
            List.copyOf(processes)));
    stat = null;
    columns = List.of();
    processes.clear();
    mostAnonBytes = 0;
    if (reports.size() > MOST_KEPT) {
      reports.remove();
    }
  }

  private static Optional<IdSet> fullNumaNodes(String line) {
    Matcher nodes = Pattern.compile(BOUND).matcher(line);
    return nodes.lookingAt()
        ? Optional.of(IdSet.parse(nodes.group(nodes.group(1) != null ? 1 : 2)))
        : Optional.empty();
  }

  /** Removes and gives the reports whose victim's cgroup matches, the oldest first. */
  synchronized List<OomReport> claim(Predicate<String> victimCgroup) {
    try {
      kernel.drainLog(this::accept);
    } catch (KernelException | LinkageError e) {
      LOG.warn("a kill's process is unknown without the kernel's log: {}", e.getMessage());
    }
    List<OomReport> claimed = new ArrayList<>();
    reports.removeIf(report -> victimCgroup.test(report.victimCgroup()) && claimed.add(report));
    return claimed;
  }

  // The kernel writes every byte outside printable ASCII, and the backslash, as \xHH.
  private static String unescape(String text) {
    String bytes =
        ESCAPE
            .matcher(text)
            .replaceAll(
                hex ->
                    Matcher.quoteReplacement(
                        Character.toString(Integer.parseInt(hex.group(1), 16))));
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
