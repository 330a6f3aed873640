//! What must hold after every step, judged only by what goes into and comes out of the allocator.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use yarnmaster::allocator::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// A container without an executor was left out of the next heartbeat's releases.
    ContainerLeaked,
    ContainerLaunchedTwice,
    ExecutorIdReused,
    LaunchedOnExcludedHost,
    /// Finished commands count toward it.
    LaunchedBeyondTarget,
    ReleasedLiveExecutor,
    QuestionUnanswered,
    AnswerWithoutQuestion,
    WrongExitStatus,
    HeartbeatsOverlap,
    GaveUpWithoutCause,
    /// The next time-out is not in the future, so the event loop would spin.
    TimerSpins,
    /// These three are judged once the faults have stopped.
    TargetNotReached,
    ContainerLingers,
    RequestLingers,
}

pub type Verdict = Result<(), Violation>;

fn require(condition: bool, otherwise: Violation) -> Verdict {
    if condition { Ok(()) } else { Err(otherwise) }
}

#[derive(Default)]
pub struct Checks {
    patience: Duration,
    failure_limit: u32,
    excluded_by_user: BTreeSet<Host>,
    excluded_by_driver: BTreeSet<Host>,
    targets: BTreeMap<ProfileId, u32>,
    runs_commands: bool,
    finished: BTreeMap<ProfileId, u32>,
    /// Alive when the last master died, and not listed by the ResourceManager since.
    unlisted: BTreeSet<ContainerId>,
    last_executor: ExecutorId,
    /// Containers that were granted or completed.
    seen: BTreeSet<ContainerId>,
    launched: BTreeMap<ContainerId, ExecutorId>,
    /// Executors of whose end the allocator has heard nothing.
    live: BTreeMap<ExecutorId, (ContainerId, ProfileId)>,
    /// Executors that the driver asked about while they were live, until it is answered.
    lost: BTreeMap<ExecutorId, (ContainerId, ProfileId)>,
    statuses: BTreeMap<ExecutorId, i32>,
    to_release: BTreeSet<ContainerId>,
    /// With their deadlines, oldest first.
    questions: VecDeque<(Instant, ExecutorId)>,
    heartbeat_in_flight: bool,
    failures: u32,
    /// Since the last launch that succeeded.
    failed_launches: u32,
}

impl Checks {
    pub fn new(settings: &Settings, last_executor: ExecutorId) -> Self {
        Self {
            patience: settings.driver_patience,
            failure_limit: settings.max_executor_failures,
            excluded_by_user: settings.excluded_hosts.clone(),
            runs_commands: settings.executors_are_commands,
            last_executor,
            ..Self::default()
        }
    }

    pub fn has_open_questions(&self) -> bool {
        !self.questions.is_empty()
    }

    /// A new master has registered, and was told of the `listed` containers. Returns the executors
    /// that the driver had asked the old one about.
    pub fn on_next_attempt(&mut self, listed: &[ContainerId]) -> Vec<ExecutorId> {
        self.live.append(&mut self.lost);
        self.statuses.clear();
        let alive: BTreeSet<_> = self.live.values().map(|it| it.0).collect();
        let listed = BTreeSet::from_iter(listed.iter().copied());
        (self.unlisted, self.to_release) = (&alive - &listed, &listed - &alive);
        self.heartbeat_in_flight = false;
        self.questions.drain(..).map(|(_, id)| id).collect()
    }

    pub fn on_time(&self, now: Instant) -> Verdict {
        let in_time = self.questions.front().is_none_or(|&(deadline, _)| now < deadline);
        require(in_time, Violation::QuestionUnanswered)
    }

    pub fn on_event(&mut self, now: Instant, event: &Event) {
        match event {
            Event::Demand(demand) => {
                if demand.targets.is_empty() {
                    self.targets.clear();
                }
                self.targets.extend(demand.targets.iter().map(|t| (t.profile.id, t.executors)));
                self.excluded_by_driver.clone_from(&demand.excluded_hosts);
            }
            Event::DriverStopping => self.targets.clear(),
            Event::Kill(executors) => executors.iter().for_each(|&id| self.expect_release(id)),
            Event::ContainerGone(id) => self.expect_release(*id),
            Event::LossQuery(id) => {
                self.questions.push_back((now + self.patience, *id));
                self.lost.extend(self.live.remove(id).map(|it| (*id, it)));
            }
            Event::Liveness { executor, alive: false } => {
                self.failures += 1;
                self.expect_release(*executor);
            }
            Event::Launched { container, result: Err(_) } => {
                self.failed_launches += 1;
                self.expect_release(self.launched[container]);
            }
            Event::Heartbeat(result) => {
                self.heartbeat_in_flight = false;
                result.iter().for_each(|reply| self.on_reply(reply));
            }
            Event::Launched { container, result: Ok(()) } => {
                if self.live.contains_key(&self.launched[container]) {
                    self.failed_launches = 0;
                }
            }
            Event::Liveness { .. } | Event::Racks(_) => {}
        }
    }

    pub fn on_action(&mut self, action: &Action) -> Verdict {
        match action {
            Action::Launch(launch) => self.on_launch(launch),
            Action::Heartbeat(heartbeat) => self.on_heartbeat(heartbeat),
            Action::AnswerLoss(loss) => {
                let question = self.questions.iter().position(|&(_, id)| id == loss.executor);
                self.questions.remove(question.ok_or(Violation::AnswerWithoutQuestion)?);
                self.to_release.extend(self.lost.remove(&loss.executor).map(|it| it.0));
                self.check_status(loss)
            }
            Action::ReportLoss(loss) => {
                if self.live.get(&loss.executor).is_some_and(|it| self.unlisted.contains(&it.0)) {
                    self.expect_release(loss.executor);
                }
                self.check_status(loss)
            }
            Action::GiveUp(give_up) => {
                let has_cause = give_up.cause == GiveUpCause::TooManyExecutorFailures
                    && (self.failures >= self.failure_limit || self.failed_launches >= 5);
                require(has_cause, Violation::GaveUpWithoutCause)?;
                require(self.questions.is_empty(), Violation::QuestionUnanswered)
            }
            _ => Ok(()),
        }
    }

    fn on_reply(&mut self, reply: &HeartbeatReply) {
        for Completion { container, exit_status, .. } in &reply.completed {
            self.seen.insert(*container);
            self.to_release.remove(container);
            let Some(id) = self.launched.get(container) else { continue };
            if let Some((_, profile)) = self.live.remove(id).or_else(|| self.lost.remove(id)) {
                self.statuses.insert(*id, *exit_status);
                let is_command_with = |status| self.runs_commands && *exit_status == status;
                self.failures += u32::from(*exit_status > 0 || is_command_with(-104));
                *self.finished.entry(profile).or_default() += u32::from(is_command_with(0));
            }
        }
        reply.leftover_containers.iter().for_each(|container| _ = self.unlisted.remove(container));
        let granted = reply.granted.iter().map(|grant| grant.container);
        self.to_release.extend(granted.filter(|&container| self.seen.insert(container)));
    }

    fn on_launch(&mut self, Launch { executor, grant }: &Launch) -> Verdict {
        let is_first = self.launched.insert(grant.container, *executor).is_none();
        let is_fresh = self.to_release.remove(&grant.container);
        require(is_first && is_fresh, Violation::ContainerLaunchedTwice)?;
        require(*executor > self.last_executor, Violation::ExecutorIdReused)?;
        self.last_executor = *executor;
        let host = &grant.node.host;
        let excluded =
            self.excluded_by_user.contains(host) || self.excluded_by_driver.contains(host);
        require(!excluded, Violation::LaunchedOnExcludedHost)?;
        self.live.insert(*executor, (grant.container, grant.profile));
        let live = self.live.values().filter(|(_, profile)| *profile == grant.profile).count();
        let target = self.targets.get(&grant.profile).copied().unwrap_or(0);
        let finished = self.finished.get(&grant.profile).copied().unwrap_or(0);
        require(live as u32 + finished <= target, Violation::LaunchedBeyondTarget)
    }

    fn on_heartbeat(&mut self, heartbeat: &Heartbeat) -> Verdict {
        require(!self.heartbeat_in_flight, Violation::HeartbeatsOverlap)?;
        self.heartbeat_in_flight = true;
        for container in &heartbeat.releases {
            self.to_release.remove(container);
            let executor = self.launched.get(container);
            let in_use = |id| self.live.contains_key(id) || self.lost.contains_key(id);
            require(!executor.is_some_and(in_use), Violation::ReleasedLiveExecutor)?;
        }
        require(self.to_release.is_empty(), Violation::ContainerLeaked)
    }

    fn check_status(&self, loss: &Loss) -> Verdict {
        let is_true = self.statuses.get(&loss.executor).is_none_or(|&s| s == loss.exit_status);
        require(is_true, Violation::WrongExitStatus)
    }

    fn expect_release(&mut self, id: ExecutorId) {
        self.to_release.extend(self.live.remove(&id).map(|(container, _)| container));
    }
}
