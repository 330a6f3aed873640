//! Hadoop IPC and its authentication. No other module knows which library speaks it.

use std::collections::HashMap;
use std::time::Duration;

use hadoop_native::HadoopError;
use hadoop_native::config::Configuration;
use hadoop_native::rpc::{RpcCallError, RpcConnection, RpcConnectionSettings};
use hadoop_native::security::KerberosServerPrincipal;
use hadoop_native::security::gssapi::SpnegoSession;
use hadoop_native::security::user::{User, UserInfo};
use prost::Message;
use tokio::runtime::Handle;

use super::exception::Exception;
use super::login::{Kerberos, Login, RM_PRINCIPAL};
use super::settings::{IpcSettings, PROTECTION, SASL_MECHANISM};
use crate::hadoop::Token;

const NO_TICKET: &str = "found no valid Kerberos ticket; run kinit (this also needs the \
                         library libgssapi_krb5.so.2)";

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
        self.is("InvalidToken")
    }

    pub(super) fn is(&self, exception_name: &str) -> bool {
        self.exception().is_some_and(|exception| exception.name() == exception_name)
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
            HadoopError::SASLError(reason) | HadoopError::GSSAPIError(_, _, reason) => {
                Self::Authentication(reason)
            }
            other => Self::Malformed(other.to_string()),
        }
    }
}

/// As whom a connection is opened.
pub(super) enum Identity {
    Token(Token),
    User(Login),
}

/// One authenticated connection. Connecting and each call have a time limit.
pub(super) struct Connection(RpcConnection<()>);

impl Connection {
    pub async fn open(
        address: &str,
        protocol: &str,
        identity: &Identity,
        settings: &IpcSettings,
    ) -> Result<Self, CallError> {
        let mut options = RpcConnectionSettings {
            protocol,
            token: None,
            token_kind: "",
            token_service: "",
            token_service_aliases: &[],
            effective_user: None,
            auth: None,
            server_principal: None,
        };
        let mut values = library_settings(settings);
        match identity {
            // With a token given, the library searches no file for one and accepts no weaker
            // kind of authentication.
            Identity::Token(token) => options.token = Some(token.clone().into()),
            Identity::User(Login { kerberos: Some(kerberos), .. }) => {
                options.server_principal = Some(server_principal(kerberos)?);
                values.insert("hadoop.security.authentication".into(), "kerberos".into());
            }
            // Hadoop ignores the protection without SASL, where the library would refuse.
            Identity::User(_) => drop(values.remove(PROTECTION)),
        }
        // Given no directory, the library reads the site files by its own rules.
        let configuration = Configuration::new(Some("/dev/null".to_owned()), Some(values))?;
        RpcConnection::connect(address, options, None, &configuration, &Handle::current())
            .await
            .map(Self)
            .map_err(|error| match (error, identity) {
                (HadoopError::NoSASLMechanism, Identity::Token(_)) => {
                    CallError::Authentication(format!(
                        "the server does not offer DIGEST-MD5, the only SASL mechanism that \
                         yarnmaster supports ({SASL_MECHANISM} is {})",
                        settings.sasl_mechanism.as_deref().unwrap_or("not set")
                    ))
                }
                (HadoopError::NoSASLMechanism, Identity::User(_)) => {
                    CallError::Authentication(NO_TICKET.into())
                }
                (other, _) => other.into(),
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

/// The user's short name, and whether it comes from a Kerberos ticket.
pub(super) fn current_user(uses_kerberos: bool) -> (String, bool) {
    let UserInfo { real_user, effective_user } = User::get_user_info(None, uses_kerberos);
    let has_ticket = real_user.is_some();
    (effective_user.or(real_user).unwrap_or_default(), has_ticket)
}

/// What proves the ticket's user to the web services of one host, once. It may ask the KDC.
pub(super) fn spnego_token(host: &str) -> Result<Vec<u8>, CallError> {
    Ok(SpnegoSession::new("HTTP", host)?.step(None)?)
}

fn server_principal(kerberos: &Kerberos) -> Result<KerberosServerPrincipal, CallError> {
    if !kerberos.has_ticket {
        return Err(CallError::Authentication(NO_TICKET.into()));
    }
    let pattern = kerberos.server_pattern.clone().map(KerberosServerPrincipal::Pattern);
    pattern
        .or(kerberos.server_principal.clone().map(KerberosServerPrincipal::Configured))
        .ok_or_else(|| CallError::Authentication(format!("{RM_PRINCIPAL} is not set")))
}

fn library_settings(settings: &IpcSettings) -> HashMap<String, String> {
    let millis = |duration: Duration| duration.as_millis().to_string();
    HashMap::from([
        (PROTECTION.to_owned(), settings.protection.clone()),
        ("ipc.client.connect.timeout".to_owned(), millis(settings.connect_timeout)),
        ("ipc.client.rpc-timeout.ms".to_owned(), millis(settings.call_timeout)),
    ])
}
