//! The objects that a launch can reach: their bounds, their shadows and their histories.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use gantry_abi::ArgumentKind;
use gantry_abi::monitor::{Declaration, Extent, Inventory, Object};
use gantry_ir::{Home, Space};
use zerocopy::IntoBytes;

use super::footprint::Footprint;
use super::history::{Archive, History};
use super::{Passed, Scene};
use crate::os;
use crate::storage::ledger::{self, Entry};

/// Nothing is mapped below this address.
pub const NULL_PAGES: u64 = 1 << 16;

#[derive(Default)]
pub struct Region {
    /// Its address, unless only the code knows it.
    pub start: Option<usize>,
    pub size: u64,
    pub is_local: bool,
    pub denies_reads: bool,
    pub denies_writes: bool,
    /// With the region's offset in it.
    pub history: Option<(Arc<History>, u64)>,
    pub footprint: Option<Arc<Footprint>>,
    shadow: Shadow,
}

#[derive(Default)]
enum Shadow {
    /// All of it counts as written.
    #[default]
    None,
    Ledger(Arc<Entry>),
    Local(Box<[u8]>),
}

impl Region {
    /// The shadow of the byte at `offset`, unless it is private.
    #[inline]
    pub fn shadow(&mut self, offset: u64) -> Option<*mut u8> {
        match &mut self.shadow {
            Shadow::None => None,
            Shadow::Ledger(entry) => entry.shadow(self.start? + offset as usize),
            Shadow::Local(bytes) => Some(bytes.as_mut_ptr().wrapping_add(offset as usize)),
        }
    }

    pub fn assume_written(&mut self) {
        if let (Shadow::Ledger(_), Some(start)) = (std::mem::take(&mut self.shadow), self.start) {
            ledger::mark_written(std::ptr::without_provenance(start), self.size as usize);
        }
    }

    fn flags(&self) -> u32 {
        let is_watched = self.history.is_some()
            || self.footprint.is_some()
            || !matches!(self.shadow, Shadow::None);
        if is_watched { Object::WATCHED } else { 0 }
    }

    fn extent(&self, object: Object, offset: u64) -> Extent {
        let size = |is_denied| if is_denied { 0 } else { self.size };
        Extent {
            offset,
            readable: size(self.denies_reads),
            writable: size(self.denies_writes),
            object: object.0.into(),
        }
    }
}

pub struct Objects {
    scene: Arc<Scene>,
    archive: Arc<Archive>,
    /// By [`Object::index`].
    pub regions: Vec<Region>,
    /// The argument block, with the arguments' extents after it.
    pub block: Vec<u8>,
    /// Program-scope variables, and the allocations found so far, by address.
    fixed: BTreeMap<usize, Object>,
    /// The local and private objects whose addresses have escaped.
    escaped: BTreeMap<usize, Object>,
    locals: Vec<usize>,
    last_mapped_page: usize,
}

impl Objects {
    pub fn new(scene: Arc<Scene>, archive: Arc<Archive>) -> Self {
        let (block, (regions, fixed, escaped, locals)) = (scene.block.clone(), Default::default());
        let mut objects = Self {
            scene: scene.clone(),
            archive,
            regions,
            block,
            fixed,
            escaped,
            locals,
            last_mapped_page: 0,
        };
        for (index, declaration) in scene.inventory.objects.iter().enumerate() {
            let region = match *declaration {
                Declaration::Unknown => Region::default(),
                Declaration::Argument(argument) => {
                    let footprints = objects.archive.footprints.as_ref();
                    let footprint = footprints.and_then(|all| all.0[argument].clone());
                    Region { footprint, ..objects.argument(argument) }
                }
                Declaration::Variable { size, home: Some(Home::Group), .. } => objects.local(size),
                Declaration::Variable {
                    size, space, home: Some(Home::Program(offset)), ..
                } => {
                    let (start, is_constant) =
                        (scene.program_data + offset as usize, space == Space::Constant);
                    let addresses = start..start + size as usize;
                    let region = objects.global(addresses.clone(), addresses, !is_constant);
                    objects.fixed.insert(start, Object::new(index, region.flags()));
                    Region { denies_writes: is_constant, ..region }
                }
                Declaration::Variable { size, .. } => Region { size, ..Region::default() },
            };
            objects.locals.extend(region.is_local.then_some(index));
            objects.regions.push(region);
        }
        for argument in 0..scene.arguments.len() {
            let extent = objects.extent_of_argument(argument);
            objects.block.extend(extent.as_bytes());
        }
        objects
    }

    fn local(&self, size: u64) -> Region {
        let checks = self.scene.inventory.checks;
        let shadow =
            if checks.uninit { Shadow::Local(vec![0; size as usize].into()) } else { Shadow::None };
        let history = checks.races.then(|| (History::new(size), 0));
        Region { size, is_local: true, history, shadow, ..Region::default() }
    }

    /// `addresses` lie within `whole`, which any object that overlaps them does too.
    fn global(&self, addresses: Range<usize>, whole: Range<usize>, may_race: bool) -> Region {
        let (checks, start) = (self.scene.inventory.checks, addresses.start);
        let covers = |entry: &Arc<Entry>| whole.end <= entry.addresses.end;
        let entry = ledger::find(whole.start).filter(covers);
        let whole = entry.as_ref().map_or(whole, |entry| entry.addresses.clone());
        let offset = (start - whole.start) as u64;
        Region {
            start: Some(start),
            size: addresses.len() as u64,
            history: (checks.races && may_race).then(|| (self.archive.history(whole), offset)),
            shadow: entry.filter(|_| checks.uninit).map_or(Shadow::None, Shadow::Ledger),
            ..Region::default()
        }
    }

    fn argument(&self, index: usize) -> Region {
        let scene = &self.scene;
        let addresses = match (&scene.arguments[index], scene.reach(index)) {
            (&Passed::Local(size), _) => return self.local(size),
            (_, Some(addresses)) => addresses,
            (_, None) => {
                let size = match scene.address(index) {
                    Some(address) if os::is_mapped(address) => Extent::BOUNDLESS,
                    Some(_) => 0,
                    None => scene.kernel.arguments[index].size.into(),
                };
                return Region { size, ..Region::default() };
            }
        };
        let overlaps =
            |other: Range<usize>| other.start < addresses.end && addresses.start < other.end;
        let may_race = (0..scene.arguments.len()).any(|other| {
            scene.kernel.arguments[other].may_write() && scene.reach(other).is_some_and(overlaps)
        });
        let Passed::Memory(memory) = &scene.arguments[index] else {
            return self.global(addresses.clone(), addresses, may_race);
        };
        let (flags, bounds) = (memory.flags(), scene.inventory.checks.bounds);
        Region {
            denies_reads: bounds && !flags.kernel_reads(),
            denies_writes: bounds && !flags.kernel_writes(),
            ..self.global(addresses, memory.root().addresses(), may_race)
        }
    }

    fn extent_of_argument(&self, argument: usize) -> Extent {
        let index = Inventory::argument(argument);
        let region = &self.regions[index];
        let offset =
            self.scene.address(argument).map_or(0, |address| address - region.start.unwrap_or(0));
        // An atomic operation there may order other accesses.
        let is_foreign = region.size == Extent::BOUNDLESS && self.scene.inventory.checks.races;
        region.extent(
            Object::new(index, if is_foreign { Object::WATCHED } else { region.flags() }),
            offset as u64,
        )
    }

    /// Scratch memory may have moved.
    pub fn forget_escapes(&mut self) {
        self.escaped.clear();
    }

    pub fn start_group(&mut self) {
        for &index in &self.locals {
            if let Shadow::Local(bytes) = &mut self.regions[index].shadow {
                bytes.fill(0);
            }
        }
    }

    /// Notes where a local or private object is. It ousts those that had its place before.
    pub fn escape(&mut self, object: Object, start: usize) {
        let region = &self.regions[object.index()];
        if !(region.is_local || object.has(Object::PRIVATE))
            || object.has(Object::GUESSED)
            || self.escaped.get(&start) == Some(&object)
        {
            return;
        }
        let end = start.saturating_add(region.size as usize);
        while let Some((&other, &ousted)) = self.escaped.range(..end).next_back()
            && other + self.regions[ousted.index()].size as usize > start
        {
            self.escaped.remove(&other);
        }
        self.escaped.insert(start, object);
    }

    /// The provenance of a pointer, by its address.
    pub fn trace(&mut self, address: usize) -> Option<Extent> {
        let holds = |index: usize, start: usize| {
            (address.wrapping_sub(start) as u64) < self.regions[index].size
        };
        let in_map = |map: &BTreeMap<usize, Object>| {
            let (&start, &object) = map.range(..=address).next_back()?;
            holds(object.index(), start).then_some((object, start))
        };
        let in_argument = |index: usize| {
            let region = &self.regions[index];
            let start = region.start.filter(|&start| holds(index, start))?;
            Some((Object::new(index, region.flags()), start))
        };
        let mut arguments = (0..self.scene.arguments.len()).map(Inventory::argument);
        let known = in_map(&self.escaped)
            .or_else(|| arguments.find_map(in_argument))
            .or_else(|| in_map(&self.fixed));
        let (object, start) = known.or_else(|| self.discover(address))?;
        let guess = Object(object.0 | Object::GUESSED);
        Some(self.regions[object.index()].extent(guess, (address - start) as u64))
    }

    /// A better provenance for a pointer that has left the object that was its `guess`. The rest
    /// of a sub-buffer's parent is none, unless the kernel was given that too.
    pub fn retrace(&mut self, guess: Object, address: usize) -> Option<Extent> {
        let found = self.trace(address)?;
        let index = Object(found.object as u32).index();
        let (old, new) = (&self.regions[guess.index()], &self.regions[index]);
        let encloses = |(old, start): (usize, usize)| (old.wrapping_sub(start) as u64) < new.size;
        let is_parent = index >= self.scene.inventory.objects.len()
            && old.start.zip(new.start).is_some_and(encloses);
        (!is_parent).then_some(found)
    }

    fn discover(&mut self, address: usize) -> Option<(Object, usize)> {
        let addresses = ledger::find(address)?.addresses.clone();
        let start = addresses.start;
        if !self.fixed.contains_key(&start) {
            let region = self.global(addresses.clone(), addresses, true);
            self.fixed.insert(start, Object::new(self.regions.len(), region.flags()));
            self.regions.push(region);
        }
        Some((self.fixed[&start], start))
    }

    /// Whether the process has memory there. Kernels may use any that it has.
    pub fn is_mapped(&mut self, address: usize) -> bool {
        const SMALLEST_PAGE: usize = 4096;
        let page = address / SMALLEST_PAGE;
        let is_mapped = address as u64 >= NULL_PAGES
            && (page == self.last_mapped_page || os::is_mapped(address));
        if is_mapped {
            self.last_mapped_page = page;
        }
        is_mapped
    }
}

impl Scene {
    /// The value of a pointer argument to global or constant memory.
    fn address(&self, index: usize) -> Option<usize> {
        let argument = &self.kernel.arguments[index];
        let bytes = self.block[argument.offset as usize..].first_chunk();
        bytes
            .filter(|_| matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant))
            .copied()
            .map(usize::from_ne_bytes)
    }

    /// The addresses of an argument's memory object, or of the allocation that it points into.
    pub(super) fn reach(&self, index: usize) -> Option<Range<usize>> {
        match &self.arguments[index] {
            Passed::Memory(memory) => Some(memory.addresses()),
            _ => Some(ledger::find(self.address(index)?)?.addresses.clone()),
        }
    }

    /// As a report calls it.
    pub(super) fn argument_name(&self, index: usize) -> String {
        let argument = &self.kernel.arguments[index];
        let kind = match argument.kind {
            ArgumentKind::Local => "local argument",
            ArgumentKind::Image { .. } => "image argument",
            _ => "argument",
        };
        match argument.name.as_str() {
            "" => format!("{kind} {index}"),
            name => format!("{kind} '{name}'"),
        }
    }
}
