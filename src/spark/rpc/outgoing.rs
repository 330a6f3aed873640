//! Encodes calls and answers to the driver, from the classes in the application's jars.

use std::time::Duration;

use bytes::Bytes;

use super::classes::*;
use super::scala::SMALL_MAP_FIELDS;
use crate::allocator::{ExecutorId, Loss};
use crate::java::{self, Class, Value, WriteError};
use crate::spark::jars::SparkJars;

/// The driver makes both schedulers' endpoints before it submits the application or, in cluster
/// mode, before its context is announced. They answer while the context is still starting.
const YARN_SCHEDULER: &str = "YarnScheduler";
const CORE_SCHEDULER: &str = "CoarseGrainedScheduler";
const VERIFIER: &str = "endpoint-verifier";

#[derive(Debug, thiserror::Error)]
pub enum EncodeError {
    #[error("this Spark's jars have no class {0}")]
    NoClass(&'static str),
    #[error("a map of {0} entries is too large to send")]
    LargeMap(usize),
    #[error("this Spark's messages are not as expected: {0}")]
    Write(#[from] WriteError),
}

type Result<T> = std::result::Result<T, EncodeError>;

/// Each public method gives the body of a frame.
#[derive(Clone, Copy)]
pub struct Encoder<'a>(pub &'a SparkJars);

impl<'a> Encoder<'a> {
    pub fn add_web_ui_filter(
        self,
        class: &'a str,
        params: &'a [(String, String)],
        proxy_base: &'a str,
    ) -> Result<Bytes> {
        let fields = [
            ("filterName", Value::Text(class)),
            ("filterParams", self.map(params)?),
            ("proxyBase", Value::Text(proxy_base)),
        ];
        call(YARN_SCHEDULER, self.object(ADD_WEB_UI_FILTER, fields)?)
    }

    /// An endpoint without an address is called over the connection that named it. The driver
    /// waits `ask_timeout` for its answers.
    pub fn register_cluster_manager(self, ask_timeout: Duration) -> Result<Bytes> {
        // A Scala duration must fit 63 bits of nanoseconds.
        let length = Value::Long(ask_timeout.as_nanos().try_into().unwrap_or(i64::MAX) / 1_000_000);
        let unit = Value::Enum { class: "java.util.concurrent.TimeUnit", constant: "MILLISECONDS" };
        let duration = self.object(FINITE_DURATION, [("length", length), ("unit", unit)])?;
        let setting = Value::Text("spark.rpc.askTimeout");
        let timeout =
            self.object(RPC_TIMEOUT, [("duration", duration), ("timeoutProp", setting)])?;
        let names =
            [("name", Value::Text("YarnAM")), ("toString", Value::Text("spark-client://YarnAM"))];
        let address = self.object(ENDPOINT_ADDRESS, names)?;
        let fields = [("endpointAddress", address), ("defaultAskTimeout", timeout)];
        let endpoint = self.object(NETTY_ENDPOINT_REF, fields)?;
        call(YARN_SCHEDULER, self.object(REGISTER_CLUSTER_MANAGER, [("am", endpoint)])?)
    }

    pub fn process_added(
        self,
        time: i64,
        host_port: &'a str,
        cores: u32,
        log_urls: &'a [(String, String)],
    ) -> Result<Bytes> {
        let details = [
            ("hostPort", Value::Text(host_port)),
            ("cores", Value::Int(cores.try_into().unwrap_or(i32::MAX))),
            ("logUrlInfo", self.map(log_urls)?),
        ];
        let fields = [
            ("time", Value::Long(time)),
            ("processId", Value::Text("yarn-am")),
            ("info", self.object(PROCESS_DETAILS, details)?),
        ];
        call(YARN_SCHEDULER, self.object(PROCESS_ADDED, fields)?)
    }

    pub fn remove_executor(self, loss: &Loss) -> Result<Bytes> {
        let id = loss.executor.to_string();
        let fields = [("executorId", Value::Text(&id)), ("reason", self.exited(loss)?)];
        call(YARN_SCHEDULER, self.object(REMOVE_EXECUTOR, fields)?)
    }

    pub fn decommission_host(self, host: &str) -> Result<Bytes> {
        call(YARN_SCHEDULER, self.object(DECOMMISSION_HOST, [("host", Value::Text(host))])?)
    }

    pub fn is_executor_alive(self, executor: ExecutorId) -> Result<Bytes> {
        let id = executor.to_string();
        call(CORE_SCHEDULER, self.object(IS_EXECUTOR_ALIVE, [("executorId", Value::Text(&id))])?)
    }

    pub fn retrieve_tokens(self) -> Result<Bytes> {
        call(YARN_SCHEDULER, self.singleton(RETRIEVE_TOKENS)?)
    }

    pub fn retrieve_last_executor_id(self) -> Result<Bytes> {
        call(YARN_SCHEDULER, self.singleton(RETRIEVE_LAST_EXECUTOR_ID)?)
    }

    /// A question that the driver answers without effect or log line.
    pub fn ping(self) -> Result<Bytes> {
        call(VERIFIER, self.object(CHECK_EXISTENCE, [("name", Value::Text(YARN_SCHEDULER))])?)
    }

    pub fn acknowledgement(self) -> Result<Bytes> {
        finish(Vec::new(), &Value::Bool(true))
    }

    pub fn loss_reason(self, loss: &Loss) -> Result<Bytes> {
        finish(Vec::new(), &self.exited(loss)?)
    }

    fn exited(self, loss: &'a Loss) -> Result<Value<'a>> {
        let fields = [
            ("exitCode", Value::Int(loss.exit_status)),
            ("exitCausedByApp", Value::Bool(loss.caused_by_app)),
            ("message", Value::Text(&loss.message)),
        ];
        self.object(EXECUTOR_EXITED, fields)
    }

    fn map(self, entries: &'a [(String, String)]) -> Result<Value<'a>> {
        let Some(last) = entries.len().checked_sub(1) else { return self.singleton(EMPTY_MAP) };
        let class =
            *[MAP1, MAP2, MAP3, MAP4].get(last).ok_or(EncodeError::LargeMap(entries.len()))?;
        let texts = entries.iter().flat_map(|(key, value)| [Value::Text(key), Value::Text(value)]);
        self.object(class, SMALL_MAP_FIELDS.into_iter().flatten().zip(texts))
    }

    /// Scala 2.13 sends a proxy in a singleton's place; 2.12 swaps the object as it is read.
    fn singleton(self, name: &'static str) -> Result<Value<'a>> {
        match self.class(name)? {
            class if class.has_write_replace => {
                self.object(MODULE_PROXY, [("moduleClass", Value::Class(class))])
            }
            _ => self.object(name, []),
        }
    }

    fn object(
        self,
        name: &'static str,
        fields: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Result<Value<'a>> {
        let superclass = |class: &&Class| self.0.class(class.superclass.as_deref()?);
        let lineage = std::iter::successors(Some(self.class(name)?), superclass);
        Ok(Value::Object {
            lineage: lineage.take(WRITTEN.len()).collect(),
            fields: fields.into_iter().collect(),
        })
    }

    fn class(self, name: &'static str) -> Result<&'a Class> {
        self.0.class(name).ok_or(EncodeError::NoClass(name))
    }
}

fn call(endpoint: &str, message: Value<'_>) -> Result<Bytes> {
    // Neither the sender's address nor the receiver's is given: the connection implies both.
    let mut body = vec![0, 0];
    java::put_utf(&mut body, endpoint).map_err(WriteError::from)?;
    finish(body, &message)
}

fn finish(mut body: Vec<u8>, value: &Value<'_>) -> Result<Bytes> {
    java::write(&mut body, value)?;
    Ok(body.into())
}
