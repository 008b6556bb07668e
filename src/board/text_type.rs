//! A macro for types that wrap checked text, such as names and object ids.

/// Gives a `String` newtype with a `FromStr` its text form and checked deserialisation.
#[macro_export]
macro_rules! text_type {
    ($name:ident) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
        impl TryFrom<String> for $name {
            type Error = anyhow::Error;
            fn try_from(text: String) -> anyhow::Result<Self> {
                text.parse()
            }
        }
    };
}
