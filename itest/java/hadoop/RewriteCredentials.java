import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.token.Token;

/**
 * Reads a token file and prints its entries, adds a token and a secret, and writes the result in
 * each format, to the file's name followed by the format's.
 */
public final class RewriteCredentials {
  private RewriteCredentials() {}

  public static void main(String[] args) throws Exception {
    File file = new File(args[0]);
    Credentials credentials = Credentials.readTokenStorageFile(file, new Configuration(false));
    credentials
        .getTokenMap()
        .forEach(
            (alias, token) ->
                System.out.printf(
                    "token [%s] %s [%s] %d %s%n",
                    alias,
                    token.getKind(),
                    token.getService(),
                    token.getIdentifier().length,
                    text(token.getPassword())));
    credentials
        .getSecretKeyMap()
        .forEach((alias, key) -> System.out.printf("secret [%s] %s%n", alias, text(key)));

    Token<?> token = new Token<>(new byte[128], new byte[] {-1}, new Text("JAVA"), new Text("j:1"));
    credentials.addToken(new Text("java"), token);
    credentials.addSecretKey(new Text("java"), new byte[] {0, -128});
    for (Credentials.SerializedFormat format : Credentials.SerializedFormat.values()) {
      try (DataOutputStream out = new DataOutputStream(new FileOutputStream(file + "." + format))) {
        credentials.writeTokenStorageToStream(out, format);
      }
    }
  }

  private static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }
}
