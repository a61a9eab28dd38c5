//! The platform, its one CPU device, and the sub-devices that it can be split into.

mod catalogue;
pub mod features;
pub mod identity;
pub mod limits;
mod profile;
pub mod spirv;

use std::sync::{Arc, LazyLock};

use gantry_cl_headers::*;

pub use self::profile::{DeviceProfile, SHIPPED, profile};
use crate::object::Header;
use crate::os::topology::Level;
use crate::os::{Cpus, PerProcess, machine};
use crate::pool::Pool;
use crate::report::call::lenient;
use crate::{Result, bail, ensure};

pub struct Platform {
    pub header: Header,
    device: Arc<Device>,
}

impl Platform {
    pub fn get() -> &'static Arc<Self> {
        static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
            Arc::new(Platform { header: Header::default(), device: Device::new(None) })
        });
        &PLATFORM
    }

    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// The device, if it is of one of `types`.
    pub fn device_of_type(&self, types: cl_device_type) -> Result<&Arc<Device>> {
        const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        // Other bits may come along: bindings without unsigned numbers pass "all" as -1.
        let valid = types & KNOWN != 0;
        ensure!(valid, CL_INVALID_DEVICE_TYPE, "{types:#x} is not a device type");
        lenient(
            types & !KNOWN != 0 && types != CL_DEVICE_TYPE_ALL,
            "device type with unknown bits",
        );
        ensure!(
            types & (CL_DEVICE_TYPE_DEFAULT | profile().device_type) != 0,
            CL_DEVICE_NOT_FOUND,
            "Gantry's only device is of another type, which GANTRY_DEVICE_TYPE can change"
        );
        machine::check_processor()?;
        Ok(&self.device)
    }
}

pub struct Device {
    pub header: Header,
    share: Option<Share>,
    pool: PerProcess<Arc<Pool>>,
}

/// What a sub-device has of its parent.
struct Share {
    parent: Arc<Device>,
    partition: Partition,
    cpus: Cpus,
}

/// A way to split a device, in compute units.
#[derive(Clone, Debug)]
pub enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
    /// By the hardware that they share, or else by the largest that splits the device.
    ByDomain(Option<Level>),
}

impl Device {
    fn new(share: Option<Share>) -> Arc<Self> {
        Arc::new(Self { header: Header::default(), share, pool: PerProcess::new() })
    }

    #[cfg(all(test, any(feature = "model-check", feature = "simulate")))]
    pub(crate) fn with_pool(pool: Arc<Pool>) -> Arc<Self> {
        let device = Self::new(None);
        device.pool.get_or_init(|| pool.clone());
        device
    }

    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.share.as_ref().map(|share| &share.parent)
    }

    /// The split that made this sub-device.
    pub fn partition(&self) -> Option<&Partition> {
        self.share.as_ref().map(|share| &share.partition)
    }

    pub fn compute_units(&self) -> usize {
        self.cpus().threads()
    }

    pub fn cpus(&self) -> &Cpus {
        self.pool().cpus()
    }

    /// The levels by which it can be split, the largest first.
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        Level::ALL.into_iter().filter(|&level| self.cpus().split(level).len() > 1)
    }

    /// The memory node that a sub-device lies within, if its parent does not.
    pub(crate) fn node(&self) -> Option<usize> {
        let nodes = |device: &Self| device.cpus().domains(Level::Node).count();
        let parent = self.parent()?;
        (nodes(self) == 1 && nodes(parent) > 1)
            .then(|| self.cpus().located()[0].node())
            .or_else(|| parent.node())
    }

    /// The smallest device that has all of `devices` in it.
    pub(crate) fn around(devices: &[Arc<Self>]) -> &Arc<Self> {
        fn line(device: &Arc<Device>) -> impl Iterator<Item = &Arc<Device>> {
            std::iter::successors(Some(device), |it| it.parent())
        }
        let has_all =
            |&outer: &_| devices.iter().all(|it| line(it).any(|it| Arc::ptr_eq(it, outer)));
        devices
            .first()
            .and_then(|first| line(first).find(has_all))
            .unwrap_or(Platform::get().device())
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        self.pool.get_or_init(|| {
            Pool::new(self.share.as_ref().map_or_else(Cpus::available, |share| share.cpus.clone()))
        })
    }

    /// Splits the device into sub-devices that have no CPU in common.
    pub fn split(self: &Arc<Self>, partition: &Partition) -> Result<Vec<Arc<Device>>> {
        let units = self.compute_units();
        ensure!(units > 1, CL_INVALID_VALUE, "a device with one compute unit cannot be split");
        let sub_device = |partition: &Partition, cpus| {
            Self::new(Some(Share { parent: self.clone(), partition: partition.clone(), cpus }))
        };
        let counts = match *partition {
            Partition::ByDomain(asked) => {
                let level = self.levels().find(|&level| asked.is_none_or(|it| it == level));
                ensure!(level.is_some(), CL_INVALID_VALUE, "all the device's CPUs share that");
                let parts = level.into_iter().flat_map(|level| self.cpus().split(level));
                return Ok(parts
                    .map(|cpus| sub_device(&Partition::ByDomain(level), cpus))
                    .collect());
            }
            Partition::Equally(0) => bail!(CL_INVALID_VALUE, "a sub-device needs a compute unit"),
            Partition::Equally(each) if each == units => {
                bail!(CL_DEVICE_PARTITION_FAILED, "{each} compute units are the whole device")
            }
            Partition::Equally(each) => vec![each; (units / each).max(1)],
            Partition::ByCounts(ref counts) => counts.clone(),
        };
        let total = counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        ensure!(
            (1..=units).contains(&total),
            CL_INVALID_DEVICE_PARTITION_COUNT,
            "the counts add up to {total}, and the device has {units} compute units"
        );
        let mut first = 0;
        let next = |count| {
            first += count;
            sub_device(partition, self.cpus().part(first - count, count))
        };
        Ok(counts.into_iter().map(next).collect())
    }
}
