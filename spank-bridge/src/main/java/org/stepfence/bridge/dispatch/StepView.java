package org.stepfence.bridge.dispatch;

import java.util.List;
import java.util.Optional;
import org.stepfence.api.Environment;
import org.stepfence.api.Fence;
import org.stepfence.api.Job;
import org.stepfence.api.Resume;
import org.stepfence.api.RunningStep;
import org.stepfence.api.Step;
import org.stepfence.api.StepSetup;
import org.stepfence.api.Task;

/** A hook in slurmstepd. Each plugin method's type shows only the part that is valid there. */
class StepView extends HookView implements StepSetup, Resume {
  final StepState state;

  StepView(StepState state, Member member, Call call, List<Action> earlier) {
    super(state.facts, member, call, earlier);
    this.state = state;
  }

  @Override
  public Job job() {
    return new JobOnNode(facts, state.items, state.answers);
  }

  @Override
  public Step step() {
    return new StepOnNode(state.items, state.answers.shim);
  }

  @Override
  public String nodeName() {
    return facts.nodeName();
  }

  @Override
  public Environment environment() {
    return new EditedEnvironment(this, Action.Scope.JOB, state.answers);
  }

  @Override
  public List<Task> tasks() {
    return state.tasks;
  }

  @Override
  public Optional<Fence> fence() {
    return state.fence;
  }

  @Override
  public RunningStep running() {
    return state;
  }

  @Override
  public void tell(String message) {
    state.tell(message);
  }
}
