package org.stepfence.api;

/**
 * One task of a step on this node.
 *
 * @param localId {@code S_TASK_ID}: its place on this node, from 0
 * @param globalId {@code S_TASK_GLOBAL_ID}: its rank in the step
 * @param pid {@code S_TASK_PID}
 */
public record Task(int localId, int globalId, long pid) {}
