//! The words that the checks of the host share.

use super::Access;
use super::graph::Node;
use crate::check::narrator::place_of;
use crate::memory::MemoryKind;
use crate::report::{Place, Report};
use crate::settings::Check;

/// The argument or the kind of memory that is accessed.
pub fn target(access: &Access) -> &str {
    access.origin.as_ref().map_or_else(|| noun(access), |origin| &origin.argument)
}

fn noun(access: &Access) -> &'static str {
    match access.root().map(|root| root.kind()) {
        Some(MemoryKind::Image(_)) => "an image",
        Some(_) => "a buffer",
        None => "an allocation",
    }
}

/// Reports that `node` makes `access`, which is wrong at `address`.
pub fn accuse(check: Check, title: String, node: &Node, access: &Access, address: usize) -> Report {
    let spot = match access.root() {
        Some(root) => {
            let offset = address - root.addresses().start;
            format!("byte {offset} of {} of {} bytes", noun(access), root.size())
        }
        None => format!("address {address:#x}"),
    };
    let place = access.origin.as_ref().and_then(|it| place_of(&it.inventory, it.site));
    Report { kernel: node.kernel.clone(), place, ..node.call.report(check, title) }
        .saying(&format!("{} {} {spot}", node.call, access.usage.verb()))
}

/// Adds a note on another command.
pub fn note(mut report: Report, place: Option<Place>, node: &Node, deed: &str) -> Report {
    let kernel =
        node.kernel.as_ref().map(|name| format!(", of kernel '{name}',")).unwrap_or_default();
    report.details +=
        &Place::remark(place.as_ref(), &format!("note: {}{kernel} {deed}", node.call));
    report
}
