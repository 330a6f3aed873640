import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.security.proto.SecurityProtos;
import org.apache.hadoop.thirdparty.protobuf.DescriptorProtos.FileDescriptorSet;
import org.apache.hadoop.yarn.proto.YarnProtos;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;

/** Writes the descriptors of YARN's messages, as Hadoop's jars have them, to the named file. */
public final class WriteDescriptors {
  private WriteDescriptors() {}

  public static void main(String[] args) throws IOException {
    FileDescriptorSet descriptors =
        FileDescriptorSet.newBuilder()
            .addFile(SecurityProtos.getDescriptor().toProto())
            .addFile(YarnProtos.getDescriptor().toProto())
            .addFile(YarnServiceProtos.getDescriptor().toProto())
            .build();
    try (OutputStream out = Files.newOutputStream(Paths.get(args[0]))) {
      descriptors.writeTo(out);
    }
  }
}
