//! JSON Lines → the text of one field.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::END_BYTE;

/// Each record's text, with [`END_BYTE`] after it. `None` unless all are strict JSON, and have the field.
pub fn texts(lines: &str, field: &str) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(lines.len());
    for line in lines.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let nested = || field.split('.').try_fold(line, member);
        let text: Option<String> = serde_json::from_str(member(line, field).or_else(nested)?).ok()?;
        out.extend_from_slice(text.unwrap_or_default().as_bytes());
        out.push(END_BYTE);
    }
    Some(out)
}

fn member<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    Some(serde_json::from_str::<BTreeMap<&str, &RawValue>>(object).ok()?.get(key)?.get())
}
