//! Puts a finding into words.

use gantry_abi::monitor::{Access, Action, Declaration, Inventory, LOCAL_ID_BITS, Site};
use gantry_ir::Space;

use super::findings::{Fault, Finding, Span};
use super::objects::Region;
use super::order::local_id;
use super::{Passed, Scene, unflatten};
use crate::report::{Place, Report};
use crate::settings::Check;

/// The parts of a report that depend on the fault.
struct Account {
    check: Check,
    title: String,
    /// What the work-item did.
    deed: String,
    /// Another place that matters, a remark on it, and what happened there.
    aside: Option<(u32, String, Option<String>)>,
    help: Option<&'static str>,
}

struct Narrator<'a> {
    finding: Finding,
    scene: &'a Scene,
    region: &'a Region,
}

/// Also gives what is the same for findings of one title that a user would call the same.
pub fn narrate(finding: Finding, scene: &Scene, region: &Region) -> (Report, String) {
    let narrator = Narrator { finding, scene, region };
    let Account { check, title, deed, aside, help } = narrator.account();
    let (kernel, place) =
        (Some(scene.kernel.name.clone()), place_of(&scene.inventory, finding.site));
    let mut report = Report { kernel, place, ..Report::error(check, title) }
        .saying(&format!("{} {deed}", narrator.item(finding.item)));
    if let Some((site, remark, deed)) = aside {
        let place = place_of(&scene.inventory, site);
        report.details += &Place::remark(place.as_ref(), &format!("note: {remark}"));
        report = deed.as_deref().into_iter().fold(report, Report::saying);
    }
    report = help.into_iter().fold(report, |it, help| it.saying(&format!("help: {help}")));

    // A race is the same whichever access came first, and whichever part of its line it is.
    let places = match finding.fault {
        Fault::Race { site, .. } => {
            let mut lines = [finding.site, site].map(|site| narrator.line_identity(site));
            lines.sort();
            lines.concat()
        }
        _ => narrator.line_identity(finding.site) + &Place::prefix(report.place.as_ref()),
    };
    (report, places)
}

/// `None` if the program has no lines.
pub fn place_of(inventory: &Inventory, site: u32) -> Option<Place> {
    let location = inventory.sites[site as usize].location;
    let file = inventory.files.get(usize::from(location.file))?;
    let text = file.text.lines().nth((location.line as usize).checked_sub(1)?);
    Some(Place {
        file: file.name.clone(),
        line: location.line,
        column: location.column.into(),
        text: text.unwrap_or_default().into(),
    })
}

impl Narrator<'_> {
    fn account(&self) -> Account {
        let (object, access) = (self.object(), self.access(self.finding.site));
        let (noun, verb) = words(access);
        let of_span = |span| format!("{verb} {}", self.span(span));
        let bounds =
            |title, deed| Account { check: Check::Bounds, title, deed, aside: None, help: None };
        match self.finding.fault {
            Fault::Outside(span) => bounds(format!("{noun} outside {object}"), of_span(span)),
            Fault::OutsideImage(pixel) => {
                bounds(format!("{noun} outside {object}"), format!("{verb} {}", self.pixel(pixel)))
            }
            Fault::Subscript { index, length } => bounds(
                format!("{noun} outside an array within {object}"),
                format!("{verb} element {index} of {length}"),
            ),
            Fault::Null { address } | Fault::Wild { address } => {
                let kind = if matches!(self.finding.fault, Fault::Null { .. }) {
                    "a null pointer"
                } else {
                    "an invalid pointer"
                };
                let source = if self.finding.object == 0 {
                    String::new()
                } else {
                    format!(" from {object}")
                };
                bounds(
                    format!("{noun} through {kind}{source}"),
                    format!("{verb} address {address:#x}"),
                )
            }
            Fault::Misaligned(span) => bounds(
                format!("misaligned {noun} in {object}"),
                format!("{}, which is not a multiple of {}", self.at(verb, span), access.align),
            ),
            Fault::Denied(span) if access.writes && self.region.denies_writes => {
                bounds(format!("{noun} to the read-only memory of {object}"), of_span(span))
            }
            Fault::Denied(span) => {
                bounds(format!("{noun} from the write-only memory of {object}"), of_span(span))
            }
            Fault::Race { offset, site, item } => self.race(offset, site, item),
            Fault::Unwritten { span, used_at } => {
                let is_elsewhere =
                    self.line_identity(used_at) != self.line_identity(self.finding.site);
                let aside = is_elsewhere.then(|| (used_at, "the value is used here".into(), None));
                let title = format!("read of uninitialised memory from {object}");
                Account {
                    check: Check::Uninit,
                    title,
                    deed: format!("reads {}", self.span(span)),
                    aside,
                    help: None,
                }
            }
            Fault::Unset => {
                let deed = "uses a value that was read before anything was assigned to it".into();
                Account {
                    check: Check::Uninit,
                    title: format!("use of uninitialised {object}"),
                    deed,
                    aside: None,
                    help: None,
                }
            }
            Fault::Absent { item, arrived, expected, of } => Account {
                check: Check::Barriers,
                title: format!("barrier that only part of a {of} reaches"),
                deed: format!(
                    "waits here, as {arrived} of {expected} do, and {} does not",
                    self.item(item)
                ),
                aside: None,
                help: None,
            },
            Fault::OtherBarrier { site, item } => Account {
                check: Check::Barriers,
                title: "barrier that only part of a group reaches".into(),
                deed: "waits here".into(),
                aside: Some((
                    site,
                    "others wait at this one, so the group was stopped".into(),
                    Some(format!("{} waits here", self.item(item))),
                )),
                help: None,
            },
        }
    }

    fn race(&self, offset: u64, site: u32, item: u64) -> Account {
        let [(_, verb), (other_noun, other_verb)] =
            [self.finding.site, site].map(|site| words(self.access(site)));
        let help = match self.region.is_local {
            _ if item >> LOCAL_ID_BITS != self.finding.item >> LOCAL_ID_BITS => {
                "no barrier orders different groups: use atomics, or two launches"
            }
            true => "no barrier with CLK_LOCAL_MEM_FENCE lies between the two",
            false => "no barrier with CLK_GLOBAL_MEM_FENCE lies between the two",
        };
        Account {
            check: Check::Races,
            title: format!("data race on {}", self.object()),
            deed: format!("{verb} at offset {offset} of {} bytes", self.region.size),
            aside: Some((
                site,
                format!("it races with this {other_noun}"),
                Some(format!("{} {other_verb} there too", self.item(item))),
            )),
            help: Some(help),
        }
    }

    fn site(&self, site: u32) -> Site {
        self.scene.inventory.sites[site as usize]
    }

    fn access(&self, site: u32) -> Access {
        if let Action::Access(access) = self.site(site).action { access } else { Access::default() }
    }

    fn object(&self) -> String {
        match self.scene.inventory.objects.get(self.finding.object) {
            Some(&Declaration::Argument(index)) => self.scene.argument_name(index),
            Some(Declaration::Variable { name, space: Space::Private, .. }) if name.is_empty() => {
                "private memory".into()
            }
            Some(Declaration::Variable { name, space, .. }) if name.is_empty() => {
                format!("an unnamed {} object", space.name())
            }
            Some(Declaration::Variable { name, space, .. }) => {
                format!("{} variable '{name}'", space.name())
            }
            Some(Declaration::Unknown) | None => "an allocation that is no argument".into(),
        }
    }

    fn span(&self, span: Span) -> String {
        format!("{} of {}", self.at("", span).trim_start(), self.region.size)
    }

    fn at(&self, verb: &str, Span { offset, bytes }: Span) -> String {
        format!(
            "{verb} {bytes} byte{} at offset {}",
            if bytes == 1 { "" } else { "s" },
            offset as i64
        )
    }

    fn pixel(&self, pixel: [i32; 3]) -> String {
        let geometry = match self.scene.inventory.objects[self.finding.object] {
            Declaration::Argument(index)
                if let Passed::Memory(memory) = &self.scene.arguments[index] =>
            {
                memory.image().ok().map(|image| image.geometry)
            }
            _ => None,
        };
        geometry.map_or_else(String::new, |geometry| {
            let kind = geometry.image_type();
            let axes = usize::from(kind.dimensions()) + usize::from(kind.is_array());
            let size: Vec<String> = geometry.size()[..axes].iter().map(usize::to_string).collect();
            format!("pixel {} of {}", tuple(&pixel[..axes]), size.join(" x "))
        })
    }

    fn item(&self, item: u64) -> String {
        let (range, (group, size)) = (&self.scene.range, self.scene.group(item >> LOCAL_ID_BITS));
        let local = unflatten(local_id(item) as u64, size);
        let global = std::array::from_fn(|dim| {
            range.global_offset[dim] + group[dim] * range.local_size[dim] + local[dim]
        });
        let [global, local, group] =
            [global, local, group].map(|id| tuple(&id[..range.work_dim as usize]));
        format!("work-item {global} (item {local} of group {group})")
    }

    /// Tells lines apart, even those of two programs that have the same name and number.
    fn line_identity(&self, site: u32) -> String {
        match place_of(&self.scene.inventory, site) {
            Some(Place { file, line, text, .. }) => format!("{file} {line} {text} "),
            None => format!("site {site} "),
        }
    }
}

/// The noun and the verb for an access.
fn words(access: Access) -> (&'static str, &'static str) {
    match (access.is_atomic, access.writes) {
        (false, false) => ("read", "reads"),
        (false, true) => ("write", "writes"),
        (true, false) => ("atomic read", "atomically reads"),
        (true, true) => ("atomic write", "atomically writes"),
    }
}

fn tuple<T: ToString>(numbers: &[T]) -> String {
    let list = numbers.iter().map(T::to_string).collect::<Vec<_>>().join(", ");
    if numbers.len() == 1 { list } else { format!("({list})") }
}
