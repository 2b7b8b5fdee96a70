//! Enums with one spelling in JSON, SQL and sentences.

/// An enum whose variants are words. Declare one with `keywords!`.
pub trait Keyword: Copy + Eq + 'static {
    /// Every variant, in the order declared.
    const ALL: &'static [Self];

    /// The spelling that is written out.
    fn as_str(self) -> &'static str;

    /// Reads a word, ignoring case and underscores. The error lists the choices.
    fn parse(text: &str) -> Result<Self, String> {
        fn letters(word: &str) -> impl Iterator<Item = u8> {
            word.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
        }
        let found = Self::ALL.iter().find(|word| letters(word.as_str()).eq(letters(text)));
        found.copied().ok_or_else(|| format!("must be one of {}", Self::choices()))
    }

    /// The spellings, quoted, for an error message.
    fn choices() -> String {
        let words: Vec<_> = Self::ALL.iter().map(|word| format!("\"{}\"", word.as_str())).collect();
        words.join(", ")
    }
}

/// Declares an enum that implements [`Keyword`], `Display` and serde's traits.
macro_rules! keywords {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+ }

        impl $crate::domain::value::keyword::Keyword for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::domain::value::keyword::Keyword::as_str(*self))
            }
        }
    };
}
pub(crate) use keywords;
