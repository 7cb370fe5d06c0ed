//! A tool is a struct of arguments. Its schema, its description and its checks come from that.

use std::borrow::Cow;
use std::time::Duration;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::control::Machine;
use crate::model::{Failure, Result, Session, text};

const LONGEST_WAIT: f64 = 86_400.0;

pub trait Call: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const READS_ONLY: bool = false;

    fn run(self, machine: &dyn Machine) -> Result<Value>;
}

pub struct Tool {
    pub name: &'static str,
    pub reads_only: bool,
    schema: fn() -> Schema,
    run: fn(&dyn Machine, Value) -> Result<Value>,
}

impl Tool {
    pub const fn of<C: Call>() -> Self {
        Self {
            name: C::NAME,
            reads_only: C::READS_ONLY,
            schema: || {
                let mut settings = SchemaSettings::draft2020_12();
                settings.inline_subschemas = true;
                settings.into_generator().into_root_schema_for::<C>()
            },
            run: |machine, arguments| match serde_path_to_error::deserialize::<_, C>(arguments) {
                Ok(call) => call.run(machine),
                Err(error) => Failure::Usage.err(format!("{}: {error}", C::NAME)),
            },
        }
    }

    pub fn describe(&self) -> Value {
        let derived = (self.schema)().to_value();
        let properties = derived["properties"].as_object().into_iter().flatten();
        let properties: Map<String, Value> = properties
            .map(|(name, schema)| (name.clone(), plain(schema)))
            .collect();
        let required = derived.get("required").cloned().unwrap_or(json!([]));
        json!({
            "name": self.name,
            "description": text::flow(derived["description"].as_str().unwrap_or_default()),
            "inputSchema": {"type": "object", "properties": properties, "required": required, "additionalProperties": false},
            "annotations": {"readOnlyHint": self.reads_only},
        })
    }

    pub fn call(&self, machine: &dyn Machine, mut arguments: Map<String, Value>) -> Result<Value> {
        arguments.retain(|_, value| !value.is_null());
        (self.run)(machine, arguments.into())
    }
}

/// Some models' APIs refuse a list of types, or a format that they do not know.
fn plain(property: &Value) -> Value {
    let mut property = property.as_object().cloned().unwrap_or_default();
    property.retain(|key, _| key != "format" && key != "default");
    if let Some(Value::Array(types)) = property.get("type") {
        property.insert("type".into(), types.first().cloned().unwrap_or_default());
    }
    property.into()
}

/// A session's number is as likely to be given as a number.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a session's number")]
pub enum Target {
    Words(String),
    Number(u64),
}

impl Target {
    pub fn find(&self, machine: &dyn Machine) -> Result<Session> {
        match self {
            Self::Words(target) => machine.find(target),
            Self::Number(number) => machine.find(&number.to_string()),
        }
    }
}

impl JsonSchema for Target {
    fn schema_name() -> Cow<'static, str> {
        "Target".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "A session's id, number or unique name, a tmux pane id, a tty, `active` or `last`"})
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl Default for Seconds {
    fn default() -> Self {
        Self(Duration::from_secs(120))
    }
}

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> std::result::Result<Self, String> {
        if !(0.0..=LONGEST_WAIT).contains(&seconds) {
            return Err(format!("expected between 0 and {LONGEST_WAIT} seconds"));
        }
        Ok(Self(Duration::from_secs_f64(seconds)))
    }
}

impl JsonSchema for Seconds {
    fn schema_name() -> Cow<'static, str> {
        "Seconds".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "number", "minimum": 0, "maximum": LONGEST_WAIT,
            "description": "How long to wait; 120 by default. Running out is reported as timedOut, not as an error",
        })
    }
}
