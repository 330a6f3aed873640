//! The configuration folders of daemons and clients.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;

use super::spec::in_scope;
use super::{Cluster, Daemon, Port, Tuning};

/// A setting goes to the first file whose prefix it has.
const FILES: [(&str, &str); 5] = [
    ("yarn.scheduler.capacity.", "capacity-scheduler.xml"),
    ("yarn.", "yarn-site.xml"),
    ("dfs.", "hdfs-site.xml"),
    ("mapreduce.", "mapred-site.xml"),
    ("", "core-site.xml"),
];

#[derive(Default)]
struct Site(BTreeMap<String, String>);

impl Site {
    fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    fn load(&mut self, properties: &str) {
        for (name, value) in crate::properties(properties) {
            self.set(name, value);
        }
    }

    fn xml(&self, file: &str) -> String {
        let belongs = |name: &str| {
            FILES.iter().find(|(prefix, _)| name.starts_with(prefix)).is_some_and(|f| f.1 == file)
        };
        let mut xml = String::from("<?xml version=\"1.0\"?>\n<configuration>\n");
        for (name, value) in self.0.iter().filter(|(name, _)| belongs(name)) {
            let value = value.replace('&', "&amp;").replace('<', "&lt;");
            xml += &format!("  <property><name>{name}</name><value>{value}</value></property>\n");
        }
        xml + "</configuration>\n"
    }
}

impl Cluster {
    /// Writes the folder of a daemon, or with `None` that of clients.
    pub(super) fn write_site(&self, daemon: Option<Daemon>) -> Result<()> {
        let dir = self.conf_dir(daemon);
        fs::create_dir_all(&dir)?;
        let site = self.site(daemon);
        for (_, file) in FILES {
            fs::write(dir.join(file), site.xml(file))?;
        }
        Ok(())
    }

    fn site(&self, daemon: Option<Daemon>) -> Site {
        let mut site = Site::default();
        site.set("itest.dir", self.dir.display());
        site.set("itest.daemon", daemon.map_or("client".into(), |daemon| daemon.to_string()));
        site.set("itest.spare-port", self.ports.number(Port::Spare(0)));
        site.load(include_str!("../../assets/site.properties"));
        match self.spec.tuning {
            Tuning::Quick => site.load(include_str!("../../assets/site-quick.properties")),
            // A JVM with default options reserves more address space than this check allows.
            Tuning::Defaults => site.set("yarn.nodemanager.vmem-check-enabled", false),
        }
        self.add_hdfs(&mut site);
        self.add_resource_managers(&mut site);
        if self.spec.kerberos {
            site.0.extend(self.kerberos_settings(daemon));
        }
        match daemon {
            Some(Daemon::NodeManager(index)) => self.add_node(&mut site, index),
            Some(Daemon::ResourceManager(index)) if self.spec.resource_managers > 1 => {
                site.set("yarn.resourcemanager.ha.id", Daemon::ResourceManager(index));
            }
            _ => {}
        }
        for (name, value) in in_scope(&self.spec.settings, daemon) {
            site.set(name, value);
        }
        site
    }

    fn add_hdfs(&self, site: &mut Site) {
        site.set("fs.defaultFS", self.hdfs_url());
        site.set("dfs.namenode.http-address", self.ports.address(Port::NameNodeWeb));
        site.set("dfs.datanode.hostname", "127.0.0.1");
        site.set("dfs.datanode.address", self.ports.address(Port::DataNode));
        site.set("dfs.datanode.ipc.address", self.ports.address(Port::DataNodeIpc));
        site.set("dfs.datanode.http.address", self.ports.address(Port::DataNodeWeb));
    }

    fn add_resource_managers(&self, site: &mut Site) {
        let mut set = |name: &str, value: &str| {
            site.set(&format!("yarn.resourcemanager.{name}"), value);
        };
        // Spelled out, since a refresh reads yarn-site.xml without the file that defines itest.dir.
        set("nodes.exclude-path", &self.dir.join("draining").to_string_lossy());
        let high_availability = self.spec.resource_managers > 1;
        for rm in 0..self.spec.resource_managers {
            let suffix = if high_availability { format!(".rm{rm}") } else { String::new() };
            set(&format!("hostname{suffix}"), "127.0.0.1");
            for (name, port) in [
                ("address", Port::RmClient(rm)),
                ("scheduler.address", Port::RmScheduler(rm)),
                ("resource-tracker.address", Port::RmTracker(rm)),
                ("admin.address", Port::RmAdmin(rm)),
                ("webapp.address", Port::RmWeb(rm)),
            ] {
                set(&format!("{name}{suffix}"), &self.ports.address(port));
            }
        }
        if high_availability {
            set("ha.enabled", "true");
            set("ha.rm-ids", "rm0,rm1");
            set("ha.automatic-failover.enabled", "false");
            set("cluster-id", "itest");
        }
        if self.spec.recovery {
            set("recovery.enabled", "true");
            set("fs.state-store.uri", "file://${itest.dir}/rm-state");
        }
    }

    fn add_node(&self, site: &mut Site, index: usize) {
        let host = self.node_host(index);
        site.set("yarn.nodemanager.hostname", &host);
        for (name, port) in [
            ("yarn.nodemanager.address", Port::NodeManager),
            ("yarn.nodemanager.webapp.address", Port::NodeManagerWeb),
            ("yarn.nodemanager.localizer.address", Port::Localizer),
        ] {
            site.set(name, format!("{host}:{}", self.ports.number(port)));
        }
        let passed_on: Vec<_> = self.environment(Daemon::NodeManager(index)).into_keys().collect();
        site.set("yarn.nodemanager.env-whitelist", passed_on.join(",") + ",PATH,LANG,TZ");
    }
}
