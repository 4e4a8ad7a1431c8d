//! What a history needs of the way in which its pull requests are reviewed.

use super::oracle::Showing;
use super::repository::Repository;
use super::step::Step;
use super::world::{Pull, World};

pub trait Reviewer {
    const IS_SERVICE: bool;

    /// Plays its part in `step`, which `world` and the forge already show.
    fn follow(&mut self, step: &Step, world: &World) -> Result<(), Vec<String>>;

    /// Waits until all is quiet, and gives the faults that are left then.
    fn settle(&mut self, world: &World) -> Result<(), Vec<String>>;

    /// Ends a history that has come to rest.
    fn finish(&mut self, _world: &World) -> Result<(), Vec<String>> {
        Ok(())
    }
}

/// Asks `oracle` about each open pull request. `ids` are those of the criteria.
pub fn inspect(
    repository: &Repository<'_>,
    world: &World,
    ids: [u64; 3],
    oracle: fn(&World, &Pull, &Showing) -> Vec<String>,
) -> Result<(), Vec<String>> {
    let mut faults = vec![];
    for (source, pull) in world.open_pulls() {
        let found = oracle(world, pull, &repository.read(source, pull, ids));
        faults.extend(found.iter().map(|fault| format!("{source:?}: {fault}")));
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(faults)
    }
}
