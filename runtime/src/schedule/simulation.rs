//! Runs the real queues, pool and partition on [made-up machines](crate::pool::sync::world) of 2 to
//! 256 threads. Only the work itself is a stand-in, which takes as long as its items are said to.
//!
//!     cargo test -p gantry-runtime --features simulate --lib schedule::simulation -- --nocapture

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use gantry_abi::NdRange;
use gantry_abi::partition::{Partition, Parts};
use gantry_cl_headers::CL_COMMAND_NDRANGE_KERNEL;
use parking_lot::Mutex;

use super::{Order, Plan, Queue, QueueSpec, Work};
use crate::os::Cpus;
use crate::os::topology::shapes::Server;
use crate::pool::sync::world;
use crate::pool::{Chore, Pool};
use crate::{Context, Device, Result};

const WARM_UP: u64 = 3;
const LAUNCHES: u64 = 8;

/// Each thread's share of a launch, in nanoseconds and in work-items of a stream.
const MILLISECOND: u64 = 1_000_000;
const STREAMED: u64 = 1 << 19;

/// A buffer of floats is placed in pages of 2 MiB, and filled by parts of 64 KiB.
const PAGE_ITEMS: u64 = 1 << 19;
const COPIED_ITEMS: u64 = 1 << 14;
const COPYING: u64 = 10_000;
/// How much longer a stream takes from another node's memory, in percent.
const REMOTE: u64 = 160;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Even,
    /// An item takes as long as its id is high.
    Triangular,
    /// The same with a local size of 1, and 128 items for each thread.
    FewItems,
    /// It goes through a buffer that was made with a copy of the host's memory.
    Stream,
}

/// The node of each page, and how many items were read from their own node and in all.
#[derive(Default)]
struct Memory {
    nodes: Vec<AtomicUsize>,
    local: AtomicU64,
    all: AtomicU64,
}

impl Memory {
    const UNTOUCHED: usize = usize::MAX;

    /// Gives how many of `items` are on the running thread's node.
    fn touch(&self, items: Range<u64>) -> u64 {
        let (node, pages) =
            (world::cpu().node(), items.start / PAGE_ITEMS..items.end.div_ceil(PAGE_ITEMS));
        let is_local = |&page: &u64| {
            let first =
                self.nodes[page as usize].compare_exchange(Self::UNTOUCHED, node, Relaxed, Relaxed);
            first.err().is_none_or(|it| it == node)
        };
        let overlap =
            |page| items.end.min((page + 1) * PAGE_ITEMS) - items.start.max(page * PAGE_ITEMS);
        pages.filter(is_local).map(overlap).sum()
    }
}

#[derive(Clone)]
struct Launch {
    shape: Shape,
    range: NdRange,
    memory: Arc<Memory>,
}

impl Launch {
    fn partition(&self) -> Partition {
        Partition::new(&self.range, Parts::Tiles)
    }

    /// The nanoseconds that one thread needs for the items before `end`.
    fn time_up_to(&self, end: u64) -> u64 {
        let share = end as f64 / self.range.global_size[0] as f64;
        let power = if matches!(self.shape, Shape::Even | Shape::Stream) { 1 } else { 2 };
        (share.powi(power) * (MILLISECOND * self.range.threads) as f64) as u64
    }
}

impl Work for Launch {
    fn plan(&self) -> Plan {
        let (threads, is_sure) = (self.range.threads, matches!(self.shape, Shape::Stream));
        Plan::of_launch(self.partition().count(), MILLISECOND * threads, threads, is_sure)
    }

    fn run(&self, parts: Range<u64>) -> Result<()> {
        let [start, end] = [parts.start, parts.end].map(|it| it * self.partition().tile[0]);
        let mut nanos = self.time_up_to(end) - self.time_up_to(start);
        if self.shape == Shape::Stream {
            let (local, all) = (self.memory.touch(start..end), end - start);
            self.memory.local.fetch_add(local, Relaxed);
            self.memory.all.fetch_add(all, Relaxed);
            nanos = nanos * (100 * local + REMOTE * (all - local)) / (100 * all);
        }
        world::spend(nanos);
        Ok(())
    }
}

/// For each launch, once the threads have started.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Figures {
    /// The time that a launch would take if the threads did nothing but its work, over its time.
    efficiency: f64,
    contended_writes: u64,
    /// The most threads that write one cache line.
    most_writers: usize,
    local_share: f64,
}

/// From 16 threads on, the machine has two nodes, and an L3 for every eight cores.
fn simulate(threads: usize, shape: Shape) -> Figures {
    let (nodes, cores_per_cache) = if threads < 16 { (1, threads) } else { (2, 8) };
    let caches_per_node = threads / nodes / cores_per_cache;
    let cpus = Server { nodes, caches_per_node, cores_per_cache, threads_per_core: 1 }.cpus();
    let figures = Arc::new(Mutex::new(Figures::default()));
    let (result, own) = (figures.clone(), cpus.clone());
    world::run(cpus, move || {
        *result.lock() = measure(Pool::new(Cpus::new(own.clone(), threads)), shape)
    });
    *figures.lock()
}

fn measure(pool: Arc<Pool>, shape: Shape) -> Figures {
    let threads = pool.cpus().threads() as u64;
    let (each, local) = if shape == Shape::FewItems { (128, 1) } else { (STREAMED, 64) };
    let items = each * threads;
    let range = NdRange { threads, ..NdRange::new(1, [0; 3], [items, 1, 1], [local, 1, 1]) };
    let nodes = (0..items / PAGE_ITEMS).map(|_| Memory::UNTOUCHED.into()).collect();
    let memory = Arc::new(Memory { nodes, ..Memory::default() });
    if shape == Shape::Stream {
        let memory = memory.clone();
        let copy = move |parts: Range<u64>| {
            memory.touch(parts.start * COPIED_ITEMS..parts.end * COPIED_ITEMS);
            world::spend(COPYING * (parts.end - parts.start));
        };
        Chore::new(&pool, items / COPIED_ITEMS, 4, copy).complete(&pool);
    }
    let context = Context::new(&[Device::with_pool(pool)], Vec::new(), None);
    let queue = Queue::new(&context, &context.devices()[0], QueueSpec::default()).unwrap();
    let launch = || {
        let order = Order {
            kind: CL_COMMAND_NDRANGE_KERNEL,
            wait_list: &[],
            blocking: false,
            wants_event: false,
        };
        queue.enqueue(&order, Launch { shape, range, memory: memory.clone() }).unwrap();
        queue.finish().unwrap();
        world::with(world::World::most_writers)
    };
    (0..WARM_UP).for_each(|_| _ = launch());
    let (start, writes) = (world::now(), world::with(|world| world.contended_writes));
    let most_writers = (0..LAUNCHES).map(|_| launch()).max().unwrap();
    Figures {
        efficiency: (LAUNCHES * MILLISECOND) as f64 / (world::now() - start) as f64,
        contended_writes: (world::with(|world| world.contended_writes) - writes) / LAUNCHES,
        most_writers,
        local_share: memory.local.load(Relaxed) as f64 / memory.all.load(Relaxed).max(1) as f64,
    }
}

#[test]
fn launches_scale_from_2_to_256_threads() {
    println!(
        "threads   even  triangular  few items  stream   local  contended writes  most writers"
    );
    let rows = [2, 4, 8, 16, 32, 64, 128, 256].map(|threads| {
        let all = [Shape::Even, Shape::Triangular, Shape::FewItems, Shape::Stream].map(|it| simulate(threads, it));
        let [even, triangular, few, stream] = all.map(|it| 100.0 * it.efficiency);
        let (local, Figures { contended_writes, most_writers, .. }) = (100.0 * all[3].local_share, all[0]);
        println!("{threads:7}{even:6.0}%{triangular:11.0}%{few:10.0}%{stream:7.0}%{local:7.0}%{contended_writes:18}{most_writers:14}");
        (threads as u64, all)
    });
    let (_, [base, ..]) = rows[3];
    for (threads, [even, triangular, few, stream]) in rows {
        assert!(even.efficiency >= 0.9 && triangular.efficiency >= 0.8, "{threads} threads");
        assert!(few.efficiency >= 0.8 && stream.local_share >= 0.9, "{threads} threads");
        assert!(
            even.contended_writes * 16 <= base.contended_writes * threads * 5 / 4,
            "{threads} threads"
        );
        assert!(even.most_writers <= 32, "{threads} threads");
    }
}

#[test]
fn the_simulation_is_deterministic() {
    assert_eq!(simulate(32, Shape::Triangular), simulate(32, Shape::Triangular));
}
