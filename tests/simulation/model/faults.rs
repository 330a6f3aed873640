//! The things that befall an application, and the state that it must reach once they stop.

use yarnmaster::allocator::*;

use super::resource_manager::weight;
use super::world::Step;
use super::{Defect, World};
use crate::checks::{Verdict, Violation};
use crate::fixtures::{millis, secs};

/// Longer than the allocator's longest wait before it tries an excluded host again.
const SETTLING_CHECKS: u32 = 1200;
/// A state must last through an idle heartbeat to count as settled.
const STEADY_CHECKS: u32 = 4;

impl World {
    /// Makes one thing happen.
    pub fn disturb(&mut self) {
        if self.settings.executors_are_commands && self.dice.percent(15) {
            return self.replace_master();
        }
        let node = self.dice.below(self.nodes.len());
        match self.dice.below(14) {
            0..=2 => self.change_demand(),
            3 => self.change_exclusion(node),
            4 => self.kill_executor(),
            5 | 6 => {
                let status = [0, 1, 52, 137, -104][self.dice.below(5)];
                if let Some(&container) = self.dice.pick(self.nodes[node].processes.keys()) {
                    self.end_process(node, container, status);
                }
            }
            7 => {
                if let Some(&container) = self.dice.pick(self.rm.containers.keys()) {
                    self.rm.preemption_notices.push(container);
                    self.within(0, 1000, Step::Preempt(container));
                }
            }
            8 => self.kill_node(node),
            9 | 10 => {
                self.rm.restart();
                self.rm_down_until = self.now + self.dice.millis(0, 3000);
            }
            11 => {
                let defects = [Defect::CrashesAtStart, Defect::Refuses, Defect::Silent];
                self.nodes[node].defect = self.dice.pick(defects.into_iter());
            }
            12 => {
                let book = &mut self.rm.nodes[node];
                book.is_draining = !book.is_draining;
                let state = if book.is_draining { NodeState::Draining } else { NodeState::Usable };
                self.rm.updated_nodes.push(NodeUpdate { node: self.nodes[node].id.clone(), state });
            }
            _ => {
                let gone = self.dice.pick(self.driver.dismissed.iter()).copied();
                self.tell(Event::LossQuery(gone.unwrap_or(ExecutorId(3))));
            }
        }
    }

    pub fn change_demand(&mut self) {
        let profile = usize::from(self.dice.percent(25));
        self.driver.targets[profile] = self.dice.below(7) as u32;
        self.driver.locality = Locality::default();
        for _ in 0..self.dice.below(3) {
            let (host, tasks) = (self.dice.below(self.nodes.len()), self.dice.below(12) as u32);
            self.driver.locality.tasks += tasks;
            self.driver.locality.tasks_per_host.insert(self.nodes[host].id.host.clone(), tasks);
        }
        self.tell(self.driver.demand());
    }

    /// Ends all faults, and runs until the application has what it should and nothing else.
    pub fn settle(&mut self, excluded_by_user: Option<&Host>) -> Verdict {
        self.noise = 0;
        self.nodes.iter_mut().for_each(|node| node.defect = None);
        let (mut steady, mut verdict) = (0, Ok(()));
        for _ in 0..SETTLING_CHECKS {
            self.kill(self.driver.surplus());
            self.run_for(secs(1) + millis(1))?;
            verdict = self.judge_rest(excluded_by_user);
            steady = if verdict.is_ok() { steady + 1 } else { 0 };
            if steady == STEADY_CHECKS || self.gave_up.is_some() {
                return Ok(());
            }
        }
        verdict
    }

    fn judge_rest(&self, excluded_by_user: Option<&Host>) -> Verdict {
        let processes = || self.nodes.iter().flat_map(|node| node.processes.values());
        let executors = &self.driver.executors;
        if self.rm.containers.len() != executors.len()
            || processes().count() != executors.len()
            || processes().any(|process| !executors.contains_key(&process.executor))
        {
            return Err(Violation::ContainerLingers);
        }
        if self.checks.has_open_questions() {
            return Err(Violation::QuestionUnanswered);
        }
        let is_allowed = |host: &Host| {
            excluded_by_user != Some(host) && !self.driver.excluded_hosts.contains(host)
        };
        let books = self.nodes.iter().zip(&self.rm.nodes);
        let room = books.filter(|(node, _)| is_allowed(&node.id.host)).map(|(_, b)| b.free()).max();
        for index in 0..self.driver.targets.len() {
            let (profile, target) = (ProfileId(index as u32), self.driver.wanted(index));
            let missing = target.abs_diff(self.driver.running(index).count() as u32);
            let requested = self.rm.requested(profile);
            // Packing asks for a few containers on new hosts before it asks for the rest.
            let at_least = if self.packs { missing.min(1) } else { missing };
            if requested < at_least || (missing > 0 && room >= Some(weight(profile))) {
                return Err(Violation::TargetNotReached);
            }
            if requested > missing || (missing == 0 && self.rm.rows.keys().any(|r| r.0 == profile))
            {
                return Err(Violation::RequestLingers);
            }
        }
        let is_whole = self.rm.nodes.iter().all(|book| book.is_member);
        if is_whole { Ok(()) } else { Err(Violation::TargetNotReached) }
    }

    /// The last node is never excluded, so that the application always has somewhere to run.
    fn change_exclusion(&mut self, node: usize) {
        let host = &self.nodes[node].id.host;
        if !self.driver.excluded_hosts.remove(host) && node + 1 < self.nodes.len() {
            self.driver.excluded_hosts.insert(host.clone());
        }
        self.tell(self.driver.demand());
    }

    fn kill_executor(&mut self) {
        let Some((&id, &profile)) = self.dice.pick(self.driver.executors.iter()) else { return };
        if self.dice.percent(50) {
            let target = &mut self.driver.targets[profile.0 as usize];
            *target = target.saturating_sub(1);
            self.tell(self.driver.demand());
        }
        self.kill(vec![id]);
        if self.dice.percent(30) {
            self.within(0, 500, Step::Deliver(Event::Kill(vec![id])));
        }
    }

    fn kill(&mut self, executors: Vec<ExecutorId>) {
        if !executors.is_empty() {
            executors.iter().for_each(|&id| _ = self.driver.dismiss(id));
            self.tell(Event::Kill(executors));
        }
    }

    fn kill_node(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        (node.is_up, node.is_fresh) = (false, true);
        node.unreported.clear();
        node.last_reported.clear();
        for process in std::mem::take(&mut node.processes).into_values() {
            self.within(0, 2000, Step::DriverNoticesLoss(process.executor));
        }
        self.within(3000, 8000, Step::NodeExpires(index));
        self.within(1000, 10_000, Step::NodeReturns(index));
    }
}
