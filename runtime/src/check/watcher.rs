//! Serves the requests of checked code, for one thread.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use std::{ptr, slice};

use gantry_abi::image::{Addressing, SamplerMode};
use gantry_abi::monitor::{
    Access, Action, Checks, Extent, Fences, Inventory, Monitor, Object, Request, Subject,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::barriers::Meeting;
use super::findings::{Fault, Finding, Findings, Span};
use super::history::Archive;
use super::objects::{NULL_PAGES, Objects};
use super::order::{self, Order, Present};
use super::{Passed, Scene};
use crate::Result;
use crate::error::catch_panic;
use crate::image::Geometry;

#[repr(C)]
pub struct Watcher {
    /// First, so that its address is the watcher's.
    monitor: Monitor,
    scene: Arc<Scene>,
    checks: Checks,
    objects: Objects,
    order: Option<Order>,
    meeting: Meeting,
    /// For each site, its latest read of unwritten memory.
    suspects: FxHashMap<u32, Finding>,
    findings: Findings,
}

/// Who accesses which bytes, and where in the code.
#[derive(Clone, Copy)]
struct Touch {
    site: u32,
    item: u64,
    object: Object,
    span: Span,
}

impl Touch {
    fn finding(self, fault: Fault) -> Finding {
        Finding { fault, site: self.site, item: self.item, object: self.object.index() }
    }
}

gantry_abi::extern_fn!(serve(monitor: *mut Monitor, subject: u64, item: u64, a: u64, b: u64, c: u64) -> u64 {
    let (watcher, subject) = (monitor.cast::<Watcher>(), Subject::from_word(subject));
    // SAFETY: generated code passes the monitor of a `Watcher` that nothing else is using, and a
    // `Request` of its launch.
    catch_panic(|| Ok(unsafe { (*watcher).serve(subject, item, [a, b, c]) })).unwrap_or(0)
});

fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

impl Watcher {
    pub fn new(scene: Arc<Scene>, archive: Arc<Archive>) -> Self {
        Self {
            monitor: Monitor { serve },
            checks: scene.inventory.checks,
            order: Order::new(&scene, archive.clone()),
            objects: Objects::new(scene.clone(), archive),
            meeting: Meeting::default(),
            suspects: FxHashMap::default(),
            findings: Findings::default(),
            scene,
        }
    }

    pub fn run(
        &mut self,
        groups: Range<u64>,
        enter: impl Fn(Range<u64>, *const u8, *mut Monitor) -> Result<()>,
    ) -> Result<()> {
        let block = self.objects.block.as_ptr();
        self.objects.forget_escapes();
        if !self.checks.watch_groups() {
            return enter(groups, block, ptr::from_mut(self).cast());
        }
        for group in groups {
            let size: u64 = self.scene.group(group).1.iter().product();
            self.objects.start_group();
            self.meeting.start_group(group, size as usize);
            self.order.iter_mut().for_each(|order| order.start_group(group));
            enter(group..group + 1, block, ptr::from_mut(self).cast())?;
            self.close_meeting();
        }
        Ok(())
    }

    pub fn into_findings(self) -> Findings {
        self.findings
    }

    /// # Safety
    /// The addresses among the operands are valid as the request says.
    #[inline]
    unsafe fn serve(
        &mut self,
        Subject { request, site, object }: Subject,
        item: u64,
        [a, b, c]: [u64; 3],
    ) -> u64 {
        let touch = Touch { site, item, object, span: Span { offset: a, bytes: b } };
        // SAFETY: `b` bytes there have passed the code's test, or are the shadow of such bytes.
        let bytes_at =
            |address| unsafe { slice::from_raw_parts(pointer::<u8>(address), b as usize) };
        match request {
            Request::Touch => {
                let access = self.access(site);
                let is_hashed = access.is_copy && access.writes && self.order.is_some() && b > 0;
                let digest = if is_hashed { FxBuildHasher.hash_one(bytes_at(c)) } else { c };
                return self
                    .touch(touch, access, digest)
                    .map_or(0, |shadow| shadow.expose_provenance() as u64);
            }
            Request::Judge => return self.judge(touch, c).into(),
            Request::Subscript => {
                self.report(touch.finding(Fault::Subscript { index: a as i64, length: b }))
            }
            Request::Unwritten => self.suspect(touch),
            Request::Use => self.blame(a as u32, site, item),
            Request::Publish if b > 0 && bytes_at(c).iter().all(|&mark| mark == 0) => {
                self.report(touch.finding(Fault::Unwritten { span: touch.span, used_at: site }));
            }
            Request::Publish => {}
            Request::Escape => self.objects.escape(object, b.wrapping_sub(a) as usize),
            Request::Trace => {
                let extent = self.objects.trace(a as usize).unwrap_or(Extent::unknown(a));
                // SAFETY: passed on from the caller.
                unsafe { pointer::<Extent>(b).write(extent) };
            }
            Request::Pixel => {
                let [x, y, z, detail] = [b, b >> 32, c, c >> 32].map(|half| half as u32);
                return self.pixel(site, item, a, [x, y, z], detail).is_some().into();
            }
            Request::Arrive => self.meeting.arrive(site, item),
            Request::Depart => return self.depart(site).into(),
            Request::SubGroupBarrier => self.sub_group_barrier(site, item, a),
        }
        0
    }

    #[inline]
    fn access(&self, site: u32) -> Access {
        match self.scene.inventory.sites[site as usize].action {
            Action::Access(access) => access,
            _ => Access::default(),
        }
    }

    #[cold]
    fn report(&mut self, finding: Finding) {
        self.findings.add(finding, &self.scene, &self.objects.regions);
    }

    /// Records an access that is in bounds, and gives its shadow.
    #[inline]
    fn touch(&mut self, touch: Touch, access: Access, digest: u64) -> Option<*mut u8> {
        let Touch { site, item, span: Span { offset, bytes }, .. } = touch;
        let region = &mut self.objects.regions[touch.object.index()];
        let shadow = region.shadow(offset);
        region.footprint.iter().for_each(|it| it.mark(offset..offset + bytes, access, site));
        let Some(order) = &mut self.order else { return shadow };
        let present =
            Present { site, item, deed: order::deed(access, digest), is_local: region.is_local };
        let race = region.history.as_ref().and_then(|(history, base)| {
            let start = base.wrapping_add(offset);
            let rival = order.record(history, start..start.wrapping_add(bytes), present)?;
            Some(Fault::Race { offset: rival.at - base, site: rival.site, item: rival.item })
        });
        order.synchronize(item, access);
        race.into_iter().for_each(|race| self.report(touch.finding(race)));
        shadow
    }

    /// Decides on an access that failed the code's own test.
    fn judge(&mut self, mut touch: Touch, address: u64) -> bool {
        let access = self.access(touch.site);
        if touch.object.has(Object::GUESSED) {
            if let Some(Extent { offset, object, .. }) =
                self.objects.retrace(touch.object, address as usize)
            {
                (touch.object, touch.span.offset) = (Object(object as u32), offset);
            } else if touch.object == Object::UNKNOWN && self.objects.is_mapped(address as usize) {
                self.touch(touch, access, 0);
                return true;
            }
        }
        let Some(fault) = self.fault(touch, access, address) else {
            let size = self.objects.regions[touch.object.index()].size;
            let is_private = touch.object.has(Object::PRIVATE) && self.checks.uninit;
            let shadow = if is_private {
                Some(pointer(address + size))
            } else {
                self.touch(touch, access, 0)
            };
            if let Some(shadow) = shadow.filter(|_| access.writes) {
                // SAFETY: the bytes are within their object, so its shadow has as many.
                unsafe { shadow.write_bytes(1, touch.span.bytes as usize) };
            }
            return true;
        };
        if self.checks.bounds {
            self.report(touch.finding(fault));
        }
        false
    }

    fn fault(&self, touch: Touch, access: Access, address: u64) -> Option<Fault> {
        let (span, region) = (touch.span, &self.objects.regions[touch.object.index()]);
        let is_astray = |at: u64| !at.is_multiple_of(access.align.max(1).into());
        if region.size == 0
            && region.start.is_none()
            && !region.is_local
            && !touch.object.has(Object::PRIVATE)
        {
            Some(if address < NULL_PAGES {
                Fault::Null { address }
            } else {
                Fault::Wild { address }
            })
        } else if span.offset.checked_add(span.bytes).is_none_or(|end| end > region.size) {
            Some(Fault::Outside(span))
        } else if access.reads && region.denies_reads || access.writes && region.denies_writes {
            Some(Fault::Denied(span))
        } else if is_astray(span.offset) && is_astray(address) && self.checks.bounds {
            Some(Fault::Misaligned(span))
        } else {
            None
        }
    }

    fn suspect(&mut self, touch: Touch) {
        self.suspects
            .insert(touch.site, touch.finding(Fault::Unwritten { span: touch.span, used_at: 0 }));
    }

    /// Reports the read at `origin`, whose value is used at `site`.
    fn blame(&mut self, origin: u32, site: u32, item: u64) {
        let action = self.scene.inventory.sites.get(origin as usize).map(|origin| origin.action);
        match (action, self.suspects.get(&origin).copied()) {
            (Some(Action::Declare(object)), _) => {
                self.report(Finding { fault: Fault::Unset, site, item, object })
            }
            (_, Some(read @ Finding { fault: Fault::Unwritten { span, .. }, .. })) => {
                self.report(Finding { fault: Fault::Unwritten { span, used_at: site }, ..read });
            }
            _ => {}
        }
    }

    /// Judges and records an access to an image. Gives something if it reads an unwritten pixel.
    fn pixel(
        &mut self,
        site: u32,
        item: u64,
        descriptor: u64,
        coordinates: [u32; 3],
        detail: u32,
    ) -> Option<()> {
        let (scene, access) = (&self.scene, self.access(site));
        let place = descriptor.wrapping_sub(self.objects.block.as_ptr().addr() as u64);
        let argument =
            scene.kernel.arguments.iter().position(|it| u64::from(it.offset) == place)?;
        let Passed::Memory(memory) = &scene.arguments[argument] else { return None };
        let (image, object) = (memory.image().ok()?, Object::new(Inventory::argument(argument), 0));
        if access.is_copy || image.geometry.levels() > 1 {
            // Blocks of bytes and the levels of a mipmap are not followed pixel by pixel.
            let region = &mut self.objects.regions[object.index()];
            region.assume_written();
            let footprint = region.footprint.iter().filter(|_| access.writes);
            footprint.for_each(|it| it.mark(0..region.size, access, site));
            return None;
        }
        let sampler = access.reads.then(|| SamplerMode::from_bits(detail));
        let (pixel, size) = (
            nearest_pixel(&image.geometry, coordinates, access.has_floats, sampler),
            image.geometry.size(),
        );
        if (0..3).any(|axis| pixel[axis] as usize >= size[axis]) {
            if self.checks.bounds && sampler.is_none_or(|it| it.addressing == Addressing::None) {
                self.report(Finding {
                    fault: Fault::OutsideImage(pixel),
                    site,
                    item,
                    object: object.index(),
                });
            }
            return None;
        }
        let ([row, slice], bytes) = (image.geometry.strides(), image.format.pixel_size() as u64);
        let offset = (pixel[0] as u64 + pixel[1] as u64 * row + pixel[2] as u64 * slice) * bytes;
        let touch = Touch { site, item, object, span: Span { offset, bytes } };
        let shadow = self.touch(touch, access, detail.into())?;
        // SAFETY: the pixel is within the image, so its shadow has these bytes.
        let is_unwritten = unsafe {
            if access.writes {
                shadow.write_bytes(1, bytes as usize);
            }
            shadow.read() == 0
        };
        is_unwritten.then(|| self.suspect(touch))
    }

    fn fences(&self, site: u32) -> Fences {
        match self.scene.inventory.sites[site as usize].action {
            Action::Barrier(fences) => fences,
            _ => Fences::ALL,
        }
    }

    /// Tells whether the item may go on.
    fn depart(&mut self, site: u32) -> bool {
        if self.meeting.depart() {
            let fences = self.fences(site);
            self.order.iter_mut().for_each(|order| order.barrier(fences));
            self.close_meeting();
        }
        !self.meeting.has_come_apart()
    }

    fn close_meeting(&mut self) {
        if let Some(finding) = self.meeting.close().filter(|_| self.checks.barriers) {
            self.report(finding);
        }
    }

    fn sub_group_barrier(&mut self, site: u32, item: u64, ballot: u64) {
        let (fences, size) = (self.fences(site), self.scene.kernel.sub_group_size() as usize);
        self.order.iter_mut().for_each(|order| order.sub_group_barrier(item, fences));
        if let Some(finding) =
            self.meeting.sub_group(site, item, ballot, size).filter(|_| self.checks.barriers)
        {
            self.report(finding);
        }
    }
}

/// The pixel that has the most weight in an access, before any addressing. A write has no sampler.
fn nearest_pixel(
    geometry: &Geometry,
    coordinates: [u32; 3],
    are_floats: bool,
    sampler: Option<SamplerMode>,
) -> [i32; 3] {
    let (size, kind) = (geometry.size(), geometry.image_type());
    let dimensions = usize::from(kind.dimensions());
    std::array::from_fn(|axis| {
        let (integer, float) = (coordinates[axis] as i32, f32::from_bits(coordinates[axis]));
        let scale =
            if sampler.is_some_and(|it| it.is_normalized) { size[axis] as f32 } else { 1.0 };
        if axis < dimensions {
            if are_floats { (float * scale).floor() as i32 } else { integer }
        } else if axis > dimensions || !kind.is_array() {
            0
        } else {
            // A read clamps the layer, whatever its sampler.
            let layer = if are_floats { float.round_ties_even() as i32 } else { integer };
            if sampler.is_some() { layer.clamp(0, size[axis] as i32 - 1) } else { layer }
        }
    })
}
