//! Finds a device's entries in what `clinfo` or `clinfo --raw` prints.

/// A line that is indented further goes on with the value before.
const DEEPEST_KEY: usize = 16;

pub struct Entry<'a> {
    pub line: usize,
    pub key: &'a str,
    pub value: String,
}

impl Entry<'_> {
    fn is(&self, keys: [&str; 2]) -> bool {
        keys.contains(&self.key.trim_end_matches(':'))
    }
}

/// Those of the first GPU, or else of the first device. `None` if `text` is not such output.
pub fn device(text: &str) -> Option<Result<Vec<Entry<'_>>, String>> {
    let (mut devices, mut is_clinfo) = (Vec::<Vec<Entry>>::new(), false);
    for (line, text) in (1..).zip(text.lines()) {
        // Raw lines start with the platform and the device, as in `[NV/0]`.
        let tagged = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let bare = tagged.map_or(text, |(_, rest)| rest).trim();
        let (key, value) = bare.split_once("  ").or(bare.split_once('\t')).unwrap_or((bare, ""));
        let entry = Entry { line, key, value: value.trim().into() };
        let starts_device = entry.is(["Device Name", "CL_DEVICE_NAME"]);
        is_clinfo |= starts_device || entry.is(["Platform Name", "CL_PLATFORM_NAME"]);
        let is_continued = text.len() - text.trim_start().len() > DEEPEST_KEY;
        match devices.last_mut() {
            _ if starts_device => devices.push(vec![entry]),
            Some(entries) if is_continued => {
                entries.last_mut().into_iter().for_each(|last| last.value += &format!(" {bare}"));
            }
            Some(entries) => entries.push(entry),
            None => {}
        }
    }
    let is_gpu = |it: &Entry| it.is(["Device Type", "CL_DEVICE_TYPE"]) && it.value.contains("GPU");
    let chosen = devices.iter().position(|entries| entries.iter().any(is_gpu)).unwrap_or(0);
    let none = || "1: no device is described here; save the output of `clinfo --raw`".into();
    is_clinfo.then(|| devices.into_iter().nth(chosen).ok_or_else(none))
}
