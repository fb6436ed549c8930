package org.stepfence.api;

/**
 * What {@link Plugin#load} and {@link Plugin#unload} get. It adds nothing to {@link Hook}, but
 * keeps a method {@code load(Hook)} that a plugin has for its own use from becoming a hook.
 */
public interface LoadHook extends Hook {}
