import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;

/**
 * Stands where Spark's shuffle service would, and writes each application's service data to
 * service-data/APP_ID in the NodeManager's working directory. It serves no blocks.
 */
public final class RecordingService extends AuxiliaryService {
  public RecordingService() {
    super("spark_shuffle");
  }

  @Override
  public void initializeApplication(ApplicationInitializationContext context) {
    ByteBuffer data = context.getApplicationDataForService().duplicate();
    byte[] bytes = new byte[data.remaining()];
    data.get(bytes);
    try {
      Path dir = Files.createDirectories(Paths.get("service-data"));
      Path partial = Files.write(dir.resolve("partial"), bytes);
      Path record = dir.resolve(context.getApplicationId().toString());
      Files.move(partial, record, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void stopApplication(ApplicationTerminationContext context) {}

  @Override
  public ByteBuffer getMetaData() {
    return ByteBuffer.allocate(0);
  }
}
