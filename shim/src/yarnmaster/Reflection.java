package yarnmaster;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Calls by name, because declared types differ between the Sparks that one build serves. */
final class Reflection {
  private Reflection() {}

  /** The instance of a Scala object. */
  static Object scalaObject(String name) throws Exception {
    return Class.forName(name + "$").getField("MODULE$").get(null);
  }

  static Object create(String type, Object... arguments) throws Exception {
    for (Constructor<?> constructor : Class.forName(type).getConstructors()) {
      if (accepts(constructor, arguments)) {
        return constructor.newInstance(arguments);
      }
    }
    throw new NoSuchMethodException("new " + type);
  }

  static Object call(Object target, String name, Object... arguments) throws Exception {
    return invoke(target.getClass(), target, name, arguments);
  }

  static Object callStatic(String type, String name, Object... arguments) throws Exception {
    return invoke(Class.forName(type), null, name, arguments);
  }

  /** What the called code threw. */
  static Throwable unwrap(Throwable thrown) {
    while (thrown instanceof InvocationTargetException) {
      thrown = thrown.getCause();
    }
    return thrown;
  }

  private static Object invoke(Class<?> type, Object target, String name, Object[] arguments)
      throws Exception {
    for (Method method : type.getMethods()) {
      if (method.getName().equals(name) && accepts(method, arguments)) {
        // The method is public, but the class that overrides it may not be.
        method.setAccessible(true);
        return method.invoke(target, arguments);
      }
    }
    throw new NoSuchMethodException(type.getName() + "." + name);
  }

  private static boolean accepts(Executable executable, Object[] arguments) {
    Class<?>[] types = executable.getParameterTypes();
    boolean fits = types.length == arguments.length;
    for (int i = 0; fits && i < types.length; i++) {
      Object argument = arguments[i];
      fits = argument == null
          || types[i].isInstance(argument)
          || (types[i] == boolean.class && argument instanceof Boolean);
    }
    return fits;
  }
}
