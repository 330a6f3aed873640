//! Translates between Spark's driver and the master.

use super::am_command::Mode;
use std::collections::{HashMap, VecDeque};
use std::pin::pin;
use std::time::Duration;

use futures::future::{FutureExt, LocalBoxFuture, OptionFuture};
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Interval, interval};
use tracing::{info, warn};

use super::attempt::Attempt;
use super::launch::{LaunchTemplate, Resources};
use super::profiles::{DEFAULT_PROFILE, ExecutorKind, Profiles};
use super::rpc::{DriverLink, ExecutorRequest, Incoming, LinkError, LossReply};
use crate::allocator::{
    Demand, Event, ExecutorId, Launch, Locality, ProfileId, Target, WaitReason,
};
use crate::master::{DriverEnd, Notice, Outcome, mishap};
use crate::yarn::LaunchContext;

/// In cluster mode the driver does not send the tokens that it renews. It renews them while a
/// quarter of their life is left.
const TOKEN_POLL: Duration = Duration::from_secs(3);

const NO_TOKENS: &str = "The driver has not answered the call for its tokens, which launches need.";
const NO_ARCHIVE: &str = "The staging directory's file system has not described Spark's settings archive, which launches need.";

pub(super) struct Conversation<'a> {
    attempt: &'a Attempt,
    master: DriverEnd,
    profiles: Profiles,
    /// Every profile that the allocator has heard of.
    kinds: HashMap<ProfileId, ExecutorKind>,
    template: LaunchTemplate,
    /// Known once the driver and the staging file system have answered. Launches wait till then.
    resources: Option<Resources>,
    waiting_launches: Vec<(Launch, oneshot::Sender<LaunchContext>)>,
    /// Oldest first. Has no empty entry.
    loss_queries: HashMap<ExecutorId, VecDeque<LossReply>>,
    /// Our own questions to the driver.
    asks: FuturesUnordered<LocalBoxFuture<'a, Result<Option<Event>, LinkError>>>,
    parting: Parting,
}

/// How the link ended.
#[derive(Default)]
pub(super) struct Parting {
    /// What the driver's SparkContext was stopped with, if it said so.
    pub exit_code: Option<i32>,
    /// Absent if the driver closed the link cleanly.
    pub fault: Option<LinkError>,
}

impl<'a> Conversation<'a> {
    pub fn new(
        attempt: &'a Attempt,
        master: DriverEnd,
        profiles: Profiles,
        template: LaunchTemplate,
    ) -> Self {
        Self {
            kinds: [(DEFAULT_PROFILE, profiles.default_kind())].into(),
            attempt,
            master,
            profiles,
            template,
            resources: None,
            waiting_launches: Vec::new(),
            loss_queries: HashMap::new(),
            asks: FuturesUnordered::new(),
            parting: Parting::default(),
        }
    }

    /// Runs until the link ends. The driver must have been told that we are its master.
    ///
    /// `resources` is begun once the driver has taken that in, at which it drops every executor
    /// that it has, and has sent its tokens, since the submitted ones may have expired.
    pub async fn run(
        mut self,
        link: &DriverLink,
        mut incoming: mpsc::UnboundedReceiver<Incoming>,
        resources: impl Future<Output = Result<Resources, Outcome>>,
    ) -> Result<Parting, Outcome> {
        let attempt = self.attempt;
        let preparation = async {
            let (journal, tokens) = (&attempt.journal, fetch_tokens(attempt, link));
            let has_tokens = journal.waiting_for(WaitReason::Driver, NO_TOKENS, tokens).await;
            let has_tokens = has_tokens.map_err(mishap)?;
            Ok((has_tokens, journal.waiting_for(WaitReason::Staging, NO_ARCHIVE, resources).await?))
        };
        let mut preparation = pin!(preparation.fuse());
        let mut token_poll = None;
        loop {
            tokio::select! {
                biased;
                message = incoming.recv() => match message {
                    Some(message) => self.hear(message),
                    None => break,
                },
                Some(notice) = self.master.notices.recv() => self.pass_on(link, notice),
                Some(answer) = self.asks.next() => match answer {
                    Ok(event) => event.into_iter().for_each(|event| self.tell_master(event)),
                    Err(cause) => warn!("{cause}"),
                },
                Some(_) = OptionFuture::from(token_poll.as_mut().map(Interval::tick)) => {
                    // A stopping driver logs a late question as an error.
                    if self.parting.exit_code.is_none() && self.asks.is_empty() {
                        let link = link.clone();
                        let ask = async move { fetch_tokens(attempt, &link).await.map(|_| None) };
                        self.asks.push(Box::pin(ask));
                    }
                }
                prepared = &mut preparation => match prepared {
                    Ok((has_tokens, resources)) => {
                        if has_tokens && attempt.command.mode == Mode::Cluster {
                            token_poll = Some(interval(TOKEN_POLL));
                        }
                        self.resources = Some(resources);
                        self.launch_waiting();
                    }
                    // A driver that is stopping needs no executors.
                    Err(_) if self.parting.exit_code.is_some() => {}
                    Err(outcome) => return Err(outcome),
                },
            }
        }
        self.tell_master(Event::DriverStopping);
        Ok(self.parting)
    }

    fn hear(&mut self, message: Incoming) {
        match message {
            Incoming::RequestExecutors(request, ack) => {
                let demand = self.demand(request);
                self.tell_master(Event::Demand(demand));
                ack.send();
            }
            Incoming::KillExecutors(executors, ack) => {
                self.tell_master(Event::Kill(executors));
                ack.send();
            }
            Incoming::LossReason(executor, reply) => {
                self.loss_queries.entry(executor).or_default().push_back(reply);
                self.tell_master(Event::LossQuery(executor));
            }
            Incoming::UpdateTokens(tokens) => {
                info!("Received new delegation tokens from the driver");
                self.attempt.update_credentials(&tokens);
            }
            Incoming::Shutdown { exit_code } => {
                info!("The driver is shutting down with exit code {exit_code}");
                self.parting.exit_code = Some(exit_code);
                self.tell_master(Event::DriverStopping);
            }
            Incoming::Broken(fault) => self.parting.fault = Some(fault),
        }
    }

    fn demand(&mut self, mut request: ExecutorRequest) -> Demand {
        let targets = request.profiles.iter().map(|(profile, executors)| {
            let kind = self.kinds.entry(profile.id).or_insert_with(|| self.profiles.kind(profile));
            let locality = Locality {
                tasks: request.locality_tasks.remove(&profile.id).unwrap_or(0),
                tasks_per_host: request.tasks_per_host.remove(&profile.id).unwrap_or_default(),
            };
            Target { profile: kind.profile.clone(), executors: *executors, locality }
        });
        Demand { targets: targets.collect(), excluded_hosts: request.excluded_hosts }
    }

    fn pass_on(&mut self, link: &DriverLink, notice: Notice) {
        match notice {
            Notice::Launching(launch, reply) => {
                self.waiting_launches.push((launch, reply));
                self.launch_waiting();
            }
            // Spark's executors introduce themselves.
            Notice::Granted(_) => {}
            Notice::AnswerLoss(loss) => {
                let mut replies = self.loss_queries.remove(&loss.executor).unwrap_or_default();
                replies.pop_front().into_iter().for_each(|reply| reply.send(&loss));
                self.loss_queries.extend((!replies.is_empty()).then_some((loss.executor, replies)));
            }
            Notice::ReportLoss(loss) => link.remove_executor(&loss),
            Notice::CheckAlive(executor) => {
                let link = link.clone();
                self.asks.push(Box::pin(async move {
                    let alive = link.is_executor_alive(executor).await?;
                    Ok(Some(Event::Liveness { executor, alive }))
                }));
            }
            // Spark has no message that makes just one executor move its blocks and exit.
            Notice::Draining(host) | Notice::Preemption(host) => link.decommission_host(&host),
        }
    }

    fn launch_waiting(&mut self) {
        let Some(resources) = &self.resources else { return };
        let credentials = self.attempt.credentials.borrow();
        for (launch, reply) in self.waiting_launches.drain(..) {
            let kind = &self.kinds[&launch.grant.profile];
            let _ = reply.send(self.template.context(&launch, kind, resources, &credentials));
        }
    }

    fn tell_master(&self, event: Event) {
        // A master that has given up ends the attempt by itself.
        let _ = self.master.events.send(event);
    }
}

/// Returns whether the driver has any.
async fn fetch_tokens(attempt: &Attempt, link: &DriverLink) -> Result<bool, LinkError> {
    let tokens = link.delegation_tokens().await?;
    Ok(tokens.inspect(|tokens| attempt.update_credentials(tokens)).is_some())
}
