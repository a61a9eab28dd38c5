//! The words of one line of the text form. A method that fails consumes nothing, where a caller
//! may want to try another.

use std::str::FromStr;

use cranelift_entity::EntityRef;

use crate::{Scalar, Space, Type};

pub type Result<T> = std::result::Result<T, String>;

const PUNCTUATION: &str = "()[]{},:=@\"";

/// Numbers of values and blocks size their arenas, so they are limited.
const MAX_ENTITIES: usize = 1 << 22;

#[derive(Clone)]
pub struct Line<'t> {
    rest: &'t str,
}

impl<'t> Line<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text.trim_start() }
    }

    pub fn is_over(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with("//")
    }

    pub fn finish(&mut self) -> Result<()> {
        self.word().map_or(Ok(()), |extra| Err(format!("unexpected `{extra}`")))
    }

    /// The next word, punctuation mark or quoted string.
    pub fn word(&mut self) -> Result<&'t str> {
        if self.is_over() {
            return Err("the line ends too soon".into());
        }
        let length = match self.rest.strip_prefix('"') {
            Some(text) => text.find('"').ok_or("the string does not end")? + 2,
            None => {
                let end = self.rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c));
                end.unwrap_or(self.rest.len()).max(1)
            }
        };
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        Ok(word)
    }

    /// The next word as `read` understands it. `what` describes it for the error.
    pub fn named<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        let mut after = self.clone();
        let word = after.word()?;
        let item = read(word).ok_or_else(|| format!("expected {what}, not `{word}`"))?;
        *self = after;
        Ok(item)
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        self.named(&format!("`{word}`"), |found| (found == word).then_some(()))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.sees(word) && self.word().is_ok()
    }

    pub fn sees(&self, word: &str) -> bool {
        self.clone().word() == Ok(word)
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        self.named("a number", |word| word.parse().ok())
    }

    /// A number after its label.
    pub fn field<T: FromStr>(&mut self, label: &str) -> Result<T> {
        self.expect(label)?;
        self.number()
    }

    pub fn string(&mut self) -> Result<String> {
        self.named("a string", |word| Some(word.strip_prefix('"')?.strip_suffix('"')?.into()))
    }

    pub fn entity<E: EntityRef>(&mut self, prefix: &str) -> Result<E> {
        self.named(&format!("a name like `{prefix}0`"), |word| {
            let number = word.strip_prefix(prefix)?.parse().ok()?;
            (number < MAX_ENTITIES).then(|| E::new(number))
        })
    }

    pub fn ty(&mut self) -> Result<Type> {
        use Scalar::{Bool, F32, F64, I8, I16, I32, I64, Ptr, Void};
        self.named("a type", |word| {
            let (name, lanes) = word.split_once('x').unwrap_or((word, "1"));
            let numbers = [Void, Bool, I8, I16, I32, I64, F32, F64].into_iter();
            let mut scalars = numbers.chain(Space::ALL.iter().map(|&space| Ptr(space)));
            let scalar = scalars.find(|scalar| scalar.to_string() == name)?;
            Some(Type { scalar, lanes: lanes.parse().ok()? })
        })
    }

    /// What stands in square brackets, which are left out if that is nothing.
    pub fn bracketed(&mut self) -> Result<Self> {
        let Some(opened) = self.rest.strip_prefix('[') else { return Ok(Self::new("")) };
        let (inside, after) = opened.split_once(']').ok_or("expected `]`")?;
        *self = Self::new(after);
        Ok(Self::new(inside))
    }

    /// A list in parentheses, which are left out if it is empty.
    pub fn parenthesized<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.eat(if items.is_empty() { "(" } else { "," }) {
            items.push(item(self)?);
        }
        if !items.is_empty() {
            self.expect(")")?;
        }
        Ok(items)
    }
}
