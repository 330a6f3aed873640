import java.io.File;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.KdcConfigKey;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/**
 * A KDC on loopback. Takes its realm, its port, the daemons' principal, the user's, and the hosts
 * of web services. Writes daemons.keytab, and a keytab and a ticket cache each for "user", "viewer"
 * and "stranger". Then it prints "ready".
 */
public final class Kdc {
  private Kdc() {}

  public static void main(String[] args) throws Exception {
    SimpleKdcServer kdc = new SimpleKdcServer();
    kdc.setWorkDir(new File("."));
    kdc.setKdcRealm(args[0]);
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcTcpPort(Integer.parseInt(args[1]));
    kdc.setAllowUdp(false);
    // The JDK's client and Kerby race over the connection that carries the second round.
    kdc.getKdcConfig().setBoolean(KdcConfigKey.PREAUTH_REQUIRED, false);
    kdc.init();
    kdc.start();

    for (int host = 4; host < args.length; host++) {
      kdc.createPrincipal("HTTP/" + args[host] + "@" + args[0]);
    }
    kdc.createAndExportPrincipals(new File("daemons.keytab"), args[2]);
    logIn(kdc, "user", args[3]);
    logIn(kdc, "viewer", "viewer@" + args[0]);
    logIn(kdc, "stranger", "stranger@" + args[0]);
    System.out.println("ready");
  }

  private static void logIn(SimpleKdcServer kdc, String name, String principal) throws Exception {
    File keytab = new File(name + ".keytab");
    kdc.createPrincipal(principal);
    kdc.getKadmin().exportKeytab(keytab, principal);
    KrbClient client = kdc.getKrbClient();
    client.storeTicket(client.requestTgt(principal, keytab), new File(name + ".tickets"));
  }
}
