//! No body makes a decoder panic, and the encodings agree with each other.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::{collection, prelude::*};
use serde_json::Value;

use super::{cbor, inflate, json, query, xml};
use crate::http::aws::Doc;

/// Structures of what all three encodings can write.
fn parameters() -> impl Strategy<Value = Value> {
    fn structure(inner: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
        collection::btree_map("[A-Z][a-z]{0,3}", inner, 1..4).prop_map(Value::from_iter)
    }
    structure(any::<String>().prop_map(Value::from).prop_recursive(3, 40, 12, |inner| {
        prop_oneof![collection::vec(inner.clone(), 1..12).prop_map(Value::from), structure(inner)]
    }))
}

fn form(path: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => {
            let items = items.iter().zip(1..);
            items.flat_map(|(item, index)| form(&format!("{path}.member.{index}"), item)).collect()
        }
        Value::Object(members) => {
            members.iter().flat_map(|(name, it)| form(&format!("{path}.{name}"), it)).collect()
        }
        text => {
            let text = utf8_percent_encode(text.as_str().unwrap(), NON_ALPHANUMERIC);
            vec![format!("{}={text}", &path[1..])]
        }
    }
}

proptest! {
    #![proptest_config(crate::domain::seeded())]

    #[test]
    fn every_encoding_gives_the_same_parameters(value in parameters()) {
        let doc = Doc::from(&value);
        prop_assert_eq!(&query::decode(form("", &value).join("&").as_bytes()).unwrap(), &value);
        prop_assert_eq!(&json::decode(&json::encode(&doc)).unwrap(), &value);
        prop_assert_eq!(&cbor::decode(&cbor::encode(&doc)).unwrap(), &value);
    }

    #[test]
    fn any_text_gives_well_formed_xml(text in "(?s).{0,20}|[<>&\\]\r\n\t]{0,9}") {
        let xml = String::from_utf8(xml::encode("A", &text.as_str().into())).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let read = document.root_element().text().unwrap_or_default();
        prop_assert_eq!(read.chars().count(), text.chars().count());
        let kept = |(read, written)| read == written || read == char::REPLACEMENT_CHARACTER;
        prop_assert!(read.chars().zip(text.chars()).all(kept));
    }

    #[test]
    fn no_form_panics(form in "(A|B|member|1|99999999999|[.=&%+]|%00|%ff|é){0,30}") {
        prop_assert!(query::decode(form.as_bytes()).ok().is_none_or(|tree| tree.is_object()));
    }

    #[test]
    fn no_damage_panics(value in parameters(), damage in any::<Vec<(prop::sample::Index, u8)>>()) {
        let mut bytes = cbor::encode(&Doc::from(&value));
        for (index, byte) in damage.into_iter().take(3) {
            *index.get_mut(&mut bytes) = byte;
        }
        let _ = (cbor::decode(&bytes), json::decode(&bytes), query::decode(&bytes));
        let zipped = [&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0], &bytes[..]].concat();
        prop_assert!(inflate(Some("gzip"), &zipped, 64).is_err());
    }
}

#[test]
fn cbor_that_claims_to_be_huge_or_deep_is_refused() {
    for head in [0x5b, 0x7b, 0x9b, 0xbb] {
        assert!(cbor::decode(&[head, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]).is_err());
    }
    for opener in [0x81, 0x9f, 0xc1] {
        assert!(cbor::decode(&vec![opener; 1 << 20]).is_err());
    }
}
