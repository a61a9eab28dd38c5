//! The reports as JUnit's XML, which CI services show as tests: one for each kernel, one for the
//! host's calls, and one for the run itself.

use std::collections::BTreeMap;
use std::io::{self, Write};

use gantry_runtime::report::{Report, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Outcome;

#[derive(Default)]
struct Test {
    /// The headline of the first failure, and the text of all.
    failure: Option<(String, String)>,
    warnings: String,
    is_skipped: bool,
}

impl Test {
    fn fail(&mut self, headline: String, text: &str) {
        self.failure.get_or_insert((headline, String::new())).1 += text;
    }

    fn add(&mut self, report: &Report) {
        match report.is_error {
            true => self.fail(report.headline(), &report.text()),
            false => self.warnings += &report.text(),
        }
    }
}

/// By class and name.
fn tests(outcome: &Outcome) -> BTreeMap<(&str, &str), Test> {
    let mut tests = BTreeMap::<_, Test>::new();
    for (kernels, is_skipped) in [(&outcome.skipped, true), (&outcome.checked, false)] {
        let test = || Test { is_skipped, ..Test::default() };
        tests.extend(kernels.keys().map(|name| (("kernel", name.as_str()), test())));
    }
    tests.insert(("host", "calls"), Test::default());
    for report in &outcome.reports {
        let key = report.kernel.as_deref().map_or(("host", "calls"), |name| ("kernel", name));
        tests.entry(key).or_default().add(report);
    }
    let run = tests.entry(("host", "run")).or_default();
    let status =
        (outcome.status != 0).then(|| format!("the program ended with {}", outcome.status));
    for text in status.into_iter().chain(outcome.shortcoming()) {
        run.fail(text.lines().next().unwrap_or_default().into(), &format!("{text}\n"));
    }
    tests
}

pub fn write(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let tests = tests(outcome);
    let number = |counts: fn(&&Test) -> bool| tests.values().filter(counts).count().to_string();
    let mut xml = Writer::new_with_indent(&mut *out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes([
            ("name", "gantry check"),
            ("tests", &number(|_| true)),
            ("failures", &number(|it| it.failure.is_some())),
            ("errors", "0"),
            ("skipped", &number(|it| it.is_skipped)),
        ]);
        suite
            .write_inner_content(|xml| {
                tests.iter().try_for_each(|(key, it)| write_test(xml, *key, it))
            })
            .map(drop)
    })?;
    writeln!(out)
}

fn write_test(
    xml: &mut Writer<impl Write>,
    (class, name): (&str, &str),
    test: &Test,
) -> io::Result<()> {
    let case = xml.create_element("testcase");
    let case = case.with_attributes([("classname", class), ("name", &legal(name))]);
    case.write_inner_content(|xml| {
        if let Some((headline, text)) = &test.failure {
            let failure =
                xml.create_element("failure").with_attribute(("message", &*legal(headline)));
            failure.write_text_content(BytesText::new(&legal(text)))?;
        } else if test.is_skipped {
            xml.create_element("skipped").write_empty()?;
        }
        if !test.warnings.is_empty() {
            xml.create_element("system-err")
                .write_text_content(BytesText::new(&legal(&test.warnings)))?;
        }
        Ok(())
    })
    .map(drop)
}

/// Without the characters that XML has no way to write.
fn legal(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], " ")
}
