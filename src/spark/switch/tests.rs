use super::*;

const INSTALLED: &str = "yarn.dist.pyFiles=a.py,hdfs:/1/__yarnmaster__,hdfs:/1/__yarnmaster__.sh \
    yarn.appMasterEnv.BASH_ENV=./__yarnmaster__.sh yarn.am.memory=64m yarn.am.memoryOverhead=0";

fn text(settings: Settings) -> String {
    let short = |(key, value): (&str, _)| format!("{}={value}", key.rsplit('.').next().unwrap());
    settings.into_iter().map(short).collect::<Vec<_>>().join(" ")
}

fn shipped() -> Delivery {
    Delivery::Shipped(["b#__yarnmaster__".into(), "s#__yarnmaster__.sh".into()])
}

fn size(spark: &str, hadoop: &[(&str, &str)]) -> String {
    let hadoop = [&[("fs.defaultFS", "hdfs://ns")], hadoop].concat();
    text(size::smallest(&SparkConf::of(spark), &Configuration::from_pairs(hadoop)))
}

#[test]
fn the_users_files_and_script_are_kept() {
    let conf = SparkConf::of("yarn.dist.pyFiles=a.py yarn.appMasterEnv.BASH_ENV=/mine");
    assert_eq!(
        text(on(&conf, None, shipped())),
        "pyFiles=a.py,b#__yarnmaster__,s#__yarnmaster__.sh BASH_ENV=./__yarnmaster__.sh \
         YARNMASTER_USER_BASH_ENV=/mine"
    );
}

#[test]
fn a_new_switch_replaces_an_installed_one() {
    let conf = SparkConf::of(INSTALLED);
    assert_eq!(
        text(on(&conf, None, shipped())),
        "pyFiles=a.py,b#__yarnmaster__,s#__yarnmaster__.sh BASH_ENV=./__yarnmaster__.sh"
    );
    assert_eq!(
        text(on(&conf, None, Delivery::Folder("/2".into()))),
        "pyFiles=a.py BASH_ENV=/2/__yarnmaster__.sh"
    );
}

#[test]
fn switching_off_restores_the_sites_script_and_room_for_a_jvm() {
    let conf = format!("{INSTALLED} yarn.appMasterEnv.YARNMASTER_USER_BASH_ENV=/site");
    assert_eq!(
        text(off(&SparkConf::of(&conf))),
        "pyFiles=a.py BASH_ENV=/site memory=512m memoryOverhead=384m"
    );
    assert_eq!(text(off(&SparkConf::of("yarn.am.memory=2g"))), "BASH_ENV=");
}

#[test]
fn only_our_entries_leave_the_python_path() {
    let conf = SparkConf::of(
        "yarn.dist.pyFiles=file:/lib.zip,file:/bin/my%20build#__yarnmaster__,hdfs:/__yarnmaster__.sh",
    );
    let path = "/a:/b<CPS>{{PWD}}/lib.zip<CPS>{{PWD}}/my build<CPS>{{PWD}}/__yarnmaster__.sh";
    assert_eq!(python_path_without_ours(&conf, path), "/a:/b<CPS>{{PWD}}/lib.zip");
}

#[test]
fn the_container_grows_with_what_may_run_in_it() {
    let dynamic = "dynamicAllocation.enabled=true";
    let script = [("net.topology.script.file.name", "/racks.py")];
    for (spark, hadoop, mebibytes) in [
        ("executor.instances=10000", &[][..], 64),
        (&format!("{dynamic} dynamicAllocation.maxExecutors=10000"), &[], 64),
        (dynamic, &[], 128),
        ("yarn.stagingDir=file:/tmp", &script, 192),
        (dynamic, &script, 256),
    ] {
        assert_eq!(size(spark, hadoop), format!("memory={mebibytes}m memoryOverhead=0"), "{spark}");
    }
}

#[test]
fn the_size_is_left_alone_if_it_was_chosen_or_a_small_one_is_unsafe() {
    for spark in [
        "yarn.am.memory=1g",
        "yarn.am.memoryOverhead=1g",
        "executor.instances=10001",
        "dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=10001",
        "yarn.stagingDir=s3a://bucket/staging",
    ] {
        assert_eq!(size(spark, &[]), "", "{spark}");
    }
    assert_eq!(size("executor.instances=1", &[("fs.defaultFS", "gs://bucket")]), "");
}

#[test]
fn an_installed_size_grows_for_a_job_that_needs_more_and_never_shrinks() {
    for (job, expected) in [
        ("dynamicAllocation.enabled=true", "memory=128m memoryOverhead=0"),
        ("yarn.stagingDir=s3a://bucket/staging", "memory=512m memoryOverhead=384m"),
        ("yarn.am.memory=100m", "memory=100m memoryOverhead=0"),
        ("yarn.am.memory=2g yarn.stagingDir=s3a://bucket/staging", ""),
    ] {
        assert_eq!(size(&format!("{INSTALLED} {job}"), &[]), expected, "{job}");
    }
}
