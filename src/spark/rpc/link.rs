//! The ApplicationMaster's calls to the driver.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tracing::warn;

use super::connection::{self, Order, Shared};
use super::error::{LinkError, LinkFault, summary};
use super::frame::Frame;
use super::outgoing::{EncodeError, Encoder};
use super::reply::Incoming;
use super::scala::{Message, MessageError, Scala};
use super::security::LinkSecurity;
use super::wire;
use crate::allocator::{ExecutorId, Loss};
use crate::spark::jars::SparkJars;

const RPC_FAILURE: &str = "org.apache.spark.rpc.netty.RpcFailure";

#[derive(Clone, Debug)]
pub struct LinkSettings {
    /// A name or an address. An IPv6 address may be in brackets.
    pub host: String,
    pub port: u16,
    pub connect_timeout: Duration,
    /// How long each side waits for the other's answers.
    pub ask_timeout: Duration,
    pub security: LinkSecurity,
}

/// Messages reach the driver in the order of the calls. Those with no answer are queued at once.
///
/// The link stays open until the driver closes it, or until every clone and the receiver are gone.
#[derive(Clone)]
pub struct DriverLink {
    pub(super) shared: Arc<Shared>,
    pub(super) orders: mpsc::UnboundedSender<Order>,
}

impl DriverLink {
    /// The receiver ends when the link closes, after all the messages that came before.
    pub async fn connect(
        settings: &LinkSettings,
        jars: Arc<SparkJars>,
    ) -> Result<(Self, mpsc::UnboundedReceiver<Incoming>), LinkError> {
        let shared = Shared::new(settings, jars);
        let wire = wire::connect(settings, &shared.jars)
            .await
            .map_err(|fault| shared.error("connect to", fault))?;
        Ok(connection::spawn(wire, shared))
    }

    /// `params` may have four entries at most.
    pub fn add_web_ui_filter(&self, class: &str, params: &[(String, String)], proxy_base: &str) {
        self.tell("the UI's filter", self.encoder().add_web_ui_filter(class, params, proxy_base));
    }

    /// Makes the driver send its requests over this link.
    pub fn register_cluster_manager(&self) {
        match self.encoder().register_cluster_manager(self.shared.ask_timeout) {
            Ok(body) => self.send(Frame::OneWay { body }),
            Err(error) => self.order(Order::Break(self.shared.error("register with", error))),
        }
    }

    /// Lists this process in the UI. `time` is in milliseconds since the epoch.
    pub fn announce_process(
        &self,
        time: i64,
        host_port: &str,
        cores: u32,
        log_urls: &[(String, String)],
    ) {
        self.tell("this process", self.encoder().process_added(time, host_port, cores, log_urls));
    }

    pub fn remove_executor(&self, loss: &Loss) {
        self.tell("a lost executor", self.encoder().remove_executor(loss));
    }

    /// The host's executors get no more tasks, move their blocks away if so set, and then exit.
    pub fn decommission_host(&self, host: &str) {
        self.tell("a host to leave", self.encoder().decommission_host(host));
    }

    /// The driver's newest Hadoop credentials, in their Writable form.
    pub async fn delegation_tokens(&self) -> Result<Option<Vec<u8>>, LinkError> {
        self.ask("get delegation tokens from", self.encoder().retrieve_tokens(), |answer| {
            (!answer.is_null()).then(|| answer.bytes().map(<[u8]>::to_vec)).transpose()
        })
        .await
    }

    /// The highest id of an executor that has reached the driver, or zero.
    pub async fn last_executor_id(&self) -> Result<ExecutorId, LinkError> {
        let body = self.encoder().retrieve_last_executor_id();
        self.ask("get the last executor id from", body, |id| id.integer().map(ExecutorId)).await
    }

    /// False also for an executor that the driver is killing or decommissioning.
    pub async fn is_executor_alive(&self, executor: ExecutorId) -> Result<bool, LinkError> {
        let body = self.encoder().is_executor_alive(executor);
        self.ask("check an executor with", body, |answer| answer.bool()).await
    }

    /// Waits until all that is queued is written, the link is closed, or the ask time-out is over.
    pub async fn flush(&self) {
        let (done, written) = oneshot::channel();
        self.order(Order::Flush(done));
        let _ = timeout(self.shared.ask_timeout, written).await;
    }

    pub(super) fn encoder(&self) -> Encoder<'_> {
        Encoder(&self.shared.jars)
    }

    pub(super) fn send(&self, frame: Frame) {
        self.order(Order::Send(frame));
    }

    fn order(&self, order: Order) {
        // The receiver of `Incoming` is how a closed link gets known.
        let _ = self.orders.send(order);
    }

    fn tell(&self, subject: &str, body: Result<Bytes, EncodeError>) {
        match body {
            Ok(body) => self.send(Frame::OneWay { body }),
            Err(error) => warn!("Cannot tell the driver of {subject}: {error}"),
        }
    }

    async fn ask<T>(
        &self,
        step: &'static str,
        body: Result<Bytes, EncodeError>,
        decode: impl FnOnce(Scala<'_>) -> Result<T, MessageError>,
    ) -> Result<T, LinkError> {
        let exchange = async {
            let body = body?;
            let (id, answer) = self.shared.expect_answer()?;
            self.send(Frame::Request { id, body });
            let limit = self.shared.ask_timeout;
            let answer = timeout(limit, answer).await.map_err(|_| LinkFault::TimedOut(limit))?;
            let message = Message::read(&answer.map_err(|_| LinkFault::Closed)??)?;
            if message.root().class() == RPC_FAILURE {
                let thrown = message.root().field("e")?;
                let detail =
                    thrown.field("detailMessage").and_then(Scala::text).unwrap_or_default();
                return Err(LinkFault::Refused(summary(
                    format!("{}: {detail}", thrown.class()).as_bytes(),
                )));
            }
            Ok(decode(message.root())?)
        };
        exchange.await.map_err(|fault| self.shared.error(step, fault))
    }
}
