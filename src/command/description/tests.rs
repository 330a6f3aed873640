use std::fs;

use clap::{Args, FromArgMatches};

use super::*;

/// Reads the flags in `line` over a file with `toml`, which lies beside `a.txt` and `b.tgz`.
fn read(toml: &str, line: &str) -> (Application, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    for (name, content) in [("job.toml", toml), ("a.txt", ""), ("b.tgz", "")] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let line = format!("run -c @/job.toml {line}").replace('@', path);
    let matches = Flags::augment_args(clap::Command::new("run"))
        .try_get_matches_from(line.split_whitespace());
    let (application, mistakes) =
        Application::read(&Flags::from_arg_matches(&matches.unwrap()).unwrap());
    (application, mistakes.0.iter().map(|it| it.replace(&format!("{path}/"), "")).collect())
}

#[test]
fn a_command_alone_is_one_private_executor() {
    let (it, mistakes) = read("", "-- /bin/sleep 1");
    assert_eq!(mistakes, [""; 0]);
    assert_eq!((&*it.name, it.first_total(), it.max_failures), ("sleep", 1, 3));
    assert_eq!(it.resources().to_string(), "1 core(s) and 1024 MB memory");
    assert_eq!((&*it.view_acl, &*it.modify_acl), (" ", " "));
    assert!(it.driver == Driver::None && it.executors_outlive_master() && !it.detaches);
}

#[test]
fn flags_win_over_the_file_name_by_name() {
    let toml = "\u{feff}command = ['a', 1]\r\nexecutors = 4\r\nmemory = '2 GB'\ndetach = true\n\
        files = ['a.txt', 'a.txt#x']\narchives = 'b.tgz#env'\n\
        env = { A = 1, B = 'b' }\n[resources]\n'yarn.io/gpu' = 2\ndisk = '5Gi'";
    let (it, mistakes) =
        read(toml, "-n 5 --detach=false -e B=c=d --file @/b.tgz#x --resource disk=1G");
    assert_eq!(mistakes, [""; 0]);
    assert_eq!((it.executors, it.max_failures, it.detaches), (5, 10, false));
    assert_eq!(it.command, ["a", "1"]);
    assert_eq!(it.resources().to_string(), "1 core(s) and 2048 MB memory, 1G disk, 2 yarn.io/gpu");
    assert_eq!(it.environment, [("A".into(), "1".into()), ("B".into(), "c=d".into())].into());
    let links = it.shipments.iter().map(|it| (&*it.link, it.archive_ending));
    assert_eq!(Vec::from_iter(links), [("a.txt", None), ("env", Some(".tgz")), ("x", None)]);
    assert!(matches!(&it.shipments[2].source, Source::Local(path) if path.ends_with("b.tgz")));
    assert_eq!(read(toml, "-- b").0.command, ["b"]);
}

#[test]
fn every_flag_is_a_key_of_the_file() {
    let flags = Flags::augment_args(clap::Command::new("run"));
    let keys = flags.get_arguments().map(|flag| flag.get_id().as_str().replace('_', "-"));
    let toml: String = keys.map(|key| format!("{key} = true\n")).collect();
    let unknown = read(&toml, "").1.into_iter().filter(|it| it.contains("is not a setting"));
    assert_eq!(Vec::from_iter(unknown), ["\"config\" in job.toml is not a setting"]);
}

#[test]
fn a_driver_starts_with_no_executor_unless_a_floor_is_set() {
    let (it, _) = read("driver = 'python d.py'\ncommand = 'w'", "--driver-memory 2g");
    assert_eq!((it.first_total(), it.master_resources().memory.0), (0, 2304));
    assert!(!it.executors_outlive_master());
    let line = "--outside-driver --dynamic --min-executors 1 --initial-executors 3 -n 2 --backlog-timeout 2 -- w";
    let (it, mistakes) = read("", line);
    assert_eq!((it.first_total(), mistakes.len()), (3, 0));
    assert_eq!(it.dynamic.unwrap().sustained_backlog_timeout, Duration::from_secs(2));
}

#[test]
fn all_mistakes_are_reported_at_once_with_their_origin() {
    let toml = "max_failures = 1\ncores = [1]\nidle-timeout = '5s'\nfiles = ['gone', '.', 'a.txt#$x']\n\
        [env]\n1A = 'hunter2'";
    let line =
        "-n -1 --memory 1.5g --archive @/a.txt --file @/a.txt --file @/b.tgz#a.txt --resource w=1x";
    assert_eq!(
        read(toml, line).1,
        [
            "--executors is \"-1\", not a whole number from 1 to 1000000",
            "cores in job.toml is a TOML array, not a whole number from 1 to 2147483647",
            "idle-timeout in job.toml needs --dynamic",
            "env in job.toml: \"1A\" is not the name of a variable",
            "--memory is \"1.5g\", not a size of at least 1m in whole units, such as 1536m or 4g",
            "--resource: \"w\" needs a whole number, perhaps with a unit such as G or Mi",
            "files in job.toml \"gone\": No such file or directory (os error 2)",
            "files in job.toml \".\": it is not a file; pack a folder, and give it as an archive",
            "files in job.toml \"a.txt#$x\": YARN cannot give a file the name \"$x\"; add another as #NAME",
            "--file \"b.tgz#a.txt\": another file is named \"a.txt\" too; add #NAME",
            "--archive \"a.txt\": an archive's name must end in .zip, .jar, .tar, .tar.gz, .tgz",
            "there is no command: put it after --, or set command in the file",
            "\"max_failures\" in job.toml is not a setting; write max-failures",
        ]
    );
}

#[test]
fn a_broken_file_is_named_with_its_line_and_not_quoted() {
    let mistakes = read("name = 'a'\npassword = hunter2", "--driver-cores 2").1;
    assert!(
        matches!(&mistakes[..], [it] if it.starts_with("job.toml: line 2: ") && !it.contains("hunter2"))
    );
    assert_eq!(read(&"#".repeat(2 << 20), "").1, ["job.toml: it is larger than 1 MiB"]);
    assert!(read(&format!("command = '{}'", "$".repeat(30_000)), "").1[0].contains("100 KiB"));
}
