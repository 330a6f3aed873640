//! Where executors go when their driver prefers no host.

mod steering;

use serde::{Deserialize, Serialize};
pub(super) use steering::{Occupancy, Steering};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    /// About as many executors on every node.
    #[default]
    Spread,
    /// As few nodes as will hold them.
    Pack,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a placement: use spread or pack")]
pub struct BadPlacement(String);

impl std::str::FromStr for Placement {
    type Err = BadPlacement;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "spread" => Ok(Self::Spread),
            "pack" => Ok(Self::Pack),
            _ => Err(BadPlacement(text.to_owned())),
        }
    }
}
