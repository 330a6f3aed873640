import java.io.IOException;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.security.authentication.client.AuthenticationException;
import org.apache.hadoop.security.authentication.server.AuthenticationToken;
import org.apache.hadoop.security.authentication.server.KerberosAuthenticationHandler;

/**
 * Hadoop's SPNEGO for every client but the harness, which counts as the daemons' user. One test
 * process talks to several KDCs, and Kerberos's library reads one settings file per process.
 */
public final class SpnegoExceptHarness extends KerberosAuthenticationHandler {
  @Override
  public AuthenticationToken authenticate(HttpServletRequest request, HttpServletResponse response)
      throws IOException, AuthenticationException {
    if (String.valueOf(request.getHeader("User-Agent")).startsWith("ureq/")) {
      return new AuthenticationToken("hadoop", "hadoop", getType());
    }
    return super.authenticate(request, response);
  }
}
