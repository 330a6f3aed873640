//! Carries out a driver's orders and the scaling policy's decisions, and posts what comes of them.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::OptionFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::allocator::scaling::{BadSettings, Decision, Load, Scaler, Settings};
use crate::allocator::{ExecutorId, Loss};
use crate::command::{Application, Change, Fleet, Member, Request};
use crate::control::api::v1::{self, EndReason, FinalStatus};
use crate::control::api::{Board, Call, Order, Placement};
use crate::master::{Outcome, exit_code};
use crate::redaction;

const IS_DYNAMIC: &str = "this application has dynamic allocation, so its load decides the total";
const IS_NOT_DYNAMIC: &str = "this application was started without --dynamic";

pub(super) struct Steering {
    fleet: Fleet,
    changes: mpsc::UnboundedReceiver<Change>,
    board: Board,
    scaler: Option<Scaler>,
    placement: Placement,
    /// An executor is in one of these two from its grant to its end.
    alive: BTreeSet<ExecutorId>,
    dismissed: BTreeMap<ExecutorId, EndReason>,
}

impl Steering {
    /// The executors that the fleet has by now are those of earlier attempts.
    pub fn new(application: &Application, fleet: Fleet, board: Board) -> Result<Self, BadSettings> {
        let (roster, changes) = fleet.watch();
        // A later attempt goes on from the total that the last one had reached.
        let scaler = application.dynamic.clone().map(|settings| {
            Scaler::new(Settings {
                initial_executors: 0,
                requested_executors: roster.total,
                ..settings
            })
        });
        let mut steering = Self {
            placement: Placement { excluded_hosts: roster.excluded_hosts, ..Placement::default() },
            alive: BTreeSet::new(),
            dismissed: BTreeMap::new(),
            fleet,
            changes,
            board,
            scaler: scaler.transpose()?,
        };
        steering.board.post_total(roster.total);
        roster.executors.iter().for_each(|member| steering.on_start(member, true));
        Ok(steering)
    }

    /// Returns when a caller finishes the application.
    pub async fn run(mut self, mut calls: mpsc::Receiver<Call>) -> Outcome {
        let mut unsaved = FuturesUnordered::new();
        loop {
            let next_decision = OptionFuture::from(self.follow_policy().map(sleep_until));
            let Call { order, mut answer } = tokio::select! {
                biased;
                Some(change) = self.changes.recv() => {
                    self.on_change(change);
                    continue;
                }
                Some(()) = next_decision => continue,
                Some(()) = unsaved.next() => continue,
                Some(call) = calls.recv() => call,
            };
            let result = match order {
                Order::Finish { status, message } => {
                    let _ = answer.send(Ok(Vec::new()));
                    return outcome(status, message);
                }
                Order::Load { load, placement } => {
                    let _ = answer.send(self.on_load(&load, placement).map(|()| Vec::new()));
                    continue;
                }
                Order::Request { total, placement, kill_surplus } => {
                    self.on_request(total, placement, kill_surplus)
                }
                Order::Kill { executors, replace } => Ok(self.on_kill(&executors, replace)),
            };
            // A total that has been acknowledged must hold in the next attempt too.
            let fleet = self.fleet.clone();
            unsaved.push(async move {
                tokio::select! {
                    () = fleet.saved() => drop(answer.send(result)),
                    () = answer.closed() => {}
                }
            });
        }
    }

    fn on_request(
        &mut self,
        total: u32,
        placement: Option<Placement>,
        kill_surplus: bool,
    ) -> Result<Vec<ExecutorId>, &'static str> {
        if self.scaler.is_some() {
            return Err(IS_DYNAMIC);
        }
        if let Some(placement) = placement {
            self.placement = placement;
        }
        self.request(total);
        let kept = if kill_surplus { total as usize } else { usize::MAX };
        Ok(self.dismiss(self.alive.iter().skip(kept).copied().collect(), EndReason::Killed))
    }

    fn on_load(&mut self, load: &Load, placement: Option<Placement>) -> Result<(), &'static str> {
        self.scaler.as_mut().ok_or(IS_NOT_DYNAMIC)?.handle_load(Instant::now().into_std(), load);
        if let Some(placement) = placement.filter(|placement| *placement != self.placement) {
            self.placement = placement;
            self.request(self.fleet.total());
        }
        Ok(())
    }

    fn on_kill(&mut self, executors: &BTreeSet<ExecutorId>, replace: bool) -> Vec<ExecutorId> {
        let executors = Vec::from_iter(executors.intersection(&self.alive).copied());
        if !replace && self.scaler.is_none() {
            // The driver may have lowered the total for them already.
            let total = self.fleet.total();
            let surplus = self.alive.len().saturating_sub(total as usize);
            self.request(total.saturating_sub(executors.len().saturating_sub(surplus) as u32));
        }
        self.dismiss(executors, EndReason::Killed)
    }

    fn on_change(&mut self, change: Change) {
        match change {
            Change::Granted(member) => self.on_start(&member, false),
            Change::Ended(loss) => self.on_end(loss),
        }
    }

    fn on_start(&mut self, Member { id, container, node, .. }: &Member, adopted: bool) {
        self.alive.insert(*id);
        if let Some(scaler) = &mut self.scaler {
            scaler.handle_started(*id, node.host.clone());
        }
        let (host, container_id) = (node.host.to_string(), container.to_string());
        self.board.post_start(v1::Executor { id: id.0, host, container_id, adopted });
    }

    fn on_end(&mut self, loss: Loss) {
        self.forget(loss.executor);
        let reason = self.dismissed.remove(&loss.executor).unwrap_or_else(|| reason_for(&loss));
        let end = v1::ExecutorEnd {
            executor: None,
            reason: reason.into(),
            exit_status: loss.exit_status,
            caused_by_application: loss.caused_by_app,
            message: redaction::apply(&loss.message),
        };
        self.board.post_end(loss.executor.0, end);
        // One that has finished lowers the total, which under dynamic allocation only the load may.
        let total = self.fleet.total();
        match self.scaler.as_ref().map(Scaler::target) {
            Some(target) if target != total => self.request(target),
            _ => self.board.post_total(total),
        }
    }

    /// Returns when to call again.
    fn follow_policy(&mut self) -> Option<Instant> {
        while let Some(decision) = self.scaler.as_mut()?.poll(Instant::now().into_std()) {
            match decision {
                Decision::Target(total) => self.request(total),
                Decision::Release(executors) => drop(self.dismiss(executors, EndReason::Idle)),
            }
        }
        self.scaler.as_ref()?.poll_timeout().map(Instant::from_std)
    }

    fn request(&self, total: u32) {
        let Placement { locality, excluded_hosts } = self.placement.clone();
        self.fleet.request(Request { total, locality, excluded_hosts });
        self.board.post_total(total);
    }

    fn dismiss(&mut self, executors: Vec<ExecutorId>, reason: EndReason) -> Vec<ExecutorId> {
        for &executor in &executors {
            self.forget(executor);
            self.dismissed.insert(executor, reason);
        }
        self.fleet.kill(executors.clone());
        executors
    }

    fn forget(&mut self, executor: ExecutorId) {
        self.alive.remove(&executor);
        if let Some(scaler) = &mut self.scaler {
            scaler.handle_gone(executor);
        }
    }
}

fn reason_for(loss: &Loss) -> EndReason {
    match loss.exit_status {
        0 => EndReason::Finished,
        _ if loss.exceeded_memory() => EndReason::MemoryLimit,
        _ if loss.was_preempted() => EndReason::Preempted,
        _ if loss.caused_by_app => EndReason::Failed,
        _ => EndReason::Lost,
    }
}

fn outcome(status: FinalStatus, message: String) -> Outcome {
    match status {
        FinalStatus::Succeeded => Outcome { message, ..Outcome::success() },
        FinalStatus::Killed => Outcome::killed(message),
        _ if message.is_empty() => outcome(status, "The driver reported a failure.".into()),
        _ => Outcome::final_failure(exit_code::PROGRAM_FAILED, message),
    }
}
