//! Headless Chromium, driven through WebDriver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::cluster::Ports;
use crate::{Port, Process, http, logs, must, scratch_dir, tools, wait_for};

/// Keep the browser from calling anyone.
const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    session: String,
    dir: PathBuf,
    _driver: Process,
    _ports: Ports,
}

impl Browser {
    pub fn start() -> Self {
        let [chromium, chromedriver] = ["chromium", "chromedriver"].map(|program| {
            must(tools::on_path(program).with_context(|| format!("please install {program}")))
        });
        let dir = scratch_dir("browser");
        let log = dir.join("chromedriver.log");
        let ports = must(Ports::reserve());
        let port = ports.number(Port::Spare(0));
        let mut command = Command::new(chromedriver);
        command.arg(format!("--port={port}"));
        let driver = must(Process::spawn(&command, Stdio::null(), &log, &log));
        let url = format!("http://127.0.0.1:{port}");
        wait_for("chromedriver", || {
            assert_eq!(driver.status(), None, "chromedriver ended: {}", logs::read(&log));
            http::get(&format!("{url}/status")).ok()
        });

        let mut flags = Vec::from(FLAGS.map(String::from));
        flags.push(format!("--user-data-dir={}", dir.join("profile").display()));
        // Over a pipe the browser needs no port of its own.
        flags.extend(
            ["--remote-debugging-pipe", "--no-first-run", "--window-size=1160,900"]
                .map(String::from),
        );
        // Chromium's sandbox does not run as root.
        flags.extend(nix::unistd::geteuid().is_root().then(|| "--no-sandbox".into()));
        let wishes = json!({
            "goog:chromeOptions": { "binary": chromium, "args": flags },
            "goog:loggingPrefs": { "browser": "ALL" },
            "timeouts": { "script": 300_000 },
        });
        let reply =
            call(&format!("{url}/session"), &json!({ "capabilities": { "alwaysMatch": wishes } }));
        let session = format!("{url}/session/{}", reply["sessionId"].as_str().unwrap());
        Self { session, dir, _driver: driver, _ports: ports }
    }

    /// Opens a file, which must cause no message on the console, such as of a broken policy.
    #[track_caller]
    pub fn open(&self, page: &Path) {
        self.console();
        self.call("url", &json!({ "url": format!("file://{}", page.display()) }));
        assert_eq!(self.console(), json!([]));
    }

    /// The value of a JavaScript expression, in which `all(selector)` gives an array of elements.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        let script =
            format!("const all = s => [...document.querySelectorAll(s)]; return ({expression});");
        self.call("execute/sync", &json!({ "script": script, "args": [] }))
    }

    /// What a reader sees of each element that matches and is not folded away.
    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let visible = format!("all({}).filter(e => e.checkVisibility())", json!(selector));
        let texts =
            self.evaluate(&format!(r"{visible}.map(e => e.innerText.replace(/\s+/g, ' ').trim())"));
        serde_json::from_value(texts).unwrap()
    }

    /// Clicks the first element that matches.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = self.call("element", &json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().and_then(|it| it.values().next()?.as_str()).unwrap();
        self.call(&format!("element/{element}/click"), &json!({}));
    }

    /// `light` or `dark`.
    pub fn prefer(&self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.devtools("Emulation.setEmulatedMedia", &json!({ "features": features }));
    }

    /// Leaves a picture of the whole page beside the browser's log, for a person to look at.
    pub fn photograph(&self, name: &str) {
        let size = "{x: 0, y: 0, scale: 1, width: innerWidth, height: document.body.scrollHeight}";
        let area = json!({ "captureBeyondViewport": true, "clip": self.evaluate(size) });
        let picture = self.devtools("Page.captureScreenshot", &area);
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        fs::write(self.dir.join(format!("{name}.png")), bytes).unwrap();
    }

    /// The messages since the last call.
    fn console(&self) -> Value {
        self.call("se/log", &json!({ "type": "browser" }))
    }

    fn devtools(&self, command: &str, parameters: &Value) -> Value {
        self.call("goog/cdp/execute", &json!({ "cmd": command, "params": parameters }))
    }

    #[track_caller]
    fn call(&self, path: &str, body: &Value) -> Value {
        call(&format!("{}/{path}", self.session), body)
    }
}

#[track_caller]
fn call(url: &str, body: &Value) -> Value {
    serde_json::from_str::<Value>(&must(http::post_json(url, body))).unwrap()["value"].take()
}
