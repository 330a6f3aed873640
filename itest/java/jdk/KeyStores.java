import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/**
 * Fills a folder with keys for TLS, given the folder and a password. "signed" is signed by "ca",
 * and "self" by itself. Neither names a host, as keytool's defaults have it.
 */
public final class KeyStores {
  private static Path folder;
  private static char[] password;

  private KeyStores() {}

  public static void main(String[] args) throws Exception {
    folder = Paths.get(args[0]);
    password = args[1].toCharArray();
    generate("ca", "-keyalg", "RSA", "-ext", "bc:c");
    generate("signed", "-keyalg", "RSA", "-signer", "ca");
    generate("self", "-keyalg", "EC");
    KeyStore all = KeyStore.getInstance("PKCS12");
    try (InputStream in = Files.newInputStream(folder.resolve("all.p12"))) {
      all.load(in, password);
    }
    for (String type : new String[] {"pkcs12", "jks"}) {
      for (String name : new String[] {"ca", "signed", "self"}) {
        KeyStore keys = empty(type);
        keys.setKeyEntry(name, all.getKey(name, password), password, all.getCertificateChain(name));
        store(keys, name + "." + type);
        KeyStore trust = empty(type);
        trust.setCertificateEntry(name, all.getCertificate(name));
        store(trust, "trust-" + name + "." + type);
      }
    }
    StringBuilder chain = new StringBuilder();
    for (Certificate certificate : all.getCertificateChain("signed")) {
      chain.append(pem("CERTIFICATE", certificate.getEncoded()));
    }
    String key = pem("PRIVATE KEY", all.getKey("signed", password).getEncoded());
    Files.write(folder.resolve("signed.pem"), chain.toString().getBytes(StandardCharsets.UTF_8));
    Files.write(folder.resolve("signed.key"), key.getBytes(StandardCharsets.UTF_8));
  }

  private static void generate(String name, String... options) throws Exception {
    List<String> command = new ArrayList<>(Arrays.asList(
        System.getProperty("java.home") + "/bin/keytool", "-genkeypair", "-alias", name,
        "-dname", "CN=" + name, "-validity", "7300", "-startdate", "-1d",
        "-keystore", "all.p12", "-storepass", new String(password)));
    command.addAll(Arrays.asList(options));
    if (new ProcessBuilder(command).directory(folder.toFile()).inheritIO().start().waitFor() != 0) {
      throw new IllegalStateException("keytool could not make " + name);
    }
  }

  private static KeyStore empty(String type) throws Exception {
    KeyStore store = KeyStore.getInstance(type);
    store.load(null, null);
    return store;
  }

  private static void store(KeyStore store, String name) throws Exception {
    try (OutputStream out = Files.newOutputStream(folder.resolve(name))) {
      store.store(out, password);
    }
  }

  private static String pem(String label, byte[] der) {
    String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
    return "-----BEGIN " + label + "-----\n" + text + "\n-----END " + label + "-----\n";
  }
}
