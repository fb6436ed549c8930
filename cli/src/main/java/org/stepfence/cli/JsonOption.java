package org.stepfence.cli;

import picocli.CommandLine.Option;

/** The option that every command with data has. */
final class JsonOption {
  @Option(names = "--json", description = "Print JSON, one document a line.")
  boolean wanted;
}
