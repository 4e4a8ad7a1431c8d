//! Plays one history.

use std::time::Duration;
use std::{fmt, thread};

use fastrand::Rng;

use super::dice::Dice;
use super::repository::Repository;
use super::reviewer::Reviewer;
use super::step::Step;
use super::world::World;

const STEPS: usize = 10;
/// After a step, so that the next one comes before, during or after the work on it.
const PAUSES_IN_MS: [u64; 5] = [0, 20, 80, 250, 700];

/// A history that went wrong.
#[derive(Debug)]
pub struct Failure {
    pub seed: u64,
    steps: Vec<Step>,
    faults: Vec<String>,
}

pub fn play<R: Reviewer>(
    seed: u64,
    repository: &Repository<'_>,
    mut reviewer: R,
) -> Result<(), Failure> {
    let mut world = World::new(R::IS_SERVICE);
    let mut random = Rng::with_seed(seed);
    // In a hurry a later change often hides what an earlier one left wrong, so some go slowly.
    let is_calm = random.u32(..3) == 0;
    let mut steps = vec![];
    let mut play_all = || {
        for _ in 0..STEPS {
            let mut dice = Dice {
                random: &mut random,
                world: &world,
            };
            let step = dice.step();
            steps.push(step.clone());
            play_step(&step, &mut world, repository, &mut reviewer)?;
            if is_calm && matches!(step, Step::OnForge { .. }) {
                steps.push(Step::Settle);
                reviewer.settle(&world)?;
            } else {
                thread::sleep(Duration::from_millis(random.choice(PAUSES_IN_MS).unwrap()));
            }
        }
        reviewer.settle(&world)?;
        reviewer.finish(&world)
    };
    play_all().map_err(|faults| Failure {
        seed,
        steps,
        faults,
    })
}

fn play_step(
    step: &Step,
    world: &mut World,
    repository: &Repository<'_>,
    reviewer: &mut impl Reviewer,
) -> Result<(), Vec<String>> {
    match step {
        Step::Settle => return reviewer.settle(world),
        Step::Decide(..) => reviewer.settle(world)?,
        Step::Outage(outage) => repository.with_conditions(|it| it.outage = Some(*outage)),
        Step::OnForge { .. } | Step::ChangeSettings(_) | Step::Kill => {}
    }
    step.apply_to(world);
    repository.show(world);
    reviewer.follow(step, world)
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "The history of seed {} went wrong.", self.seed)?;
        for (number, step) in (1..).zip(&self.steps) {
            writeln!(f, "  {number}. {step:?}")?;
        }
        for fault in &self.faults {
            writeln!(f, "  Fault: {fault}")?;
        }
        Ok(())
    }
}
