//! Adds and removes our handlers in a JSON file that belongs to someone else, leaving every other byte alone.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::model::text::copying_hint;
use crate::model::{Failure, Result};

const BOM: &str = "\u{feff}";

/// Comments are the one liberty that an agent takes with JSON.
const JSON: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document {
    has_bom: bool,
    root: CstRootNode,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self> {
        let root = CstRootNode::parse(text.strip_prefix(BOM).unwrap_or(text), &JSON);
        let root = root.map_err(|error| {
            let line = error.line_display();
            Failure::Failed.because(format!(
                "line {line}: {}{}",
                error.kind(),
                copying_hint(text, line)
            ))
        })?;
        Ok(Self {
            has_bom: text.starts_with(BOM),
            root,
        })
    }

    pub fn text(&self) -> String {
        format!("{}{}", if self.has_bom { BOM } else { "" }, self.root)
    }

    fn hooks(&self) -> Option<CstObject> {
        self.root.object_value()?.object_value("hooks")
    }

    /// Each of our handlers, with its event.
    pub fn ours(&self) -> Vec<(String, CstNode)> {
        let events = self
            .hooks()
            .into_iter()
            .flat_map(|hooks| hooks.properties());
        let of_event = |name: String, groups: CstArray| {
            let handlers = groups
                .elements()
                .into_iter()
                .filter_map(|group| group.as_object()?.array_value("hooks"))
                .flat_map(|list| list.elements());
            handlers
                .filter(is_ours)
                .map(move |handler| (name.clone(), handler))
                .collect::<Vec<_>>()
        };
        events
            .filter_map(|event| Some(of_event(event.decoded_name()?, event.array_value()?)))
            .flatten()
            .collect()
    }

    /// Leaves exactly these handlers of ours. One that is there keeps its place, by which Codex remembers its trust.
    pub fn keep_only(&self, wanted: &[(String, Value)], original: Option<&Self>) -> Result<()> {
        let mut missing = wanted.to_vec();
        for (event, handler) in self.ours() {
            match (
                missing
                    .iter()
                    .position(|(name, _)| *name == event)
                    .map(|at| missing.remove(at).1),
                handler.as_object(),
            ) {
                (Some(value), _) if handler.to_serde_value().as_ref() == Some(&value) => {}
                (Some(value), Some(object)) => _ = object.replace_with(input(&value)),
                _ => self.remove(&event, handler, original),
            }
        }
        for (event, handler) in missing {
            let shape = |what: &str| {
                Failure::Failed.because(format!("{what} is not of the kind that hooks go in"))
            };
            let root = self
                .root
                .object_value_or_create()
                .ok_or_else(|| shape("its top level"))?;
            let hooks = root
                .object_value_or_create("hooks")
                .ok_or_else(|| shape("`hooks`"))?;
            let groups = hooks
                .array_value_or_create(&event)
                .ok_or_else(|| shape(&format!("`hooks.{event}`")))?;
            groups.append(input(&serde_json::json!({"hooks": [handler]})));
        }
        Ok(())
    }

    /// With whatever held only it, unless that was there before we came.
    fn remove(&self, event: &str, handler: CstNode, original: Option<&Self>) {
        let list = handler.parent().and_then(|list| list.as_array());
        let group = list
            .filter(|list| list.elements().len() == 1)
            .and_then(|list| list.parent()?.parent()?.as_object());
        group.map_or_else(|| handler.remove(), CstObject::remove);

        let (Some(hooks), before) = (self.hooks(), original.and_then(Self::hooks)) else {
            return;
        };
        let is_spent = hooks
            .array_value(event)
            .is_some_and(|groups| groups.elements().is_empty());
        hooks
            .get(event)
            .filter(|_| {
                is_spent
                    && before
                        .as_ref()
                        .is_none_or(|before| before.get(event).is_none())
            })
            .into_iter()
            .for_each(|entry| entry.remove());
        let entry = self.root.object_value().and_then(|root| root.get("hooks"));
        entry
            .filter(|_| hooks.properties().is_empty() && before.is_none())
            .into_iter()
            .for_each(|entry| entry.remove());
    }
}

fn is_ours(handler: &CstNode) -> bool {
    let command = handler
        .to_serde_value()
        .and_then(|handler| handler["command"].as_str().map(str::to_owned))
        .unwrap_or_default();
    let is_hook = |program: &str| program.rsplit('/').next() == Some("ac-hook");
    let words = shlex::split(&command).unwrap_or_default();
    let has_args = handler
        .as_object()
        .is_some_and(|handler| handler.get("args").is_some());
    if has_args {
        is_hook(&command)
    } else {
        words.first().is_some_and(|program| is_hook(program))
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, value)| (name.clone(), input(value)))
                .collect(),
        ),
    }
}
