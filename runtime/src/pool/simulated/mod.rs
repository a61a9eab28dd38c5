//! The scheduler's primitives on a [made-up machine](world), which charges for each use of one.

pub mod world;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub use shuttle::thread_local;

use self::atomic::AtomicBool;
use self::atomic::Ordering::SeqCst;
use self::world::{NEVER, START, WAKE};
use crate::callbacks::{Callback, Ticket};
use crate::os::Cpus;

pub mod atomic {
    pub use std::sync::atomic::Ordering;

    use parking_lot::Mutex;

    use super::world;

    pub type AtomicBool = Atomic<bool>;
    pub type AtomicI32 = Atomic<i32>;
    pub type AtomicU64 = Atomic<u64>;
    pub type AtomicUsize = Atomic<usize>;

    /// The box gives it an address that does not change when it moves.
    #[derive(Default)]
    pub struct Atomic<T>(Box<Mutex<T>>);

    impl<T> From<T> for Atomic<T> {
        fn from(value: T) -> Self {
            Self(Box::new(value.into()))
        }
    }

    impl<T> Drop for Atomic<T> {
        fn drop(&mut self) {
            world::with(|world| world.forget(std::ptr::from_ref(&*self.0).addr()));
        }
    }

    impl<T: Copy + Ord> Atomic<T> {
        /// Gives the old value.
        fn update(&self, change: impl FnOnce(T) -> T) -> T {
            world::access(std::ptr::from_ref(&*self.0).addr(), true);
            let mut value = self.0.lock();
            let new = change(*value);
            std::mem::replace(&mut value, new)
        }

        pub fn load(&self, _: Ordering) -> T {
            world::access(std::ptr::from_ref(&*self.0).addr(), false);
            *self.0.lock()
        }

        pub fn store(&self, value: T, _: Ordering) {
            self.update(|_| value);
        }

        pub fn swap(&self, value: T, _: Ordering) -> T {
            self.update(|_| value)
        }

        pub fn fetch_max(&self, value: T, _: Ordering) -> T {
            self.update(|old| old.max(value))
        }
    }

    macro_rules! operations {
        ($($name:ident: $bound:ident $method:ident;)*) => {$(
            impl<T: Copy + Ord + std::ops::$bound<Output = T>> Atomic<T> {
                pub fn $name(&self, value: T, _: Ordering) -> T {
                    self.update(|old| old.$method(value))
                }
            }
        )*};
    }

    operations! {
        fetch_add: Add add;
        fetch_sub: Sub sub;
    }
}

/// It spins. What it guards is charged as if it were in the line of the lock.
#[derive(Default)]
pub struct Mutex<T> {
    is_locked: AtomicBool,
    value: parking_lot::Mutex<T>,
}

pub struct MutexGuard<'a, T>(&'a AtomicBool, parking_lot::MutexGuard<'a, T>);

fn acquire(is_locked: &AtomicBool) {
    while is_locked.swap(true, SeqCst) {
        world::spin_until(NEVER, || !is_locked.load(SeqCst));
    }
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self { is_locked: false.into(), value: value.into() }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        acquire(&self.is_locked);
        MutexGuard(&self.is_locked, self.value.lock())
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T> MutexGuard<'_, T> {
    pub fn unlocked<R>(guard: &mut Self, body: impl FnOnce() -> R) -> R {
        let is_locked = guard.0;
        parking_lot::MutexGuard::unlocked(&mut guard.1, || {
            is_locked.store(false, SeqCst);
            let result = body();
            acquire(is_locked);
            result
        })
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.1
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}

/// An `Arc` whose count is charged for.
pub struct Shared<T>(Arc<(AtomicBool, T)>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new((false.into(), value)))
    }

    pub fn strong_count(this: &Self) -> usize {
        this.0.0.load(SeqCst);
        Arc::strong_count(&this.0)
    }

    pub fn into_inner(this: Self) -> Option<T> {
        this.0.0.store(false, SeqCst);
        Arc::into_inner(this.0).map(|(_, value)| value)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        self.0.0.store(false, SeqCst);
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

fn sleep() {
    world::with(world::World::fall_asleep);
    world::pause_until(NEVER);
}

fn wake(id: usize) {
    let time = world::now() + WAKE[1];
    world::with(|world| world.resume(id, time));
    world::spend(WAKE[0]);
}

#[derive(Default)]
pub struct Latch {
    is_open: AtomicBool,
    sleepers: parking_lot::Mutex<Vec<usize>>,
}

impl Latch {
    pub fn open(&self) {
        self.is_open.store(true, SeqCst);
        let sleepers = std::mem::take(&mut *self.sleepers.lock());
        sleepers.into_iter().for_each(wake);
    }

    pub fn wait(&self) {
        while !self.is_open.load(SeqCst) {
            self.sleepers.lock().push(world::with(|world| world.running()));
            sleep();
            world::spend(world::with(|world| world.place(|_| true)));
        }
    }
}

type Jobs = Arc<parking_lot::Mutex<VecDeque<Box<dyn FnOnce() + Send>>>>;

#[derive(Default)]
pub struct Thread(std::sync::OnceLock<(usize, Jobs)>);

thread_local! {
    /// The ids of the CPUs that this thread keeps to, if any.
    static HOME: RefCell<Option<Vec<usize>>> = RefCell::default();
}

fn settle() {
    let home = HOME.with(|home| home.borrow().clone());
    world::spend(world::with(|world| {
        world.place(|cpu| home.as_ref().is_none_or(|it| it.contains(&cpu.id)))
    }));
}

impl Thread {
    pub fn spawn(&self, _: usize, _: &Cpus, job: impl FnOnce() + Send + 'static) -> bool {
        let is_new = !self.is_started();
        let (id, jobs) = self.0.get_or_init(|| {
            let (time, jobs) = (world::now() + START[1], Jobs::default());
            let (id, own) = (world::with(|world| world.add_thread(time)), jobs.clone());
            shuttle::thread::spawn(move || serve(&own));
            (id, jobs)
        });
        jobs.lock().push_back(Box::new(job));
        if is_new {
            world::spend(START[0]);
        } else if world::with(|world| world.is_asleep(*id)) {
            wake(*id);
        }
        true
    }

    pub fn is_started(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn keep_to(&self, home: Option<&Cpus>, _: &Cpus) {
        let ids = || home.map(|cpus| cpus.located().iter().map(|cpu| cpu.id).collect());
        if HOME.with(|it| it.borrow().is_some() != home.is_some()) {
            HOME.with(|it| it.replace(ids()));
            settle();
        }
    }
}

fn serve(jobs: &Jobs) {
    let next = || jobs.lock().pop_front();
    while !world::with(|world| world.is_over) {
        settle();
        std::iter::from_fn(next).for_each(|job| job());
        if !world::with(|world| world.is_over) {
            sleep();
        }
    }
}

pub fn current_cpu() -> usize {
    world::cpu().id
}

pub fn post(_: Callback) -> Ticket {
    unreachable!("no simulated command has a callback")
}

pub fn run_stranded() {}

pub fn yield_now() {}

pub fn watch(nanos: u64, happened: impl Fn() -> bool) -> bool {
    world::spin_until(world::now() + nanos, happened)
}
