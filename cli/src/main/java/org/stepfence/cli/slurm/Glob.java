package org.stepfence.cli.slurm;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Expands a pattern as glob(3) does. */
public final class Glob {
  private Glob() {}

  /** The paths that exist and match, sorted. A relative pattern starts in the folder. */
  public static List<Path> expand(Path folder, String pattern) {
    List<Path> matches = List.of(pattern.startsWith("/") ? Path.of("/") : folder);
    for (String part : pattern.split("/", -1)) {
      matches = matches.stream().flatMap(parent -> children(parent, part).stream()).toList();
    }
    return matches;
  }

  private static List<Path> children(Path parent, String part) {
    List<Path> children = new ArrayList<>();
    try {
      if (!part.matches(".*[*?\\[].*")) {
        return Stream.of(parent.resolve(part)).filter(path -> !Files.notExists(path)).toList();
      }
      // To glob(3), braces are plain characters.
      try (DirectoryStream<Path> all = Files.newDirectoryStream(parent, part.replace("{", "\\{"))) {
        all.forEach(children::add);
      }
    } catch (IOException | IllegalArgumentException | DirectoryIteratorException e) {
      return List.of();
    }
    return children.stream()
        .filter(path -> part.startsWith(".") || !String.valueOf(path.getFileName()).startsWith("."))
        .sorted()
        .toList();
  }
}
