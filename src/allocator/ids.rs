//! Names of the things that the allocator tracks.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// An executor's number. Never reused within an application, across attempts too.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ExecutorId(pub u32);

/// A kind of executor. It doubles as the priority of that kind's container requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProfileId(pub u32);

/// A host name as YARN reports it.
pub type Host = Arc<str>;

/// A rack path such as `/default-rack`.
pub type Rack = Arc<str>;

/// A NodeManager.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    pub host: Host,
    pub port: u16,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ApplicationId {
    pub cluster_timestamp: i64,
    pub number: i32,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ContainerId {
    pub application: ApplicationId,
    pub attempt: i32,
    /// The ResourceManager's epoch in the upper 24 bits, a sequence number in the lower 40.
    pub number: i64,
}

const EPOCH_SHIFT: u32 = 40;

impl fmt::Display for ExecutorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ProfileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl fmt::Display for ApplicationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "application_{}_{:04}", self.cluster_timestamp, self.number)
    }
}

impl fmt::Display for ContainerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("container_")?;
        let epoch = self.number >> EPOCH_SHIFT;
        if epoch > 0 {
            write!(f, "e{epoch:02}_")?;
        }
        let ApplicationId { cluster_timestamp, number } = self.application;
        let sequence = self.number & ((1 << EPOCH_SHIFT) - 1);
        write!(f, "{cluster_timestamp}_{number:04}_{:02}_{sequence:06}", self.attempt)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an application id, such as application_1700000000000_0001")]
pub struct BadApplicationId(String);

impl std::str::FromStr for ApplicationId {
    type Err = BadApplicationId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (timestamp, number) = text.strip_prefix("application_")?.split_once('_')?;
            Some(Self { cluster_timestamp: digits(timestamp)?, number: digits(number)? })
        };
        parse().ok_or_else(|| BadApplicationId(text.to_owned()))
    }
}

/// A number without a sign.
fn digits<Number: std::str::FromStr>(text: &str) -> Option<Number> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a container id")]
pub struct BadContainerId(String);

impl std::str::FromStr for ContainerId {
    type Err = BadContainerId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let parts: Vec<_> = text.strip_prefix("container_")?.split('_').collect();
            let (epoch, [timestamp, number, attempt, sequence]) = parts.split_last_chunk()?;
            let epoch: i64 = match epoch {
                [] => 0,
                [epoch] => digits(epoch.strip_prefix('e')?)?,
                _ => return None,
            };
            Some(Self {
                application: ApplicationId {
                    cluster_timestamp: digits(timestamp)?,
                    number: digits(number)?,
                },
                attempt: digits(attempt)?,
                number: epoch << EPOCH_SHIFT | digits::<i64>(sequence)?,
            })
        };
        parse().ok_or_else(|| BadContainerId(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn application_ids_read_and_print_as_yarn_writes_them() {
        for text in ["application_1700000000000_0007", "application_17_12345"] {
            assert_eq!(text.parse::<ApplicationId>().unwrap().to_string(), text);
        }
        for rest in ["", "1", "1_", "1_2_3", "-1_2", "1_+2", "1_2 ", "1_99999999999"] {
            assert!(format!("application_{rest}").parse::<ApplicationId>().is_err(), "{rest}");
        }
    }

    #[test]
    fn container_ids_read_and_print_as_yarn_writes_them() {
        for text in ["container_1700000000000_0007_01_000002", "container_e12_17_12345_02_1000003"]
        {
            assert_eq!(text.parse::<ContainerId>().unwrap().to_string(), text);
        }
        for text in ["", "container_1_2_3", "container_x1_1_2_3_4", "application_1_0002"] {
            assert!(text.parse::<ContainerId>().is_err(), "{text}");
        }
    }
}
