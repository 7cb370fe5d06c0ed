//! A tool's parameters: how they are described, and how arguments are checked against them.

use serde_json::{Map, Value, json};

use super::call::{Call, merged};
use crate::control::Control;
use crate::model::{Failure, Result};

const LONGEST_WAIT: f64 = 86_400.0;

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Flag,
    Seconds,
    Count,
    Texts,
}

/// Its name, kind, whether it is required, and what it means.
pub struct Parameter(pub &'static str, pub Kind, pub bool, pub &'static str);

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub reads_only: bool,
    pub parameters: &'static [Parameter],
    pub run: fn(&Call) -> Result<Value>,
}

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Seconds => json!({"type": "number", "minimum": 0, "maximum": LONGEST_WAIT}),
            Self::Count => json!({"type": "integer", "minimum": 1}),
            Self::Texts => json!({"type": "array", "items": {"type": "string"}}),
        }
    }

    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Seconds => value
                .as_f64()
                .is_some_and(|seconds| (0.0..=LONGEST_WAIT).contains(&seconds)),
            Self::Count => value.as_u64().is_some_and(|count| count > 0),
            Self::Texts => value
                .as_array()
                .is_some_and(|items| items.iter().all(Value::is_string)),
        }
    }
}

impl Tool {
    pub fn describe(&self) -> Value {
        let property = |Parameter(name, kind, _, about): &Parameter| {
            (
                (*name).to_owned(),
                merged(kind.schema(), json!({"description": about})),
            )
        };
        let properties: Map<String, Value> = self.parameters.iter().map(property).collect();
        let required: Vec<&str> = self
            .parameters
            .iter()
            .filter(|parameter| parameter.2)
            .map(|parameter| parameter.0)
            .collect();
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        json!({"name": self.name, "description": self.about, "inputSchema": schema, "annotations": {"readOnlyHint": self.reads_only}})
    }

    pub fn call(&self, control: &Control, mut arguments: Map<String, Value>) -> Result<Value> {
        arguments.retain(|_, value| !value.is_null());
        // A session's number is as likely to be given as a number.
        arguments.entry("session").and_modify(|session| {
            *session = session
                .as_u64()
                .map_or(session.clone(), |number| number.to_string().into())
        });
        let names: Vec<&str> = self
            .parameters
            .iter()
            .map(|parameter| parameter.0)
            .collect();
        if let Some(unknown) = arguments
            .keys()
            .find(|name| !names.contains(&name.as_str()))
        {
            return Failure::Usage.err(format!(
                "{} has no argument `{unknown}`; it has: {}",
                self.name,
                names.join(", ")
            ));
        }
        match self
            .parameters
            .iter()
            .find(|Parameter(name, kind, required, _)| {
                arguments
                    .get(*name)
                    .map_or(*required, |value| !kind.fits(value))
            }) {
            Some(Parameter(name, kind, ..)) => {
                Failure::Usage.err(format!("{} needs `{name}` as {}", self.name, kind.schema()))
            }
            None => (self.run)(&Call { control, arguments }),
        }
    }
}
