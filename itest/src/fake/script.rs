//! The ways in which a test can make a call go wrong.

use std::collections::{BTreeMap, VecDeque};

use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Register,
    Allocate,
    Finish,
    /// `startContainers` at the node with this index.
    Start(usize),
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// Answer with this exception, and do nothing else.
    Throw(Exception),
    /// Close the connection without acting on the call.
    LoseRequest,
    /// Act on the call, then close the connection.
    LoseReply,
    /// Act on the call at once, and answer when the gate opens.
    HoldReply(Gate),
    /// Act on the call only when the gate opens.
    HoldRequest(Gate),
}

#[derive(Clone, Debug)]
pub struct Exception {
    pub class: String,
    pub message: String,
}

/// Closed until a test opens it.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<bool>);

#[derive(Debug, Default)]
pub(super) struct Script {
    faults: BTreeMap<Call, VecDeque<Fault>>,
    arrivals: BTreeMap<Call, usize>,
}

impl Exception {
    pub fn new(class: &str, message: impl Into<String>) -> Self {
        Self { class: class.to_owned(), message: message.into() }
    }

    /// One of the classes in YARN's own package of exceptions.
    pub fn yarn(name: &str, message: impl Into<String>) -> Self {
        Self::new(&format!("org.apache.hadoop.yarn.exceptions.{name}"), message)
    }

    pub fn invalid_token(message: impl Into<String>) -> Self {
        Self::new("org.apache.hadoop.security.token.SecretManager$InvalidToken", message)
    }
}

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub async fn opened(&self) {
        self.0.subscribe().wait_for(|open| *open).await.expect("the sender is ours");
    }
}

impl Script {
    pub fn add(&mut self, call: Call, faults: impl IntoIterator<Item = Fault>) {
        self.faults.entry(call).or_default().extend(faults);
    }

    /// Counts the call, and says what is to go wrong with it.
    pub fn arrive(&mut self, call: Call) -> Option<Fault> {
        *self.arrivals.entry(call).or_default() += 1;
        self.faults.get_mut(&call)?.pop_front()
    }

    pub fn arrivals(&self, call: Call) -> usize {
        self.arrivals.get(&call).copied().unwrap_or(0)
    }

    pub fn is_played_out(&self) -> bool {
        self.faults.values().all(VecDeque::is_empty)
    }
}
