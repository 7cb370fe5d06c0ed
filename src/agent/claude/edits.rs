//! What Claude Code's file tools would do.

use serde_json::Value;

use crate::agent::payload::{field, items};
use crate::model::{Edit, Replacement, Rewrite, text};

pub fn edit(payload: &Value) -> Option<Edit> {
    if payload["hook_event_name"] != "PermissionRequest" {
        return None;
    }
    let input = &payload["tool_input"];
    let rewrite = match field(payload, "tool_name") {
        "Write" => Rewrite::Whole(input["content"].as_str()?.into()),
        "Edit" => Rewrite::Replace(vec![replacement(input)?]),
        "MultiEdit" => Rewrite::Replace(
            items(input, "edits")
                .iter()
                .map(replacement)
                .collect::<Option<_>>()?,
        ),
        "NotebookEdit" => {
            return Some(Edit::new(
                input["notebook_path"].as_str()?,
                cell_change(input),
            ));
        }
        _ => return None,
    };
    Some(Edit::new(input["file_path"].as_str()?, rewrite))
}

fn replacement(edit: &Value) -> Option<Replacement> {
    Some(Replacement {
        old: field(edit, "old_string").replace("\r\n", "\n"),
        new: edit["new_string"].as_str()?.into(),
        everywhere: edit["replace_all"] == true,
    })
}

/// A notebook's JSON would hide the change among outputs, so only the cell's source is compared.
fn cell_change(input: &Value) -> Rewrite {
    let (id, mode) = (field(input, "cell_id"), field(input, "edit_mode"));
    let path = std::path::Path::new(field(input, "notebook_path"));
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let notebook: Value = serde_json::from_slice(&bytes.unwrap_or_default()).unwrap_or_default();
    let cells = items(&notebook, "cells");
    let by_place = || cells.get(id.strip_prefix("cell-")?.parse::<usize>().ok()?);
    let cell = cells
        .iter()
        .find(|cell| cell["id"] == id)
        .or_else(by_place)
        .filter(|_| mode != "insert");
    let old: String = cell.map_or(String::new(), |cell| {
        field(cell, "source").to_owned()
            + &items(cell, "source")
                .iter()
                .filter_map(Value::as_str)
                .collect::<String>()
    });
    let new = if mode == "delete" {
        ""
    } else {
        field(input, "new_source")
    };
    Rewrite::Diff {
        text: format!("@@ cell {id} {mode}\n{}", text::replacement(&old, new)),
        is_whole: false,
    }
}
