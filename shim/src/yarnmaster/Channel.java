package yarnmaster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;

/**
 * Two inherited pipes to the master. A message is a count of fields, then each with its length.
 * Standard input and output stay the program's.
 */
final class Channel {
  private final DataInputStream in;
  private final DataOutputStream out;

  Channel() throws IOException {
    in = new DataInputStream(
        new BufferedInputStream(new FileInputStream(System.getenv("YARNMASTER_ORDERS"))));
    out = new DataOutputStream(
        new BufferedOutputStream(new FileOutputStream(System.getenv("YARNMASTER_REPORTS"))));
  }

  byte[][] receive() throws IOException {
    byte[][] fields = new byte[in.readInt()][];
    for (int i = 0; i < fields.length; i++) {
      fields[i] = new byte[in.readInt()];
      in.readFully(fields[i]);
    }
    return fields;
  }

  /** The master's first message: names and values in turn. Secrets are safe here, unlike in -D. */
  void receiveSystemProperties() throws IOException {
    byte[][] fields = receive();
    for (int i = 0; i < fields.length; i += 2) {
      System.setProperty(text(fields[i]), text(fields[i + 1]));
    }
  }

  /** Fields that are not byte arrays go as text. */
  void send(Object... fields) throws IOException {
    // Running out of memory must not leave half a message behind.
    byte[][] encoded = new byte[fields.length][];
    for (int i = 0; i < fields.length; i++) {
      Object field = fields[i];
      encoded[i] = field instanceof byte[] ? (byte[]) field : field.toString().getBytes(UTF_8);
    }
    synchronized (out) {
      out.writeInt(encoded.length);
      for (byte[] field : encoded) {
        out.writeInt(field.length);
        out.write(field);
      }
      out.flush();
    }
  }

  static String text(byte[] field) {
    return new String(field, UTF_8);
  }
}
