//! Shares out the functions of a large module among threads that someone else provides.

use std::sync::Mutex;

/// Runs its argument on one or more threads at once, and returns when all have finished.
pub type Team<'a> = Option<&'a dyn Fn(&(dyn Fn() + Sync))>;

/// Does `work` on each of `jobs`, in any order.
pub fn share<T>(team: Team<'_>, jobs: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let Some(team) = team else { return jobs.for_each(work) };
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().expect("taking a job does not panic").next();
    team(&|| std::iter::from_fn(next).for_each(&work));
}
