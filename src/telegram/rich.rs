//! Reads a rich message, which has blocks in place of a text, as a text with entities.

use serde_json::Value;

use super::typed::Entity;

#[derive(Default)]
pub struct Flat {
    pub text: String,
    pub entities: Vec<Entity>,
    /// It has pictures or files, which a text cannot carry.
    pub has_media: bool,
    units: usize,
}

impl Flat {
    pub fn of(message: &Value) -> Self {
        let mut flat = Self::default();
        flat.each(&message["blocks"], "\n\n");
        flat
    }

    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.units += text.encode_utf16().count();
    }

    fn each(&mut self, list: &Value, between: &str) {
        for (index, node) in list.as_array().into_iter().flatten().enumerate() {
            if index > 0 {
                self.push(between);
            }
            self.node(node);
        }
    }

    fn node(&mut self, node: &Value) {
        match node {
            Value::String(text) => return self.push(text),
            Value::Array(_) => return self.each(node, ""),
            Value::Object(_) => {}
            _ => return,
        }
        let word = |name: &str| node[name].as_str().map(str::to_owned);
        let kind = word("type").unwrap_or_default();
        match kind.as_str() {
            "heading" => self.push(&format!(
                "{} ",
                "#".repeat(node["size"].as_u64().unwrap_or(1).min(6) as usize)
            )),
            "blockquote" | "expandable_blockquote" | "pullquote" => self.push("> "),
            "divider" => self.push("---"),
            "photo" | "video" | "animation" | "audio" | "voice_note" | "document" | "map" => {
                self.has_media = true
            }
            _ => {}
        }
        if let Some(label) = word("label") {
            let tick = if node["is_checked"] == true {
                "[x] "
            } else if node["has_checkbox"] == true {
                "[ ] "
            } else {
                ""
            };
            self.push(&format!("{label} {tick}"));
        }
        let offset = self.units;
        for name in ["text", "expression", "alternative_text"] {
            self.node(&node[name]);
        }
        self.entities.push(Entity {
            kind,
            offset,
            length: self.units - offset,
            url: word("url"),
            language: word("language"),
        });
        if !node["summary"].is_null() {
            self.node(&node["summary"]);
            self.push("\n");
        }
        self.each(&node["blocks"], "\n");
        self.each(&node["items"], "\n");
        for (index, row) in node["cells"].as_array().into_iter().flatten().enumerate() {
            self.push(if index > 0 { "\n| " } else { "| " });
            self.each(row, " | ");
            self.push(" |");
        }
        for name in ["caption", "credit"]
            .into_iter()
            .filter(|name| !node[name].is_null())
        {
            self.push("\n");
            self.node(&node[name]);
        }
    }
}
