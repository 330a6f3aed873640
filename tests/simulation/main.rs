//! The real allocator against scripted peers and against a model cluster, on a virtual clock.

mod checks;
mod fixtures;
mod model;
mod planted_bugs;
mod scenarios;
mod seeds;
