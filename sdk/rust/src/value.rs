use crate::host::{self, Getter};

/// A place in the delivery, which may hold nothing. Reading a value of
/// another type than asked for gives `None`.
#[derive(Debug, Clone)]
pub struct Value {
    pointer: String,
}

/// The JSON type of a [`Value`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

impl Value {
    pub(crate) fn at(parent: &str, pointer: &str) -> Self {
        Self { pointer: [parent, pointer].concat() }
    }

    /// Addresses a part of the value with an RFC 6901 pointer.
    pub fn get(&self, pointer: &str) -> Self {
        Self::at(&self.pointer, pointer)
    }

    /// The elements of an array.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        (0_usize..).map(|index| self.get(&format!("/{index}"))).take_while(Self::exists)
    }

    /// Whether there is a value here, even null.
    pub fn exists(&self) -> bool {
        self.json_type().is_some()
    }

    /// The value's type, found without fetching the value.
    pub fn json_type(&self) -> Option<Type> {
        let mut first = [0];
        host::get_json(&self.pointer, &mut first)?;
        Some(match first[0] {
            b'n' => Type::Null,
            b't' | b'f' => Type::Bool,
            b'"' => Type::String,
            b'[' => Type::Array,
            b'{' => Type::Object,
            _ => Type::Number,
        })
    }

    /// Whether the value is this string.
    pub fn is(&self, text: &str) -> bool {
        self.text().is_some_and(|own| own == text)
    }

    /// A string.
    pub fn text(&self) -> Option<String> {
        self.read(host::get_text)
    }

    /// A boolean.
    pub fn bool(&self) -> Option<bool> {
        self.json()?.parse().ok()
    }

    /// An integer exactly as sent, if it has no fraction or exponent and fits.
    pub fn int(&self) -> Option<i64> {
        self.json()?.parse().ok()
    }

    /// The `f64` nearest to a number.
    pub fn float(&self) -> Option<f64> {
        self.json()?.parse().ok()
    }

    /// The value's JSON text as sent.
    pub fn json(&self) -> Option<String> {
        self.read(host::get_json)
    }

    fn read(&self, get: Getter) -> Option<String> {
        const FIRST_TRY: usize = 128;
        let mut buf = vec![0; FIRST_TRY];
        let size = get(&self.pointer, &mut buf)?;
        buf.resize(size, 0);
        if size > FIRST_TRY {
            get(&self.pointer, &mut buf);
        }
        String::from_utf8(buf).ok()
    }
}

/// Returns `text` as a JSON string, for a capability's request or for fencing
/// untrusted text in a prompt. It escapes what JavaScript's `JSON.stringify`
/// escapes, as every SDK does.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\u{8}' => quoted.push_str("\\b"),
            '\t' => quoted.push_str("\\t"),
            '\n' => quoted.push_str("\\n"),
            '\u{c}' => quoted.push_str("\\f"),
            '\r' => quoted.push_str("\\r"),
            ..' ' => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
