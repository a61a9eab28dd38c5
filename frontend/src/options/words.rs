//! Cuts an option string into words. No shell is involved: the rules are the clang-based drivers'.
//!
//! Double quotes group and vanish, and a backslash protects a quote, a blank or a backslash. An
//! apostrophe is an ordinary character, so `-DC='W'` defines a character constant. Those drivers
//! refuse `-D 'F(x)=(x + 1)'`, where apostrophes enclose a whole word; here they group it.
//!
//! On Windows, a backslash in the folder of `-I` is part of the path, wherever it stands.

use super::OptionsError;

pub(super) fn split(text: &str) -> Result<Vec<String>, OptionsError> {
    split_for(text, cfg!(windows))
}

fn split_for(text: &str, is_windows: bool) -> Result<Vec<String>, OptionsError> {
    let mut words = Vec::<String>::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let is_folder = rest.trim_start_matches('"').starts_with("-I")
            || words.last().is_some_and(|last| last == "-I");
        let has_escapes = !(is_windows && is_folder);
        let (word, after) =
            enclosed_word(rest).map_or_else(|| plain_word(rest, has_escapes), Ok)?;
        words.push(word);
        rest = after.trim_ascii_start();
    }
    Ok(words)
}

/// `word` as it must be written among options to stay one word, with every character kept.
pub fn quote(word: &str) -> String {
    if cfg!(windows) && word.starts_with("-I") {
        return format!("\"{word}\"");
    }
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A word in apostrophes, perhaps joined to its flag, and the text after it.
fn enclosed_word(text: &str) -> Option<(String, &str)> {
    let flag = ["-D", "-U", "-I"].into_iter().find(|flag| text.starts_with(flag)).unwrap_or("");
    let (inside, rest) = text[flag.len()..].strip_prefix('\'')?.split_once('\'')?;
    rest.chars().next().is_none_or(is_blank).then(|| ([flag, inside].concat(), rest))
}

fn plain_word(mut text: &str, has_escapes: bool) -> Result<(String, &str), OptionsError> {
    let (mut word, mut is_quoted) = (String::new(), false);
    while let Some(first) = text.chars().next().filter(|&first| is_quoted || !is_blank(first)) {
        let (kept, length) = match *text.as_bytes() {
            // These character constants are not to be taken apart.
            [b'\'', b' ' | b'"', b'\'', ..] if !is_quoted => (0..3, 3),
            [b'\'', b'\\', b'\\', b'\'', ..] if !is_quoted => (0..4, 4),
            [b'\\', b'"' | b' ' | b'\\', ..] if has_escapes => (1..2, 2),
            [b'"', ..] => {
                is_quoted = !is_quoted;
                (0..0, 1)
            }
            _ => (0..first.len_utf8(), first.len_utf8()),
        };
        word += &text[kept];
        text = &text[length..];
    }
    match is_quoted {
        true => Err(OptionsError("the options have an unclosed quote".into())),
        false => Ok((word, text)),
    }
}

fn is_blank(character: char) -> bool {
    character.is_ascii_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_backslashes() {
        for (text, words) in [
            (" -DA\t-DB\r\n", &["-DA", "-DB"][..]),
            (r#"-I "My Kernels" -DC=a"b c"d """#, &["-I", "My Kernels", "-DC=ab cd", ""]),
            (r#"-DS=\"a\" -DT="\"a b\\n\"""#, &[r#"-DS="a""#, r#"-DT="a b\n""#]),
            (r"-I My\ Kernels -I a\b #", &["-I", "My Kernels", "-I", r"a\b", "#"]),
            ("-I o'brien -I o'neill", &["-I", "o'brien", "-I", "o'neill"]),
            (r"-DA='W' -DB='\n' -DC='\''", &["-DA='W'", r"-DB='\n'", r"-DC='\''"]),
            (r#"-DA=' ' -DB='"' -DC='\\'"#, &["-DA=' '", r#"-DB='"'"#, r"-DC='\\'"]),
            (r#"-D 'S="a b"' -I'c d' -I 'tis"#, &["-D", r#"S="a b""#, "-Ic d", "-I", "'tis"]),
        ] {
            assert_eq!(split(text).unwrap(), words, "{text}");
        }
    }

    #[test]
    fn folders_on_windows_keep_their_backslashes() {
        let text = r#"-I "C:\My Kernels\" -I\\host\share\ "-ID:\a b\" -DS=\"a\""#;
        let words = ["-I", r"C:\My Kernels\", r"-I\\host\share\", r"-ID:\a b\", r#"-DS="a""#];
        assert_eq!(split_for(text, true).unwrap(), words);
    }

    #[test]
    fn quoted_words_stay_whole() {
        let words = ["", "a b", "'a'", r#"C='"'"#, r"C='\\'", r"ends\", "é\n"];
        assert_eq!(split(&words.map(quote).join(" ")).unwrap(), words);
    }
}
