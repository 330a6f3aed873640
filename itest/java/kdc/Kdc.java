import java.io.File;
import org.apache.kerby.kerberos.kerb.client.KrbClient;
import org.apache.kerby.kerberos.kerb.server.KdcConfigKey;
import org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;

/**
 * A KDC on loopback. Takes its realm, its port, the daemons' principal and the user's. Writes
 * daemons.keytab, user.keytab and the ticket cache user.tickets, and then prints "ready".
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

    File userKeytab = new File("user.keytab");
    kdc.createAndExportPrincipals(new File("daemons.keytab"), args[2]);
    kdc.createPrincipal(args[3]);
    kdc.getKadmin().exportKeytab(userKeytab, args[3]);
    KrbClient client = kdc.getKrbClient();
    client.storeTicket(client.requestTgt(args[3], userKeytab), new File("user.tickets"));
    System.out.println("ready");
  }
}
