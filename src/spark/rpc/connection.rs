//! The task that owns the socket.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::stream::{SplitSink, SplitStream};
use futures::{SinkExt, StreamExt};
use parking_lot::Mutex;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, WeakUnboundedSender};
use tokio::sync::{Notify, oneshot};
use tokio::time::sleep;

use super::error::{LinkError, LinkFault, summary};
use super::frame::Frame;
use super::link::{DriverLink, LinkSettings};
use super::reply::Incoming;
use super::wire::Wire;
use crate::spark::jars::SparkJars;

/// The driver leaves an idle link alone, unless it awaits an answer on it: then it hangs up after
/// `spark.rpc.io.connectionTimeout` of silence. That setting counts in whole seconds.
const PING_INTERVAL: Duration = Duration::from_millis(500);

type Answer = Result<Bytes, LinkFault>;

pub enum Order {
    Send(Frame),
    /// The sender is dropped once all earlier frames are written.
    Flush(oneshot::Sender<Infallible>),
    Break(LinkError),
}

pub struct Shared {
    pub jars: Arc<SparkJars>,
    pub ask_timeout: Duration,
    pub state: Mutex<State>,
    address: Arc<str>,
}

#[derive(Default)]
pub struct State {
    pub answers_owed: usize,
    last_id: i64,
    awaited: BTreeMap<i64, oneshot::Sender<Answer>>,
    closed: bool,
    /// After this the driver's end of the link is expected, however abrupt.
    shutting_down: bool,
}

impl Shared {
    pub fn new(settings: &LinkSettings, jars: Arc<SparkJars>) -> Self {
        let address = format!("{}:{}", settings.host, settings.port).into();
        Self { jars, ask_timeout: settings.ask_timeout, state: Mutex::default(), address }
    }

    pub fn error(&self, step: &'static str, fault: impl Into<LinkFault>) -> LinkError {
        LinkError { step, address: self.address.clone(), fault: Arc::new(fault.into()) }
    }

    /// An id for a request, and where its answer will come.
    pub fn expect_answer(&self) -> Result<(i64, oneshot::Receiver<Answer>), LinkFault> {
        let mut state = self.state.lock();
        if state.closed {
            return Err(LinkFault::Closed);
        }
        // Forget the oldest requests if their callers have given up.
        while state.awaited.first_key_value().is_some_and(|(_, caller)| caller.is_closed()) {
            state.awaited.pop_first();
        }
        let (sender, receiver) = oneshot::channel();
        state.last_id += 1;
        let id = state.last_id;
        state.awaited.insert(id, sender);
        Ok((id, receiver))
    }

    fn deliver(&self, id: i64, answer: Answer) {
        if let Some(caller) = self.state.lock().awaited.remove(&id) {
            let _ = caller.send(answer);
        }
    }
}

pub fn spawn(wire: Wire, shared: Shared) -> (DriverLink, UnboundedReceiver<Incoming>) {
    let (orders, queue) = mpsc::unbounded_channel();
    let (incoming, receiver) = mpsc::unbounded_channel();
    let link = DriverLink { shared: Arc::new(shared), orders };
    let connection = Connection {
        shared: link.shared.clone(),
        orders: link.orders.downgrade(),
        incoming,
        asked: Notify::new(),
        write_failure: Mutex::new(None),
    };
    tokio::spawn(connection.run(wire, queue, link.clone()));
    (link, receiver)
}

struct Connection {
    shared: Arc<Shared>,
    orders: WeakUnboundedSender<Order>,
    incoming: UnboundedSender<Incoming>,
    asked: Notify,
    write_failure: Mutex<Option<LinkFault>>,
}

impl Connection {
    async fn run(self, wire: Wire, queue: UnboundedReceiver<Order>, link: DriverLink) {
        let (sink, stream) = wire.split();
        let stay_open_for_receiver = async {
            self.incoming.closed().await;
            drop(link);
            pending().await
        };
        let outcome = tokio::select! {
            outcome = self.read(stream) => outcome,
            outcome = self.write(sink, queue) => outcome,
            outcome = self.ping() => outcome,
            outcome = stay_open_for_receiver => outcome,
        };
        let mut state = self.shared.state.lock();
        state.closed = true;
        state.awaited.clear();
        let failure = outcome.err().filter(|_| !state.shutting_down);
        drop(state);
        if let Some(error) = failure {
            let _ = self.incoming.send(Incoming::Broken(error));
        }
    }

    async fn read(&self, mut frames: SplitStream<Wire>) -> Result<(), LinkError> {
        while let Some(frame) = frames.next().await {
            match frame.map_err(|fault| self.shared.error("read from", fault))? {
                Frame::Request { id, body } => self.accept(Some(id), &body),
                Frame::OneWay { body } => self.accept(None, &body),
                Frame::Response { id, body } => self.shared.deliver(id, Ok(body)),
                Frame::Failure { id, body } => {
                    self.shared.deliver(id, Err(LinkFault::Refused(summary(&body))));
                }
            }
        }
        self.write_failure
            .lock()
            .take()
            .map_or(Ok(()), |fault| Err(self.shared.error("write to", fault)))
    }

    fn accept(&self, id: Option<i64>, body: &[u8]) {
        let Some(call) = self.link().and_then(|link| Incoming::accept(link, id, body)) else {
            return;
        };
        self.shared.state.lock().shutting_down |= matches!(call, Incoming::Shutdown { .. });
        self.asked.notify_one();
        let _ = self.incoming.send(call);
    }

    async fn write(
        &self,
        mut sink: SplitSink<Wire, Frame>,
        mut queue: UnboundedReceiver<Order>,
    ) -> Result<(), LinkError> {
        while let Some(order) = queue.recv().await {
            match order {
                // What the driver sent before it hung up must still be read, so only reading ends
                // the link.
                Order::Send(frame) if self.write_failure.lock().is_none() => {
                    let outcome = sink.send(frame).await;
                    *self.write_failure.lock() = outcome.err();
                }
                Order::Send(_) => {}
                Order::Flush(done) => drop(done),
                Order::Break(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Keeps the link from falling silent while the driver waits for us.
    async fn ping(&self) -> Result<(), LinkError> {
        loop {
            sleep(PING_INTERVAL).await;
            if self.shared.state.lock().answers_owed == 0 {
                self.asked.notified().await;
            } else if let Some(link) = self.link() {
                let body =
                    link.encoder().ping().map_err(|error| self.shared.error("ping", error))?;
                // No ask has this id, so the answer is dropped.
                link.send(Frame::Request { id: 0, body });
            }
        }
    }

    fn link(&self) -> Option<DriverLink> {
        Some(DriverLink { shared: self.shared.clone(), orders: self.orders.upgrade()? })
    }
}
