//! Puts a finding into words, laid out like the compiler's diagnostics.

use gantry_abi::ArgumentKind;
use gantry_abi::monitor::{Access, Action, Declaration, LOCAL_ID_BITS, Site};
use gantry_ir::Space;

use super::findings::{Fault, Finding, Span};
use super::objects::Region;
use super::order::local_id;
use super::{Passed, Scene, unflatten};

/// How much of a long line is shown on each side of the column.
const CONTEXT_BYTES: usize = 100;

pub struct Report {
    /// The same for findings that a user would call the same.
    pub identity: String,
    /// The start of a note about it.
    pub place: String,
    pub text: String,
}

/// The parts of a report that depend on the fault.
struct Account {
    check: &'static str,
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

impl Report {
    pub fn new(finding: Finding, scene: &Scene, region: &Region) -> Self {
        let narrator = Narrator { finding, scene, region };
        let Account { check, title, deed, aside, help } = narrator.account();
        let (kernel, place) = (&scene.kernel.name, narrator.place(finding.site));
        let mut text = format!("gantry: {place}error: {title} in kernel '{kernel}' [{check}]\n");
        text += &narrator.quote(finding.site);
        text += &format!("      = {} {deed}\n", narrator.item(finding.item));
        if let Some((site, remark, deed)) = aside {
            text += &format!(
                "gantry: {}note: {remark}\n{}",
                narrator.place(site),
                narrator.quote(site)
            );
            text.extend(deed.map(|deed| format!("      = {deed}\n")));
        }
        text.extend(help.map(|help| format!("      = help: {help}\n")));

        // A race is the same whichever access came first, and whichever part of its line it is.
        let places = match finding.fault {
            Fault::Race { site, .. } => {
                let mut lines = [finding.site, site].map(|site| narrator.line_identity(site));
                lines.sort();
                lines.concat()
            }
            _ => narrator.line_identity(finding.site) + &place,
        };
        let printable =
            |text: String| text.replace(|c: char| c.is_control() && !"\t\n".contains(c), " ");
        Self {
            identity: format!("{kernel} {title} {places}"),
            place: printable(format!("{place}note: the {title}")),
            text: printable(text),
        }
    }
}

impl Narrator<'_> {
    fn account(&self) -> Account {
        let (object, access) = (self.object(), self.access(self.finding.site));
        let (noun, verb) = words(access);
        let of_span = |span| format!("{verb} {}", self.span(span));
        let bounds =
            |title, deed| Account { check: "bounds", title, deed, aside: None, help: None };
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
                    check: "uninit",
                    title,
                    deed: format!("reads {}", self.span(span)),
                    aside,
                    help: None,
                }
            }
            Fault::Unset => {
                let deed = "uses a value that was read before anything was assigned to it".into();
                Account {
                    check: "uninit",
                    title: format!("use of uninitialised {object}"),
                    deed,
                    aside: None,
                    help: None,
                }
            }
            Fault::Absent { item, arrived, expected, of } => Account {
                check: "barriers",
                title: format!("barrier that only part of a {of} reaches"),
                deed: format!(
                    "waits here, as {arrived} of {expected} do\n      = {} does not",
                    self.item(item)
                ),
                aside: None,
                help: None,
            },
            Fault::OtherBarrier { site, item } => Account {
                check: "barriers",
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
            check: "races",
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
            Some(&Declaration::Argument(index)) => {
                let argument = &self.scene.kernel.arguments[index];
                let kind = match argument.kind {
                    ArgumentKind::Local => "local argument",
                    ArgumentKind::Image { .. } => "image argument",
                    _ => "argument",
                };
                if argument.name.is_empty() {
                    format!("{kind} {index}")
                } else {
                    format!("{kind} '{}'", argument.name)
                }
            }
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

    /// `file:line:column: `, or nothing if the program has no lines.
    fn place(&self, site: u32) -> String {
        let location = self.site(site).location;
        match self.scene.inventory.files.get(usize::from(location.file)) {
            Some(file) if location.line > 0 => {
                format!("{}:{}:{}: ", file.name, location.line, location.column)
            }
            _ => String::new(),
        }
    }

    fn line(&self, site: u32) -> Option<&str> {
        let location = self.site(site).location;
        let file = self.scene.inventory.files.get(usize::from(location.file))?;
        file.text
            .lines()
            .nth((location.line as usize).checked_sub(1)?)
            .filter(|line| !line.is_empty())
    }

    /// Tells lines apart, even those of two programs that have the same name and number.
    fn line_identity(&self, site: u32) -> String {
        match self.site(site).location {
            location if location.line == 0 => format!("site {site} "),
            location => format!(
                "{} {} {} ",
                location.file,
                location.line,
                self.line(site).unwrap_or_default()
            ),
        }
    }

    fn quote(&self, site: u32) -> String {
        let (Some(line), location) = (self.line(site), self.site(site).location) else {
            return String::new();
        };
        let (before, after) =
            line.split_at(line.floor_char_boundary(usize::from(location.column).saturating_sub(1)));
        let before =
            &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..];
        let after = &after[..after.floor_char_boundary(CONTEXT_BYTES)];
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("{:5} | {before}{after}\n      | {indent}^\n", location.line)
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
