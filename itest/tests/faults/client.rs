//! What the tests of YARN's clients share.

use itest::fake::{Exception, FakeYarn, Fault};
use yarnmaster::allocator::{Ask, Grant, Heartbeat, Mebibytes, Place, ProfileId, Resources};
use yarnmaster::hadoop::Configuration;
use yarnmaster::yarn::ResourceManager;

/// Short enough to wait for, and long enough that a loaded machine rarely runs into it.
pub const SHORT_CALLS: (&str, &str) = ("ipc.client.rpc-timeout.ms", "500");

pub fn configuration(yarn: &FakeYarn, settings: &[(&str, &str)]) -> Configuration {
    let mut conf = Configuration::from_pairs(yarn.settings());
    settings.iter().for_each(|(key, value)| conf.set(key, *value));
    conf
}

pub fn client(yarn: &FakeYarn, settings: &[(&str, &str)]) -> ResourceManager {
    let token = yarn.with(|cluster| cluster.rm_token());
    ResourceManager::new(&configuration(yarn, settings), token).unwrap()
}

pub async fn registered(settings: &[(&str, &str)]) -> (FakeYarn, ResourceManager) {
    let yarn = FakeYarn::start(1).await;
    let mut rm = client(&yarn, settings);
    rm.register("master-host", "http://ui").await.unwrap();
    (yarn, rm)
}

pub fn size() -> Resources {
    Resources { memory: Mebibytes(1024), vcores: 1, ..Resources::default() }
}

pub fn asking_for(count: u32) -> Heartbeat {
    let (profile, place) = (ProfileId(0), Place::Anywhere);
    let ask =
        Ask { profile, place, resources: size(), count, node_label: None, is_confined: false };
    Heartbeat { asks: vec![ask], ..Heartbeat::default() }
}

pub async fn obtain_grant(rm: &mut ResourceManager) -> Grant {
    rm.allocate(&asking_for(1)).await.unwrap();
    rm.allocate(&Heartbeat::default()).await.unwrap().granted.remove(0)
}

pub fn throw(name: &str, message: &str) -> Fault {
    Fault::Throw(Exception::yarn(name, message))
}
