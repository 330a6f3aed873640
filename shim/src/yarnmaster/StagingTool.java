package yarnmaster;

import static yarnmaster.Reflection.call;
import static yarnmaster.Reflection.create;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.FileNotFoundException;
import java.io.OutputStream;

/** Does one thing on a file system for which only the site's Java classes have a client. */
public final class StagingTool {
  private StagingTool() {}

  public static void main(String[] ignored) throws Exception {
    Channel channel = new Channel();
    channel.receiveSystemProperties();
    byte[][] order = channel.receive();
    try {
      Hadoop hadoop = new Hadoop();
      Object credentials = create("org.apache.hadoop.security.Credentials");
      call(credentials, "readTokenStorageStream", new DataInputStream(new ByteArrayInputStream(order[2])));
      Object user = hadoop.sparkUser();
      call(user, "addCredentials", credentials);
      channel.send((Object[]) Hadoop.runAs(user, () -> attempt(hadoop, order)));
    } catch (Throwable thrown) {
      channel.send("failed", Reflection.unwrap(thrown));
    }
    // Some clients leave threads behind.
    Runtime.getRuntime().halt(0);
  }

  private static Object[] attempt(Hadoop hadoop, byte[][] order) {
    try {
      Object path = create("org.apache.hadoop.fs.Path", Channel.text(order[1]));
      Object fileSystem = call(path, "getFileSystem", hadoop.newConfiguration());
      return perform(Channel.text(order[0]), fileSystem, path, order[3]);
    } catch (Exception wrapped) {
      Throwable thrown = Reflection.unwrap(wrapped);
      return new Object[] {thrown instanceof FileNotFoundException ? "missing" : "failed", thrown};
    }
  }

  private static Object[] perform(String action, Object fileSystem, Object path, byte[] content)
      throws Exception {
    switch (action) {
      case "delete":
        // False means either that nothing was there, or that it still is.
        boolean isDeleted = (Boolean) call(fileSystem, "delete", path, true);
        if (!isDeleted && (Boolean) call(fileSystem, "exists", path)) {
          return new Object[] {"failed", "the file system declined"};
        }
        return new Object[] {"done"};
      case "write":
        // Creating a file would bring back a directory that the client has just deleted.
        call(fileSystem, "getFileStatus", call(path, "getParent"));
        try (OutputStream out = (OutputStream) call(fileSystem, "create", path)) {
          out.write(content);
        }
        return new Object[] {"done"};
      default:
        Object status = call(fileSystem, "getFileStatus", path);
        long size = (Long) call(status, "getLen");
        if (action.equals("stat")) {
          return new Object[] {"done", size, call(status, "getModificationTime")};
        }
        byte[] bytes = new byte[Math.toIntExact(size)];
        try (DataInputStream in = (DataInputStream) call(fileSystem, "open", path)) {
          in.readFully(bytes);
        }
        return new Object[] {"done", bytes};
    }
  }
}
