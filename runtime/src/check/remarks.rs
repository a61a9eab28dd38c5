//! Reports what the front end has remarked of a program's source.

use gantry_frontend::Remark;

use crate::report::call::Call;
use crate::report::{Place, Report};
use crate::settings::{Check, settings};

/// `strings` are those of the program's modules.
pub fn report_remarks<'a>(strings: impl Iterator<Item = &'a str>) {
    if !settings().checks.has(Check::Portability) {
        return;
    }
    let mut remarks = Vec::from_iter(strings.filter_map(Remark::decode));
    remarks.sort_by_key(|it| (it.file.clone(), it.line, it.column));
    for Remark { is_refused, message, file, line, column, text } in remarks {
        let circumstances = format!("{file} {line} {text}");
        let report = Report {
            is_error: is_refused,
            call: Call::current().map(|call| call.name.into()),
            place: Some(Place { file, line, column, text }),
            ..Report::error(Check::Portability, message)
        };
        let which = if is_refused { "clang" } else { "recent releases of clang" };
        report
            .saying(&format!("drivers that are based on {which} refuse this"))
            .publish(&circumstances);
    }
}
