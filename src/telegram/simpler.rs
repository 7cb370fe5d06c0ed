//! What is left of a message's formatting after Telegram has refused it.

use serde_json::{Value, json};

use super::error::ApiError;

const LONGEST_TEXT: usize = 4096;

/// Takes out the link that the error names, or else all links, or else all formatting. An address
/// goes to the end as text. False if there was nothing to take out.
pub fn simplify(fields: &mut Value, error: &ApiError) -> bool {
    let Value::Array(mut entities) = fields["entities"].take() else {
        return false;
    };
    let address = |entity: &Value| entity["url"].as_str().map(str::to_owned);
    let is_named = |entity: &Value| {
        address(entity).is_some_and(|url| error.description.contains(&format!("'{url}'")))
    };
    let names_one = entities.iter().any(is_named);
    let refused: Vec<String> = entities
        .extract_if(.., |entity| {
            address(entity).is_some() && (!names_one || is_named(entity))
        })
        .filter_map(|entity| address(&entity))
        .collect();
    if refused.is_empty() {
        return !entities.is_empty();
    }
    let text = format!(
        "{}\n{}",
        fields["text"].as_str().unwrap_or_default(),
        refused.join("\n")
    );
    if text.encode_utf16().count() <= LONGEST_TEXT {
        fields["text"] = json!(text);
    }
    fields["entities"] = json!(entities);
    true
}
