# Turns the sorted samples of bench-rows.sh into a Markdown table.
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

function base(measure) { return measure == "guest" ? "slurm" : "none" }

function timing(measure, mode, steps,    middle, text) {
  middle = figure(measure, mode, 0.5, steps)
  text = sprintf("%.1f (%.1f to %.1f)", middle, figure(measure, mode, 0.25, steps), figure(measure, mode, 0.75, steps))
  return mode == base(measure) ? text : sprintf("**%.2fx**, %s", middle / figure(measure, base(measure), 0.5, steps), text)
}

function row(measure, title, none, service, embedded, target) {
  if (measure in measured) printf "| %s | %s | %s | %s | %s |\n", title, none, service, embedded, target
}

function timings(measure, title, target, steps) {
  if (measure in measured)
    row(measure, title, timing(measure, base(measure), steps), timing(measure, "service", steps), timing(measure, "embedded", steps), target)
}

function mib(measure, mode) { return median(measure, mode) / 1024 }

function added(mode) { return sprintf("**%+.2f**", mib("step-memory", mode) - mib("step-memory", "none")) }

function flat(measure, title, format, unit) {
  row(measure, title " after 1,000 and 5,000 steps", "", \
    sprintf(format " and " format, median(measure, "early") / unit, median(measure, "late") / unit), "", "flat")
}

END {
  print "| Measure: median (quartiles) | No plugin | Node service | Embedded | Targets |"
  print "|---|---|---|---|---|"
  timings("latency", "`srun true`, ms", "at most 1.05x; 3.5x")
  timings("rate", "Steps per second, 16 at a time", "at least 0.95x; 0.3x", 48)
  timings("tasks", "One step of 128 tasks, ms", "at most 1.10x; 2x")
  timings("rules", "`srun true` under 10,000 rules, ms", "")
  row("step-memory", "Anonymous MiB per step, of 128", sprintf("%.2f", mib("step-memory", "none")), \
    added("service"), added("embedded"), "at most +0.3; +22")
  row("service-memory", "The service's anonymous MiB at 128 steps", "", \
    sprintf("**%.1f**", mib("service-memory", "service")), "", "at most 64")
  row("idle", "The service's CPU while they idle, % of a core", "", \
    sprintf("**%.2f**", median("idle", "service") / 1e4), "", "under 0.5")
  flat("flat-memory", "Anonymous MiB", "%.1f", 1024)
  flat("flat-threads", "Threads", "%d", 1)
  flat("flat-descriptors", "Descriptors", "%d", 1)
  timings("guest", "Guest: `srun true`, ms, in our own tree against Slurm's cgroup plugins", "at most 1.0x; none")
  if ("guest" in measured)
    row("guest", "Guest: the same with neither, under proctrack/linuxproc", timing("guest", "none"), "", "", "")
  row("watched", "Guest: the service's CPU while 128 fenced steps idle, % of a core", "", \
    sprintf("**%.2f**", median("watched", "service") / 1e4), "", "")
}
