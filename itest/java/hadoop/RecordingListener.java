import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.server.nodemanager.ContainerStateTransitionListener;
import org.apache.hadoop.yarn.server.nodemanager.Context;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerEvent;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerImpl;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ContainerState;

/** Writes each launch context, as the NodeManager received it, to launch-contexts/CONTAINER. */
public final class RecordingListener implements ContainerStateTransitionListener {
  public RecordingListener() {}

  @Override
  public void init(Context context) {}

  @Override
  public void preTransition(ContainerImpl container, ContainerState state, ContainerEvent event) {
    if (state != ContainerState.NEW) {
      return;
    }
    try {
      Path dir = Files.createDirectories(Paths.get("launch-contexts"));
      Files.write(dir.resolve(container.getContainerId().toString()), describe(container));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void postTransition(
      ContainerImpl container, ContainerState before, ContainerState after, ContainerEvent event) {}

  private static List<String> describe(ContainerImpl container) throws IOException {
    ContainerLaunchContext context = container.getLaunchContext();
    List<String> lines = new ArrayList<>();
    lines.add("size " + container.getResource());
    context.getCommands().forEach(word -> lines.add("word " + word));
    context.getEnvironment().forEach((name, value) -> lines.add("env " + name + "=" + value));
    context.getApplicationACLs().forEach((kind, acl) -> lines.add("acl " + kind + "=" + acl));
    context.getServiceData().forEach((name, data) ->
        lines.add("service " + name + "=" + new String(bytes(data), StandardCharsets.UTF_8)));
    context.getLocalResources().forEach((link, file) -> lines.add(String.join(" ",
        "file " + link, file.getType().name(), file.getVisibility().name(),
        file.getResource().getScheme(), file.getResource().getHost(),
        Integer.toString(file.getResource().getPort()), file.getResource().getFile(),
        Long.toString(file.getSize()))));
    Credentials credentials = new Credentials();
    if (context.getTokens() != null) {
      credentials.readTokenStorageStream(
          new DataInputStream(new ByteArrayInputStream(bytes(context.getTokens()))));
    }
    credentials.getAllTokens().forEach(token -> lines.add("token " + token.getKind()));
    credentials.getAllSecretKeys().forEach(alias -> lines.add("secret " + alias));
    return lines;
  }

  private static byte[] bytes(ByteBuffer buffer) {
    // The NodeManager has read some of these already.
    byte[] bytes = new byte[buffer.limit()];
    buffer.duplicate().rewind().get(bytes);
    return bytes;
  }
}
