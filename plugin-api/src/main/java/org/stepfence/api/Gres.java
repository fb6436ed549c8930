package org.stepfence.api;

import java.util.Optional;

/**
 * A generic resource that a job has on this node.
 *
 * @param name such as {@code gpu}
 * @param type such as {@code a100}
 * @param indices the devices, by their order in gres.conf; empty for a resource that has no files
 */
public record Gres(String name, Optional<String> type, long count, IdSet indices) {}
