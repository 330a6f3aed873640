//! The page of `yarnmaster report` in a real browser, from made-up records.
//!
//! Each test leaves pictures in its `browser-*` folder under `target/itest/`.

use std::fs;

use itest::{Browser, scratch_dir};
use serde_json::json;
use yarnmaster::control::record::sample::{entries, record};
use yarnmaster::control::record::{Entry, Excluded, Fact, View};
use yarnmaster::control::report::Report;
use yarnmaster::control::report::sample::report;
use yarnmaster::yarn::FinalStatus;

/// Tries to leave an attribute, a title, an SVG and the style sheet, and to reorder what follows.
const HOSTILE: &str = "\"'></title></svg></style><script>document.body.remove()</script>\
                       <img src=x onerror=alert(1)>&amp;\u{202e}\u{1b}[2J";
const AS_SHOWN: &str = "\"'></title></svg></style><script>document.body.remove()</script>\
                        <img src=x onerror=alert(1)>&amp;\\u{202e}\\u{1b}[2J";

/// The lowest contrast of any text with what is behind it, as WCAG defines it.
const LOWEST_CONTRAST: &str = r"(() => {
    const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(v => v / 255)
        .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
        .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = e => getComputedStyle(e).backgroundColor.startsWith('rgba')
        ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
    return Math.min(...all('body :not(title)').filter(e => e.firstChild?.nodeType == 3).map(e => {
        const style = getComputedStyle(e);
        const ratio = light(e.ownerSVGElement ? style.fill : style.color) / light(behind(e));
        return Math.max(ratio, 1 / ratio);
    }));
})()";

fn view(entries: &[Entry]) -> View {
    View::parse(&record(entries)).unwrap()
}

fn show(browser: &Browser, name: &str, report: &Report) {
    let page = scratch_dir("page").join(format!("{name}.html"));
    fs::write(&page, report.to_html()).unwrap();
    browser.open(&page);
    browser.photograph(name);
    let is_too_wide = "document.documentElement.scrollWidth > innerWidth";
    assert_eq!(browser.evaluate(is_too_wide), false, "{name}");
}

/// Starting the browser takes longer than the checks, so they share one.
#[test]
fn the_page_in_a_browser() {
    let browser = Browser::start();
    three_executors_are_all_in_view(&browser);
    it_is_readable_in_light_and_dark(&browser);
    the_policy_stops_scripts_and_fetches(&browser);
    three_thousand_fold_into_hosts_with_trouble_first(&browser);
    attempts_profiles_and_gaps_are_shown(&browser);
    hostile_names_stay_text(&browser);
}

fn three_executors_are_all_in_view(browser: &Browser) {
    show(browser, "3", &report(vec![view(&entries(3))]));
    assert_eq!(browser.texts("#outcome"), ["✔ Succeeded after 5 min 2 s"]);
    assert_eq!(
        browser.texts(".lane"),
        [
            "Executor 2 ○ ran 3 min 24 s, released",
            "Executor 1 ran 4 min 58 s, to the end",
            "Executor 3 ✖ ran 53 s, failed (1)",
        ]
    );
    assert!(browser.texts("#exits")[0].contains("No space left on device"));
    assert!(browser.texts(".account").iter().any(|it| it.starts_with("No headroom 39 s 13%")));

    // Executor 3 runs from 62 s to 116 s of 302, and all three run only then.
    let bar = "all('.lane .running')[2]";
    let ends = browser.evaluate(&format!(
        "(([bar, axis]) => [bar.left, bar.right]\
            .map(x => Math.round((x - axis.left) / axis.width * 302)))\
         ([{bar}.getBoundingClientRect(), all('.ruler svg')[0].getBoundingClientRect()])"
    ));
    assert_eq!(ends, json!([62, 116]));
    let is_full = "[50, 70, 110, 130]\
        .map(s => all('#counts path.running')[0].isPointInFill({x: s / 3.02, y: 5}))";
    assert_eq!(browser.evaluate(is_full), json!([false, true, true, false]));
}

fn it_is_readable_in_light_and_dark(browser: &Browser) {
    let backgrounds = ["dark", "light"].map(|scheme| {
        browser.prefer(scheme);
        browser.photograph(&format!("3-{scheme}"));
        let contrast = browser.evaluate(LOWEST_CONTRAST).as_f64().unwrap();
        assert!(contrast >= 4.5, "a contrast of {contrast} in {scheme}");
        browser.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);
}

fn the_policy_stops_scripts_and_fetches(browser: &Browser) {
    let outcome = browser.evaluate(
        "fetch('data:,x').then(() => 'fetched', () => 'refused').then(fetching => {
            const script = document.createElement('script');
            script.text = 'window.hasRun = true';
            document.body.append(script);
            return [fetching, 'hasRun' in window];
        })",
    );
    assert_eq!(outcome, json!(["refused", false]));
}

fn three_thousand_fold_into_hosts_with_trouble_first(browser: &Browser) {
    show(browser, "3000", &report(vec![view(&entries(3000))]));
    assert_eq!(browser.texts("#figures li")[0], "3,000 executors on 750 hosts");
    assert_eq!(browser.evaluate("all('.lane').length"), 3000);
    assert!(browser.evaluate("document.body.scrollHeight").as_u64().unwrap() < 2000);
    let hosts = browser.texts(".host > summary");
    assert!(hosts[0].ends_with("excluded") && hosts[1].contains("✖2"), "{hosts:?}");
    assert_eq!(browser.texts(".lane").len(), 0);
    browser.click(".host > summary");
    assert_eq!(browser.texts(".lane").len(), 4);
    browser.click("#hosts .more > summary");
    assert_eq!(browser.texts(".host > summary").len(), 750);
}

fn attempts_profiles_and_gaps_are_shown(browser: &Browser) {
    const LATER: u64 = 280_000;
    let mut first = entries(6);
    first.pop();
    let mut second = entries(14);
    for Entry { at, fact } in &mut second {
        *at += LATER;
        match fact {
            Fact::Profile { profile, .. } | Fact::Demand { profile, .. } => *profile = 1,
            Fact::Granted { placement, .. } => {
                placement.profile = 1;
                placement.requested_at += LATER;
                placement.container = placement.container.replace("_01_", "_02_");
            }
            Fact::Waiting { since, .. } => *since += LATER,
            Fact::Ended { exit_code, message } => {
                (*exit_code, *message) = (11, "Too many executors failed".into());
            }
            _ => {}
        }
    }
    let mut report = report(vec![view(&first), view(&second)]);
    report.application.as_mut().unwrap().final_status = FinalStatus::Failed;
    show(browser, "attempts", &report);
    let outcome = "✖ Failed after 9 min 42 s, in attempt 2 Too many executors failed";
    assert_eq!(browser.texts("#outcome"), [outcome]);
    assert_eq!((browser.texts(".chart").len(), browser.texts(".lane").len()), (2, 20));
    assert!(browser.texts("#attempts .item")[0].ends_with("before it could record an end."));
    assert_eq!(browser.texts(".gap").len(), 0);

    report.attempts[0].1 = Err("its node is gone".into());
    report.attempts[1].1.as_mut().unwrap().whole_since = Some(second[0].at + 100_000);
    show(browser, "gaps", &report);
    let gaps = browser.texts(".gap");
    assert_eq!(gaps[0], "Attempt 1 is not shown: its node is gone");
    assert!(gaps[1].starts_with("Old history was dropped.") && gaps[1].contains("6 min 22 s"));
}

fn hostile_names_stay_text(browser: &Browser) {
    let shape = "all('*').map(e => e.tagName + ' ' + e.getAttributeNames())";
    let [harmless, hostile] = [("harmless", "text"), ("hostile", HOSTILE)].map(|(name, text)| {
        show(browser, name, &report_that_says(text));
        browser.evaluate(shape)
    });
    assert_eq!(hostile, harmless);
    for selector in ["h1", "#outcome pre", ".host > summary > :first-child"] {
        assert_eq!(browser.texts(selector), [AS_SHOWN], "{selector}");
    }
    let is_active = r"/[\u202e\u001b]/.test(document.documentElement.outerHTML)";
    assert_eq!(browser.evaluate(is_active), false);
}

/// Every text that comes from outside is `text`.
fn report_that_says(text: &str) -> Report {
    let mut entries = entries(3);
    for Entry { fact, .. } in &mut entries {
        match fact {
            Fact::Started(master) => master.host = text.into(),
            Fact::Profile { size, .. } => size.custom = [(text.into(), text.into())].into(),
            Fact::Granted { placement, .. } => {
                placement.host = text.into();
                placement.container += text;
            }
            Fact::Exited { exit, .. } => {
                (exit.cause, exit.quotes) = (text.into(), vec![text.into()])
            }
            Fact::Excluded { host, why } => {
                (*host, *why) = (text.into(), Excluded::Failures { cause: text.into() });
            }
            Fact::Waiting { obstacle, .. } => obstacle.message = text.into(),
            Fact::Ended { message, .. } => *message = text.into(),
            _ => {}
        }
    }
    let mut report = report(vec![view(&entries); 2]);
    report.attempts[0].1 = Err(text.into());
    report.attempts[0].0.diagnostics = text.into();
    let it = report.application.as_mut().unwrap();
    for field in [&mut it.name, &mut it.kind, &mut it.user, &mut it.queue, &mut it.diagnostics] {
        *field = text.into();
    }
    report
}
