//! `gantry explain`: each kernel's source, with what the compiler made of it between the lines.

mod words;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, ensure};
use clap::Args;
use gantry_codegen::explain::{Explanation, Line};

use crate::launch::{Launch, Subject};
use crate::listing::Listing;
use crate::source::Source;
use crate::table::sizes;

/// So many lines are shown on both sides of one that has code.
const CONTEXT: u32 = 2;
const WIDTH: usize = 86;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    launch: Launch,
}

impl Explain {
    pub fn execute(self, out: &mut impl Write) -> Result<()> {
        let (build, mut listing) = (self.source.build()?, Listing::default());
        for (index, subject) in self.launch.subjects(&build, None)?.iter().enumerate() {
            let is_tuned = subject.assumed.tier.is_tuned();
            ensure!(
                is_tuned,
                "baseline code runs one work-item at a time: there is nothing to explain"
            );
            let explanation = subject.kernel.explain(&subject.assumed)?;
            writeln!(
                out,
                "{}{}",
                if index > 0 { "\n" } else { "" },
                heading(subject, &explanation)
            )?;
            annotate(out, &explanation, &mut listing)?;
        }
        Ok(())
    }
}

fn heading(subject: &Subject, explanation: &Explanation) -> String {
    let Subject { info, range, assumed, .. } = subject;
    let lanes = match (explanation.lanes, explanation.along) {
        (1, _) => "not vectorised across work-items".into(),
        (lanes, Some(dim)) => {
            format!("vectorised, {lanes} work-items at a time along dimension {dim}")
        }
        (lanes, None) => {
            format!("vectorised, {lanes} work-items at a time in the order of their local ids")
        }
    };
    let (global, local, tier) =
        (sizes(range.global_size), sizes(range.local_size), assumed.tier.name());
    let mut text = format!(
        "kernel {}: {lanes}\n({tier}, global size {global}, local size {local})",
        info.name
    );
    text += &format!("\nschedule: {}", explanation.schedule);
    text.extend(explanation.reason.map(|reason| format!("\nreason: {}", words::why(reason))));
    text.extend(explanation.candidates.iter().map(|it| format!("\nto be timed against: {it}")));
    text
}

fn annotate(
    out: &mut impl Write,
    explanation: &Explanation,
    listing: &mut Listing,
) -> io::Result<()> {
    let around = |&Line { file, number }: &Line| {
        let numbers = number.saturating_sub(CONTEXT).max(1)..=number.saturating_add(CONTEXT - 1);
        numbers.map(move |number| Line { file, number })
    };
    let shown: BTreeSet<Line> = explanation.lines.keys().flat_map(around).collect();
    let (mut previous, mut advised) = (None::<Line>, BTreeSet::new());
    for line in shown {
        let file = &explanation.files[line.file];
        let (text, annotation) = (listing.line(file, line.number), explanation.lines.get(&line));
        match previous.replace(line) {
            Some(previous) if previous.file == line.file && previous.number + 1 == line.number => {}
            Some(previous) if previous.file == line.file => writeln!(out, "  ...")?,
            _ => writeln!(out, "\n{file}")?,
        }
        let lanes = annotation.and_then(|it| it.lanes).map(|lanes| format!("x{lanes}"));
        writeln!(
            out,
            "{}",
            format!("{:5} {:>4} | {text}", line.number, lanes.unwrap_or_default()).trim_end()
        )?;

        let indent = text.len() - text.trim_start().len();
        for note in annotation.iter().flat_map(|it| words::notes(&it.remarks, line, explanation)) {
            paragraph(out, indent, "^ ", &note.text)?;
            // Said once, advice is help. Said at every line, it would hide the rest.
            if let Some(advice) = note.advice.filter(|&advice| advised.insert(advice)) {
                paragraph(out, indent, "  help: ", advice)?;
            }
        }
    }
    Ok(())
}

/// Writes `text` below a source line, in lines that hang from `label`.
fn paragraph(out: &mut impl Write, indent: usize, label: &str, text: &str) -> io::Result<()> {
    let first = format!("{:indent$}{label}", "", indent = indent.min(WIDTH / 3));
    let hanging = " ".repeat(first.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&hanging);
    let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).iter().try_for_each(|line| writeln!(out, "{:10} : {line}", ""))
}
