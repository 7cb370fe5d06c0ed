//! Forms from MCP servers: in the hook's payload, and on screen.

use serde_json::{Map, Value, json};

use crate::agent::menu::{self, travel};
use crate::agent::payload::{field, items};
use crate::model::{Answer, Ask, Choice, Dialog, Key, Meaning, Offered, Prompt, Question};

pub fn heading(payload: &Value) -> String {
    let asked = format!(
        "MCP server “{}” asks: {}",
        field(payload, "mcp_server_name"),
        field(payload, "message")
    );
    format!("{asked}\n{}", field(payload, "url"))
        .trim_end()
        .to_owned()
}

fn fields(payload: &Value) -> impl Iterator<Item = (&String, &Value)> {
    payload["requested_schema"]["properties"]
        .as_object()
        .into_iter()
        .flatten()
}

/// A field's labels and the values that they stand for; empty if it is not a choice.
fn values(schema: &Value) -> Vec<(String, Value)> {
    let label = |title: &Value, value: &Value| {
        (
            title
                .as_str()
                .or(value.as_str())
                .map_or_else(|| value.to_string(), Into::into),
            value.clone(),
        )
    };
    match field(schema, "type") {
        "boolean" => vec![("Yes".into(), true.into()), ("No".into(), false.into())],
        "array" => values(&schema["items"]),
        _ => {
            let listed = items(schema, "enum")
                .iter()
                .enumerate()
                .map(|(at, value)| label(&schema["enumNames"][at], value));
            let titled = items(schema, "oneOf").iter().chain(items(schema, "anyOf"));
            listed
                .chain(titled.map(|option| label(&option["title"], &option["const"])))
                .collect()
        }
    }
}

/// `None` for a form that needs more than choices.
pub fn prompt(payload: &Value) -> Option<Prompt> {
    let question = |(name, schema): (&String, &Value)| {
        let options: Vec<Offered> = values(schema)
            .into_iter()
            .map(|(label, _)| Offered::new(label))
            .collect();
        let text = schema["title"].as_str().unwrap_or(name).to_owned();
        (!options.is_empty()).then_some(Question {
            text,
            options,
            several: schema["type"] == "array",
            takes_words: false,
        })
    };
    let questions: Vec<Question> = fields(payload).map(question).collect::<Option<_>>()?;
    let ask = if questions.is_empty() {
        Ask::Confirm
    } else {
        Ask::Questions(questions)
    };
    (payload["mode"] != "url").then(|| Prompt::new(ask, heading(payload)))
}

pub fn reply(payload: &Value, answer: &Answer) -> Value {
    let mut output = json!({"hookEventName": "Elicitation", "action": "accept", "content": {}});
    match answer {
        Answer::Deny(_) => output = json!({"hookEventName": "Elicitation", "action": "decline"}),
        Answer::Picks(picks) => {
            let content = fields(payload).zip(picks).map(|((name, schema), pick)| {
                let mut chosen = values(schema)
                    .into_iter()
                    .filter(|(label, _)| pick.labels.contains(label))
                    .map(|(_, value)| value);
                (
                    name.clone(),
                    if schema["type"] == "array" {
                        chosen.collect()
                    } else {
                        chosen.next().unwrap_or_default()
                    },
                )
            });
            output["content"] = content.collect::<Map<_, _>>().into();
        }
        Answer::Allow | Answer::AllowSession => {}
    }
    json!({"hookSpecificOutput": output})
}

/// The choices are those of the field under the cursor, and the two buttons.
pub fn read(lines: &[&str]) -> Dialog {
    let is_buttons = |line: &&str| line.contains("Accept") && line.ends_with("Decline");
    let buttons = lines.iter().rposition(is_buttons).unwrap_or(lines.len());
    let heading = lines
        .iter()
        .position(|line| line.is_empty())
        .unwrap_or(buttons)
        .min(buttons);
    let (body, hint) = (&lines[heading..buttons], menu::last_paragraph(lines));
    let field = body
        .iter()
        .find_map(|line| line.trim_start().strip_prefix("❯ ")?.split_once(':'));
    let (name, value) = field.map_or(("", ""), |(name, value)| {
        (
            name.trim_end_matches('*'),
            value.trim_start_matches([' ', '▸']),
        )
    });
    let radio = |label: &str, keys: &[Key]| Choice {
        ticked: Some(label == value),
        ..Choice::new(label, Meaning::Other, keys)
    };

    let listed: Vec<(bool, &str)> = body
        .iter()
        .filter_map(|line| line.split_once(['◯', '◉', '●']))
        .map(|(before, label)| (before.contains('❯'), label.trim()))
        .collect();
    let mut choices = Vec::new();
    if let Some(cursor) = listed.iter().position(|(pointed, _)| *pointed) {
        let keys = |to: usize| travel(cursor, to, [Key::Up, Key::Down], Key::Char(' '));
        choices.extend(
            listed
                .iter()
                .enumerate()
                .map(|(to, (_, label))| radio(label, &keys(to))),
        );
    } else if hint.contains("to expand") {
        choices.push(Choice::new(
            &format!("Choose {name}…"),
            Meaning::Expand,
            &[Key::Right],
        ));
        choices.extend((value != "not set").then(|| radio(value, &[])));
    } else if hint.contains("to toggle") {
        choices.extend(["Yes", "No"].map(|label| radio(label, &[Key::Char(' ')])));
    } else if field.is_some() {
        choices.push(Choice::new(&format!("Type {name}"), Meaning::FreeText, &[]));
    }

    if field.is_some() && listed.is_empty() {
        choices.push(Choice::new("Next", Meaning::Submit, &[Key::Enter]));
    }
    let row = lines.get(buttons).copied().unwrap_or_default();
    for (label, meaning, sideways) in [
        ("Accept", Meaning::Submit, Key::Left),
        ("Decline", Meaning::Deny, Key::Right),
    ] {
        let keys = match row.split_once("❯ ") {
            Some((_, pointed)) if pointed.starts_with(label) => vec![Key::Enter],
            Some(_) => vec![sideways, Key::Enter],
            None if meaning == Meaning::Submit => continue,
            None => vec![Key::Down, Key::Enter],
        };
        choices.push(Choice::new(label, meaning, &keys));
    }
    Dialog {
        text: menu::unindented(&lines[..heading]),
        choices,
        ..Dialog::default()
    }
}
