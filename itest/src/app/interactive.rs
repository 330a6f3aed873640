//! Talking to `java/spark/Interactive.java`, which lists the commands.

use std::io::Write;

use super::App;

impl App<'_> {
    /// Sends a command and waits for its reply. The first also waits for the SparkContext.
    #[track_caller]
    pub fn ask(&mut self, command: &str) -> String {
        self.tell(command);
        let prefix = format!("reply {}: ", self.commands_sent);
        self.wait_for(&format!("the reply to {command:?}"), || {
            let stdout = self.driver_stdout();
            Some(stdout.split_once(&prefix)?.1.split_once('\n')?.0.to_owned())
        })
    }

    /// Sends a command without waiting, such as `throw` or `exit`, which get no reply.
    #[track_caller]
    pub fn tell(&mut self, command: &str) {
        self.commands_sent += 1;
        self.write_input(&format!("{} {command}\n", self.commands_sent));
    }

    /// Writes to the standard input of the submit command.
    #[track_caller]
    pub fn write_input(&mut self, text: &str) {
        let input = self.input.as_mut().expect("the input is closed");
        input.write_all(text.as_bytes()).expect("the driver has ended");
    }

    /// Waits until exactly this many executors are registered, and returns their ids.
    #[track_caller]
    pub fn wait_for_executors(&mut self, count: usize) -> Vec<String> {
        crate::wait_for(&format!("{count} registered executor(s)"), || {
            let ids: Vec<_> = self.ask("executors").split_terminator(',').map(Into::into).collect();
            (ids.len() == count).then_some(ids)
        })
    }

    /// Waits until the driver has dropped an executor, and returns the reason that it recorded.
    #[track_caller]
    pub fn loss_reason(&mut self, executor: &str) -> String {
        crate::wait_for(&format!("the loss of executor {executor}"), || {
            Some(self.ask(&format!("loss-reason {executor}"))).filter(|reason| !reason.is_empty())
        })
    }

    /// Runs a job with a shuffle, and checks its result.
    #[track_caller]
    pub fn check_shuffle(&mut self) {
        assert_eq!(self.ask("shuffle 1000"), Self::right_sums());
    }

    /// What the jobs that sum up the numbers to 1000 must reply.
    pub fn right_sums() -> String {
        let sum = |remainder| (1..=1000).filter(|n| n % 3 == remainder).sum::<u32>();
        format!("{:?}", [0, 1, 2].map(sum))
    }
}
