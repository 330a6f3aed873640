//! The page's figures. `itest/tests/report/` looks at it in a browser.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::history::History;
use super::words::{Lasting, number};
use super::{sample, waiting};
use crate::control::record::sample::entries;
use crate::control::record::{Entry, Fact, Millis, View};
use crate::yarn::FinalStatus;

const SECOND: Millis = 1000;

fn view(entries: impl IntoIterator<Item = Entry>) -> View {
    let mut view = View::default();
    entries.into_iter().for_each(|entry| view.apply(entry));
    view
}

#[test]
fn times_and_numbers_are_short() {
    let times = [0, 999, 1000, 1550, 59_999, 60_000, 61_000, 7_260_000, 90_000_000];
    let words = "0 ms|999 ms|1 s|1.5 s|59 s|1 min|1 min 1 s|2 h 1 min|1 d 1 h";
    assert_eq!(times.map(|time| Lasting(time).to_string()).join("|"), words);
    assert_eq!([999, 1000, 12_003_040].map(number), ["999", "1,000", "12,003,040"]);
}

#[test]
fn every_moment_of_waiting_goes_to_one_account() {
    let report = sample::report(vec![view(entries(2))]);
    let history = History::of(&report);
    let accounts = waiting::accounts(&history);
    let totals: Vec<_> = accounts.iter().map(|it| (it.name, it.total() / SECOND)).collect();
    // The second executor comes after 60 s, of which the last 39 have a reason.
    let expected = [("No headroom", 39), ("Grants and launches", 21), ("Master's container", 2)];
    assert_eq!(totals, expected);
}

#[test]
fn an_adopted_executor_has_one_life() {
    let is_early = |entry: &Entry| entry.at < entries(0)[0].at + 100 * SECOND;
    let first = view(entries(2).into_iter().filter(is_early));
    let later = entries(2).into_iter().map(|it| Entry { at: it.at + 120 * SECOND, ..it });
    let report = sample::report(vec![first.clone(), view(later)]);
    let history = History::of(&report);
    let [kept, released] = &history.lives[..] else { panic!("each is shown once") };
    assert_eq!(kept.launched_at, first.live[&1].launched_at);
    assert_eq!((kept.until, kept.exit), (history.times.end, None));
    assert!(released.exit.is_some());
}

#[test]
fn a_running_application_shows_what_it_waits_for() {
    let early = entries(2).into_iter().take_while(|entry| entry.fact != Fact::WaitOver);
    let page = sample::report(vec![view(early)]).to_html();
    let (top, rest) = page.split_once("<main>").unwrap();
    assert!(top.contains("Running</strong> for 31 s") && top.contains("reports no headroom"));
    assert!(rest.contains("running for 27 s"));
}

#[test]
fn an_application_that_yarn_has_forgotten_is_judged_by_its_record() {
    let mut report = sample::report(vec![view(entries(2))]);
    report.application = None;
    assert!(report.to_html().contains("Succeeded</strong> after 5 min<"));
}

#[test]
fn an_application_with_no_record_still_has_its_outcome() {
    let mut report = sample::report(vec![view(entries(2))]);
    report.attempts[0].1 = Err("the master was never given a container".into());
    let application = report.application.as_mut().unwrap();
    application.final_status = FinalStatus::Killed;
    application.diagnostics = "Killed by user ada".into();
    let page = report.to_html();
    for words in ["Killed</strong>", "Killed by user ada", "never given", "<main></main>"] {
        assert!(page.contains(words), "{words}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_record_still_gives_a_page(
        damage in prop::collection::vec(
            (0..100usize, prop_oneof![Just(0), Just(Millis::MAX), any::<Millis>()], any::<bool>()),
            0..20,
        ),
        whole_since in any::<Option<Millis>>(),
    ) {
        let mut damaged = entries(20);
        for (index, at, is_dropped) in damage {
            let index = index % damaged.len();
            if is_dropped {
                damaged.remove(index);
            } else {
                damaged[index].at = at;
            }
        }
        let first = View { whole_since, ..view(damaged.clone()) };
        let page = sample::report(vec![first, view(damaged)]).to_html();
        let body = page.split_once("<body>").unwrap().1;
        prop_assert!(!body.contains("NaN") && !body.contains("inf") && !body.contains("width=\"-"));
    }
}
