//! Hadoop IPC with token authentication. No other module knows which library speaks it.

use std::collections::HashMap;
use std::time::Duration;

use hadoop_native::HadoopError;
use hadoop_native::config::Configuration;
use hadoop_native::rpc::{RpcCallError, RpcConnection, RpcConnectionSettings};
use prost::Message;
use tokio::runtime::Handle;

use super::exception::Exception;
use super::settings::{IpcSettings, SASL_MECHANISM};
use crate::hadoop::Token;

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// No answer came. The daemon may have acted on the call.
    #[error("{0}")]
    Transport(String),
    #[error(transparent)]
    Remote(Exception),
    #[error("cannot authenticate: {0}")]
    Authentication(String),
    #[error("cannot read the answer: {0}")]
    Malformed(String),
}

impl CallError {
    /// Whether the same call may succeed later, or at another daemon.
    pub(super) fn is_temporary(&self) -> bool {
        match self {
            Self::Transport(_) => true,
            Self::Remote(exception) => exception.is_temporary(),
            Self::Authentication(_) | Self::Malformed(_) => false,
        }
    }

    pub(super) fn is_invalid_token(&self) -> bool {
        self.exception().is_some_and(|exception| exception.name() == "InvalidToken")
    }

    pub(super) fn exception(&self) -> Option<&Exception> {
        match self {
            Self::Remote(exception) => Some(exception),
            _ => None,
        }
    }
}

impl From<HadoopError> for CallError {
    fn from(error: HadoopError) -> Self {
        match error {
            HadoopError::IOError(error) => Self::Transport(error.to_string()),
            HadoopError::RPCError(class, text) | HadoopError::FatalRPCError(class, text) => {
                Self::Remote(Exception::new(&class, &text))
            }
            HadoopError::SASLError(reason) => Self::Authentication(reason),
            other => Self::Malformed(other.to_string()),
        }
    }
}

/// One authenticated connection. Connecting and each call have a time limit.
pub(super) struct Connection(RpcConnection<()>);

impl Connection {
    pub async fn open(
        address: &str,
        protocol: &str,
        token: &Token,
        settings: &IpcSettings,
    ) -> Result<Self, CallError> {
        let options = RpcConnectionSettings {
            protocol,
            // With a token given, the library searches no file for one and accepts no weaker
            // kind of authentication.
            token: Some(hadoop_native::security::user::Token::new(
                token.identifier.clone(),
                token.password.clone(),
                &token.kind,
                &token.service,
            )),
            token_kind: &token.kind,
            token_service: &token.service,
            token_service_aliases: &[],
            effective_user: None,
            auth: None,
            server_principal: None,
        };
        let configuration = library_configuration(settings)?;
        RpcConnection::connect(address, options, None, &configuration, &Handle::current())
            .await
            .map(Self)
            .map_err(|error| match error {
                HadoopError::NoSASLMechanism => CallError::Authentication(format!(
                    "the server does not offer DIGEST-MD5, the only SASL mechanism that \
                     yarnmaster supports ({SASL_MECHANISM} is {})",
                    settings.sasl_mechanism.as_deref().unwrap_or("not set")
                )),
                other => other.into(),
            })
    }

    pub fn is_open(&self) -> bool {
        self.0.is_alive()
    }

    pub async fn call<Reply: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Reply, CallError> {
        let call = self.0.call(method, &request.encode_length_delimited_to_vec());
        let reply = call.await.map_err(|error| match error {
            RpcCallError::Error(error) => error.into(),
            // The server closed the connection over something other than this call.
            other => CallError::Transport(CallError::from(other.into_error()).to_string()),
        })?;
        Reply::decode_length_delimited(reply).map_err(|it| CallError::Malformed(it.to_string()))
    }
}

fn library_configuration(settings: &IpcSettings) -> Result<Configuration, HadoopError> {
    let millis = |duration: Duration| duration.as_millis().to_string();
    let values = HashMap::from([
        ("hadoop.rpc.protection".to_owned(), settings.protection.clone()),
        ("ipc.client.connect.timeout".to_owned(), millis(settings.connect_timeout)),
        ("ipc.client.rpc-timeout.ms".to_owned(), millis(settings.call_timeout)),
    ]);
    // Given no directory, the library reads the site files under $HADOOP_CONF_DIR by its own rules.
    Configuration::new(Some("/dev/null".to_owned()), Some(values))
}
