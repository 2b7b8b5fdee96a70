//! The answers of the Query protocol.

use chrono::SecondsFormat;

use crate::http::aws::Doc;

pub fn encode(root: &str, doc: &Doc) -> Vec<u8> {
    let mut xml = String::new();
    element(&mut xml, root, doc);
    xml.into_bytes()
}

fn element(xml: &mut String, name: &str, doc: &Doc) {
    xml.extend(["<", name, ">"]);
    match doc {
        Doc::Absent => {}
        Doc::Bool(value) => xml.push_str(&value.to_string()),
        Doc::Integer(value) => xml.push_str(&value.to_string()),
        Doc::Float(value) => xml.push_str(&value.to_string()),
        Doc::Time(time) => xml.push_str(&time.to_rfc3339_opts(SecondsFormat::Millis, true)),
        Doc::Text(text) => text.chars().for_each(|c| escape(xml, c)),
        Doc::List(items) => items.iter().for_each(|item| element(xml, "member", item)),
        Doc::Structure(members) => members.iter().for_each(|(name, it)| element(xml, name, it)),
    }
    xml.extend(["</", name, ">"]);
}

fn escape(xml: &mut String, c: char) {
    match c {
        '&' => xml.push_str("&amp;"),
        '<' => xml.push_str("&lt;"),
        '>' => xml.push_str("&gt;"),
        // A reader would turn a bare one into a line feed.
        '\r' => xml.push_str("&#13;"),
        '\t' | '\n' => xml.push(c),
        // XML has no way to write these, and one of them would spoil the whole answer.
        ..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
        _ => xml.push(c),
    }
}
