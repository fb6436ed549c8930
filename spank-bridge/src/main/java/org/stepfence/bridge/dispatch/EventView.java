package org.stepfence.bridge.dispatch;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.stepfence.api.StepHook;
import org.stepfence.spi.StepEvent;

/** A hook that SPANK does not have: a step's view, with the facts of one event. */
final class EventView extends StepView implements InvocationHandler {
  private final StepEvent event;

  EventView(Invocation invocation, StepHandle handle, StepEvent event) {
    super(invocation, handle);
    this.event = event;
  }

  /** The object for the plugin, whose type adds the event's components to {@link StepHook}. */
  <H extends StepHook> H as(Class<H> type) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, this));
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("equals")) {
      return proxy == arguments[0];
    }
    try {
      return method.getDeclaringClass().isInstance(this)
          ? method.invoke(this, arguments)
          : event.getClass().getMethod(method.getName()).invoke(event);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
