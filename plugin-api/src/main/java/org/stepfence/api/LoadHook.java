package org.stepfence.api;

/**
 * The hook for loading and unloading. It is a type of its own so that a plugin's older method
 * {@code load(Hook)} stays that plugin's own.
 */
public interface LoadHook extends Hook {}
