//! Masters that die, and what each leaves to the next. Only where executors are commands.

use yarnmaster::allocator::*;

use super::World;
use super::world::Step;
use crate::fixtures::registration;

impl World {
    /// Keeps what the real master's ledger does.
    pub(super) fn note(&mut self, action: &Action) {
        let ledger = &mut self.ledger;
        match action {
            Action::Launch(Launch { executor, grant }) => {
                let Grant { container, node, profile, .. } = grant.clone();
                ledger.executors.push(Survivor { executor: *executor, container, node, profile });
                ledger.last_executor = *executor;
            }
            Action::AnswerLoss(loss) | Action::ReportLoss(loss) => {
                for ended in ledger.executors.extract_if(.., |it| it.executor == loss.executor) {
                    let finished = u32::from(loss.exit_status == 0);
                    *ledger.finished.entry(ended.profile).or_default() += finished;
                    self.driver.finished[ended.profile.0 as usize] += finished;
                }
            }
            _ => {}
        }
    }

    pub(super) fn replace_master(&mut self) {
        if self.gave_up.is_some() || self.now < self.rm_down_until {
            return;
        }
        self.agenda.retain(|_, step| match **step {
            Step::Deliver(ref event) => matches!(event, Event::Kill(_) | Event::LossQuery(_)),
            Step::CallArrives(_) | Step::LaunchArrives(_) | Step::AnswerLiveness(_) => false,
            _ => true,
        });
        let leftover_containers = self.rm.start_next_attempt(&self.nodes);
        let open_questions = self.checks.on_next_attempt(&leftover_containers);
        let registration = Registration { leftover_containers, ..registration() };
        let (settings, ledger) = (self.settings.clone(), self.ledger.clone());
        self.allocator = Allocator::resume(settings, registration, ledger, self.now);
        (self.response_id, self.lost_calls, self.last_grant) = (0, 0, None);
        self.tell(self.driver.demand());
        open_questions.into_iter().for_each(|id| self.tell(Event::LossQuery(id)));
        self.attempts += 1;
    }
}
