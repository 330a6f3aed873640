//! Where one attempt serves the API, and the client that calls it.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{self, Certificate, Channel, ClientTlsConfig};
use tonic::{Request, Status};

use super::Access;
use super::v1::driver_service_client::DriverServiceClient;

const TIME_LIMIT: Duration = Duration::from_secs(20);

pub type Client = DriverServiceClient<InterceptedService<Channel, Access>>;

/// The content of the file by which a driver finds the API.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Endpoint {
    /// `HOST:PORT`
    pub address: String,
    #[serde(flatten)]
    pub access: Access,
}

impl Endpoint {
    pub fn new(host: &str, port: u16, access: Access) -> Self {
        let is_bare_ipv6 = host.parse::<std::net::Ipv6Addr>().is_ok();
        let address =
            if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
        Self { address, access }
    }

    /// Replaces `path` in one step with a file that only this user can read.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
            return Err(io::Error::other("it exists, and is not a plain file"));
        }
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(&serde_json::to_vec_pretty(self)?)?;
        file.persist(path)?;
        Ok(())
    }

    /// Whatever else may have the port by now fails the handshake, and never sees the secret.
    pub async fn connect(&self) -> Result<Client, transport::Error> {
        Ok(DriverServiceClient::with_interceptor(self.channel().await?, self.access.clone()))
    }

    /// A connection whose calls carry no secret.
    pub async fn channel(&self) -> Result<Channel, transport::Error> {
        let tls = ClientTlsConfig::new()
            .ca_certificate(Certificate::from_pem(&self.access.root_certificate))
            .domain_name(&self.access.server_name)
            .timeout(TIME_LIMIT);
        let server = transport::Endpoint::from_shared(format!("https://{}", self.address))?;
        server.tls_config(tls)?.connect_timeout(TIME_LIMIT).timeout(TIME_LIMIT).connect().await
    }
}

impl Interceptor for Access {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let value = AsciiMetadataValue::try_from(format!("Bearer {}", self.secret));
        let mut value = value.map_err(|_| Status::unauthenticated("the secret is damaged"))?;
        value.set_sensitive(true);
        request.metadata_mut().insert("authorization", value);
        Ok(request)
    }
}
