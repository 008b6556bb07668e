//! Encodes and decodes YAML. This is the only module that names `serde_yaml`.

use anyhow::Result;
use serde::{Serialize, de::DeserializeOwned};

pub fn encode(value: &impl Serialize) -> Result<String> {
    Ok(serde_yaml::to_string(value)?)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(serde_yaml::from_slice(bytes)?)
}

/// The same document as one line of JSON.
pub fn to_json(bytes: &[u8]) -> Result<String> {
    Ok(serde_json::to_string(&decode::<serde_yaml::Value>(bytes)?)?)
}

/// Reads a stream of documents separated by `---`.
pub fn decode_all<T: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>> {
    serde_yaml::Deserializer::from_slice(bytes)
        .map(|document| Ok(T::deserialize(document)?))
        .collect()
}
