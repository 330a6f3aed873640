//! Hosts are IP addresses or `localhost`, so nothing here asks a DNS server.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::*;

/// Puts `127.0.N.*` in `/rackN`.
const BY_THIRD_NUMBER: &str = r#"for host; do host=${host%.*}; echo "/rack${host##*.}"; done"#;

/// A script that notes each run's arguments in `runs`, and then runs `body`.
struct Script(TempDir);

impl Script {
    fn new(body: &str) -> Self {
        let script = Self(TempDir::new().unwrap());
        script.set_body(body);
        fs::write(script.file("runs"), "").unwrap();
        // Written by another process: a file that this one had open for writing while another
        // test forked could not be executed.
        let text = "#!/bin/sh\ncd \"${0%/*}\"; echo \"$@\" >>runs; . ./body";
        let mut install = Command::new("sh");
        install.args(["-c", r#"echo "$1" >"$2" && chmod +x "$2""#, "sh", text]);
        assert!(install.arg(script.file("topology script")).status().unwrap().success());
        script
    }

    fn set_body(&self, body: &str) {
        fs::write(self.file("body"), body).unwrap();
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn resolver(&self) -> RackResolver {
        let path = self.file("topology script");
        resolver(&[("topology.script.file.name", path.to_str().unwrap())])
    }

    fn runs(&self) -> Vec<String> {
        fs::read_to_string(self.file("runs")).unwrap().lines().map(str::to_owned).collect()
    }
}

fn resolver(settings: &[(&str, &str)]) -> RackResolver {
    RackResolver::new(&Configuration::from_pairs(settings.iter().copied())).unwrap()
}

async fn racks(resolver: &RackResolver, hosts: &[&str]) -> Vec<String> {
    let answers = resolver.resolve(hosts.iter().map(|&host| host.into()).collect()).await;
    assert_eq!(answers.iter().map(|(host, _)| &**host).collect::<Vec<_>>(), hosts);
    answers.iter().map(|(_, rack)| rack.to_string()).collect()
}

/// The clock runs while a real process does, and jumps only here.
async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

async fn until<T>(check: impl Fn() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(value) = check() {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the condition never held");
}

#[tokio::test]
async fn a_thousand_hosts_take_ten_runs_of_a_slow_script_however_often_they_are_asked_for() {
    let script = Script::new(&format!("sleep 0.2; {BY_THIRD_NUMBER}"));
    let resolver = script.resolver();
    let hosts: Vec<_> = (0..1000).map(|n| format!("127.0.{}.{}", n % 10, n / 10)).collect();
    let hosts: Vec<_> = hosts.iter().map(String::as_str).collect();
    let expected: Vec<_> = (0..1000).map(|n| format!("/rack{}", n % 10)).collect();

    let clone = resolver.clone();
    let (first, second) = tokio::join!(racks(&resolver, &hosts), racks(&clone, &hosts));
    assert_eq!([&first, &second, &racks(&resolver, &hosts).await], [&expected; 3]);
    assert_eq!(script.runs().len(), 10);
}

#[tokio::test]
async fn a_script_gets_addresses_and_never_text_that_is_no_host_name() {
    let script = Script::new("for host; do echo //a//b/; done");
    let hosts = ["localhost", "::1", "::1", "$(touch made)", "-h", "a b", "a\0b", ""];
    let racks = racks(&script.resolver(), &hosts).await;
    assert_eq!(racks, [["/a/b"; 3].as_slice(), &[DEFAULT_RACK; 5]].concat());
    assert_eq!(script.runs(), ["0:0:0:0:0:0:0:1 127.0.0.1"]);
}

#[tokio::test]
async fn a_failing_script_gives_the_default_rack_until_it_is_tried_again() {
    for body in ["echo /a; exit 1", "echo /a /b", "true", "echo rack", "yes /a"] {
        let script = Script::new(body);
        let resolver = script.resolver();
        assert_eq!(racks(&resolver, &["127.0.3.1"]).await, [DEFAULT_RACK], "{body}");
        script.set_body(BY_THIRD_NUMBER);
        assert_eq!(racks(&resolver, &["127.0.3.1"]).await, [DEFAULT_RACK], "{body}");
        skip(RETRY_AFTER).await;
        assert_eq!(racks(&resolver, &["127.0.3.1"]).await, ["/rack3"], "{body}");
    }
}

#[tokio::test]
async fn a_host_whose_look_up_failed_is_followed_until_it_has_a_rack() {
    use futures::StreamExt;
    let script = Script::new("exit 1");
    let host = Host::from("127.0.3.1");
    let mut answers = Box::pin(script.resolver().follow(vec![host.clone()]));
    assert_eq!(answers.next().await.unwrap(), [(host.clone(), DEFAULT_RACK.into())]);
    script.set_body(BY_THIRD_NUMBER);
    assert!(futures::poll!(answers.next()).is_pending());
    skip(RETRY_AFTER).await;
    assert_eq!(answers.next().await.unwrap(), [(host, "/rack3".into())]);
    assert_eq!(answers.next().await, None);
}

#[tokio::test]
async fn a_hung_script_is_killed_with_its_children_and_known_hosts_do_not_wait_for_it() {
    let script = Script::new(BY_THIRD_NUMBER);
    let resolver = script.resolver();
    racks(&resolver, &["127.0.1.1"]).await;

    script.set_body("sleep 600 & echo $! >child; wait");
    let hosts = ["127.0.1.1", "127.0.2.1"];
    let (answers, child) = tokio::join!(racks(&resolver, &hosts), async {
        let read_id = || fs::read_to_string(script.file("child")).ok()?.trim().parse::<u32>().ok();
        let child = until(read_id).await;
        let known = futures::FutureExt::now_or_never(racks(&resolver, &hosts[..1]));
        assert_eq!(known.unwrap(), ["/rack1"]);
        skip(TIME_LIMIT).await;
        child
    });
    assert_eq!(answers, ["/rack1", DEFAULT_RACK]);
    let command_line = format!("/proc/{child}/cmdline");
    until(|| fs::read(&command_line).unwrap_or_default().is_empty().then_some(())).await;

    script.set_body(BY_THIRD_NUMBER);
    skip(RETRY_AFTER).await;
    assert_eq!(racks(&resolver, &hosts).await, ["/rack1", "/rack2"]);
}

#[tokio::test]
async fn a_table_is_read_by_address_as_the_resource_manager_reads_it() {
    let table = tempfile::NamedTempFile::new().unwrap();
    let rows = "#127.0.0.2 /no\r\n 127.0.0.1\t/a \r\n\nlocalhost /no\n127.0.0.3 /b # three columns";
    fs::write(&table, rows).unwrap();
    let resolver = resolver(&[
        ("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping"),
        ("net.topology.table.file.name", table.path().to_str().unwrap()),
    ]);
    let racks = racks(&resolver, &["localhost", "127.0.0.2", "127.0.0.3"]).await;
    assert_eq!(racks, ["/a", DEFAULT_RACK, DEFAULT_RACK]);
}

/// Outside a runtime, where a look-up or a timer would panic.
#[test]
fn without_a_usable_source_nothing_is_looked_up() {
    let (class, script) = ("net.topology.node.switch.mapping.impl", "topology.script.file.name");
    for settings in [
        &[][..],
        &[(script, " ")],
        &[(script, "topology.sh"), (class, "com.example.Mapping")],
        &[(script, "topology.sh"), ("net.topology.script.number.args", "0")],
        &[(class, "org.apache.hadoop.net.TableMapping")],
    ] {
        let answers = futures::executor::block_on(racks(&resolver(settings), &["localhost"]));
        assert_eq!(answers, [DEFAULT_RACK]);
    }
}
