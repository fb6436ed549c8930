# Turns the sorted samples of lab/bench into Markdown tables.
{ value[$1, $2, ++count[$1, $2]] = $3; measured[$1] }

function quantile(measure, mode, share,    place, below) {
  place = 1 + share * (count[measure, mode] - 1)
  below = int(place)
  return value[measure, mode, below] + \
    (place - below) * (value[measure, mode, below + 1] - value[measure, mode, below])
}

function median(measure, mode) { return quantile(measure, mode, 0.5) }

# With `steps`, a rate: that many steps in each sample's time. Else milliseconds.
function figure(measure, mode, share, steps) {
  return steps ? steps * 1e6 / quantile(measure, mode, 1 - share) : quantile(measure, mode, share) / 1000
}

function spread(measure, mode, steps) {
  return sprintf("%.1f (%.1f to %.1f)", figure(measure, mode, 0.5, steps), \
    figure(measure, mode, 0.25, steps), figure(measure, mode, 0.75, steps))
}

function ratio(measure, mode, steps) {
  return sprintf("%.2f", figure(measure, mode, 0.5, steps) / figure(measure, "stock", 0.5, steps))
}

# A table is printed only once it has a row.
function table(titles) { heading = titles }

function row(measure, cells,    rule) {
  if (!(measure in measured)) return
  if (heading) {
    rule = heading
    gsub(/[^|]+/, "---", rule)
    printf "%s| %s |\n|%s|\n", tables++ ? "\n" : "", heading, rule
    heading = ""
  }
  print "| " cells " |"
}

function verdict(target, met) { return target (met ? ": met" : ": **missed**") }

function timings(measure, title, mode, floor, target, steps,    times) {
  if (!(measure in measured)) return
  times = ratio(measure, mode, steps) + 0
  if (target) target = verdict((steps ? "at least " : "at most ") target "x", steps ? times >= target + 0 : times <= target + 0)
  row(measure, sprintf("%s | %s | **%.2fx**, %s | %s | %s", title, spread(measure, "stock", steps), times, \
    spread(measure, mode, steps), floor ? ratio(measure, floor, steps) "x" : "", target))
}

function added(measure, mode) { return median(measure, mode) - median(measure, "stock") }

function flat(measure, title, format, unit) {
  row(measure, sprintf("%s after 1,000 and 5,000 steps | " format " and " format " | flat", title, \
    median(measure, "early") / unit, median(measure, "late") / unit))
}

function growth(measure, title, counts,    steps, i) {
  for (i = 1; i <= split(counts, steps, " "); i++)
    row(measure "-cpu", sprintf("%s | %d | %.1f | %.2f | %.2f", title, steps[i], median(measure "-memory", steps[i]) / 1024, \
      median(measure "-cpu", steps[i]) / 1e4, median(measure "-status", steps[i]) / 1e6))
}

function counted(what, part, mode) {
  return what == "instructions" ? sprintf("%.1f", median(what "-" part, mode) / 1e6) : median(what "-" part, mode)
}

function counts(title, mode,    parts, i, cells) {
  for (i = 1; i <= split("srun slurmstepd service", parts, " "); i++)
    cells = cells sprintf(" | %s, %s, %s", counted("instructions", parts[i], mode), \
      counted("enter", parts[i], mode), counted("openat", parts[i], mode))
  row("instructions-srun", title cells)
}

function controller(title, mode,    nodes, i, cells) {
  for (i = 1; i <= split("1 8 32", nodes, " "); i++)
    cells = cells sprintf(" | %d, %.1f", median("controller-calls-" nodes[i], mode), \
      median("controller-bytes-" nodes[i], mode) / 1024)
  row("controller-calls-1", title cells)
}

END {
  table("Through the node service | Stock Slurm | With stepfence | Floor | Target")
  timings("jobs", "120 short batch jobs, ms", "service", "floor-options", 1.05)
  timings("latency", "`srun true`, ms", "service", "floor-options", 1.03)
  timings("rate", "Steps per second, 16 at a time", "service", "floor-options", 0.97, 48)
  timings("tasks", "One step of 128 tasks, ms", "service", "floor-options")
  timings("rules", "`srun true` under 10,000 rules, ms", "service", "floor-options")
  timings("beside", "Guest: `srun true` with caps and a quota beside task/cgroup, ms", "service", "floor-beside", 1.04)
  timings("own", "Guest: `srun true` in our own tree, against Slurm's cgroup plugins, ms", "service", "floor-own", "1.00")
  timings("own", "Guest: the same with no cgroups and no plugin, ms", "neither")

  table("With an embedded JVM | Stock Slurm | With stepfence | Floor | Target")
  timings("latency", "`srun true`, ms", "embedded", "floor-jvm", 2.3)
  timings("rules", "`srun true` under 10,000 rules, ms", "embedded", "floor-jvm", 4)
  timings("rate", "Steps per second, 16 at a time", "embedded", "floor-jvm", "", 48)
  timings("tasks", "One step of 128 tasks, ms", "embedded", "floor-jvm")
  timings("own", "Guest: `srun true` in our own tree, ms", "embedded")
  if ("latency" in measured)
    step = verdict(sprintf("at most +%.1f, as a step", added("latency", "embedded") / 1000), \
      added("client", "embedded") <= added("latency", "embedded"))
  row("client", sprintf("sbatch with one empty client hook, ms | %s | **%+.1f**, %s | %+.1f | %s", spread("client", "stock"), \
    added("client", "embedded") / 1000, spread("client", "embedded"), added("client", "floor-client") / 1000, step))

  table("Commands | The last release | This one | Floor | Target")
  timings("status", "`status` on a node without jobs, ms", "service", "", 0.5)
  timings("metrics", "`metrics` there, ms", "service", "", 0.5)
  timings("report", "`report --since` on a million records, ms", "service", "", 0.5)

  table("Memory and CPU | Measured | Target")
  row("step-memory", sprintf("Anonymous MiB added to each slurmstepd: service; embedded | %.2f; %.2f | ", \
    added("step-memory", "service") / 1024, added("step-memory", "embedded") / 1024))
  mib = median("service-memory", "service") / 1024
  row("service-memory", sprintf("The service's anonymous MiB at 128 steps | %.1f | %s", mib, verdict("at most 64", mib <= 64)))
  row("idle", sprintf("Its CPU while they idle, %% of a core | %.2f | ", median("idle", "service") / 1e4))
  cpu = median("watched", "service") / 1e4
  row("watched", sprintf("Guest: the same with 128 fenced steps of one job, under `MaxProcesses` | %.2f | %s", cpu, verdict("at most 1", cpu <= 1)))
  cpu = median("watched-jobs", "service") / 1e4
  row("watched-jobs", sprintf("Guest: the same in 128 jobs | %.2f | %s", cpu, verdict("at most 1", cpu <= 1)))
  flat("flat-memory", "Its anonymous MiB", "%.1f", 1024)
  flat("flat-threads", "Its threads", "%d", 1)
  flat("flat-descriptors", "Its descriptors", "%d", 1)

  table("Cluster | Live steps | The service's MiB | Its CPU, % of a core | `status`, s")
  growth("growth", "Native", "128 256 512")
  growth("fenced", "Guest, beside task/cgroup", "64 128 256")

  table("One launch: million instructions, system calls, files opened | srun | slurmd, slurmstepd and the task | The service")
  counts("Stock Slurm with its cgroup plugins", "stock")
  counts("Caps and a quota beside them", "beside")
  counts("The floor of that", "floor-beside")
  counts("Our own tree", "own")
  counts("The floor of that", "floor-own")

  table("One job at the controller: calls, KiB | 1 node | 8 nodes | 32 nodes")
  controller("Stock Slurm", "stock")
  controller("A cap by partition", "by-partition")
  controller("A cap by partition, for each CPU", "by-cpu")
}
