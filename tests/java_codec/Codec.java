import java.io.Externalizable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamField;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** The JDK's side of the comparison: "write FILE", "read FILE..." or "describe CLASS...". */
public final class Codec {
  private Codec() {}

  static class Base implements Serializable {
    String inherited = "base";
    long wide = Long.MIN_VALUE;
  }

  /** Its id depends on each of these kinds of member, and on its being protected. */
  protected static final class Sample extends Base implements Cloneable, Comparable<Sample> {
    static final Object SHARED = new Object();
    private static int hidden;
    boolean flag = true;
    byte small = -2;
    char letter = '\u20ac';
    short medium = -3;
    volatile int number = -4;
    float single = 1.5f;
    double real = -0.25;
    String text = "nul \0, \u00e9, \ud83e\udd80";
    Object boxed = 7L;
    Object self = this;
    Object same = text;
    Object nothing;
    TimeUnit unit = TimeUnit.SECONDS;
    Class<?> type = Base.class;
    byte[] bytes = {1, -1};
    int[][] grid = {{1}, {2, 3}};
    Object list = new ArrayList<>(Arrays.asList("a", "b"));
    Object custom = new Custom();
    transient int skipped;
    private transient int alsoSkipped;

    Sample() {}

    private Sample(int unused) {}

    @Override
    public synchronized int compareTo(Sample other) {
      Runnable counter = () -> hidden++;
      counter.run();
      return 0;
    }

    void overloaded(String... any) {}

    static native void overloaded(int[] any);
  }

  /** Writes primitive data, in a short block and in long ones, around an object. */
  public static final class Custom extends Base implements Externalizable {
    private static final long serialVersionUID = -42L;

    @Override
    public void writeExternal(ObjectOutput out) throws IOException {
      out.writeInt(1);
      out.writeObject("between");
      out.write(new byte[1500]);
    }

    @Override
    public void readExternal(ObjectInput in) {}
  }

  interface Marker extends Serializable {}

  interface Action extends Serializable {
    void act();
  }

  public static void main(String[] args) throws Exception {
    for (String argument : Arrays.copyOfRange(args, 1, args.length)) {
      if (args[0].equals("write")) {
        write(new File(argument, "sample"), new Sample());
        write(new File(argument, "long-text"), new String(new char[40_000]).replace('\0', '\u00e9'));
      } else if (args[0].equals("read")) {
        try (ObjectInputStream in = new ObjectInputStream(new FileInputStream(argument))) {
          System.out.println(show(in.readObject()));
        }
      } else {
        ObjectStreamClass stream = ObjectStreamClass.lookup(Class.forName(argument));
        StringBuilder line = new StringBuilder().append(stream.getSerialVersionUID());
        for (ObjectStreamField field : stream.getFields()) {
          line.append(' ').append(field.getName());
        }
        System.out.println(line);
      }
    }
  }

  private static void write(File file, Object value) throws IOException {
    try (ObjectOutputStream out = new ObjectOutputStream(new FileOutputStream(file))) {
      out.writeObject(value);
    }
  }

  private static String show(Object value) {
    if (value instanceof String) {
      String text = (String) value;
      return text.length() + " chars ending " + (int) text.charAt(text.length() - 1);
    }
    if (!(value instanceof Sample)) {
      return String.valueOf(value);
    }
    Sample s = (Sample) value;
    boolean sameText = s.text.equals(new Sample().text);
    return Arrays.asList(s.inherited, s.wide, s.flag, s.number, s.real, sameText, s.boxed, s.unit,
        s.type, s.list).toString();
  }
}
