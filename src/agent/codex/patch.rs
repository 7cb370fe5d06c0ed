//! Codex's own format for patches.

use crate::model::{Edit, Hunk, Rewrite};

pub fn edits(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        let is_context = line.starts_with(' ')
            && edits
                .last()
                .is_some_and(|edit| matches!(edit.rewrite, Rewrite::Hunks(_)));
        let header = line.trim().strip_prefix("*** ").filter(|_| !is_context);
        match header.and_then(|header| header.split_once(": ")) {
            Some(("Add File", path)) => {
                edits.push(Edit::new(path.trim(), Rewrite::Whole(String::new())))
            }
            Some(("Delete File", path)) => edits.push(Edit::new(path.trim(), Rewrite::Delete)),
            Some(("Update File", path)) => {
                edits.push(Edit::new(path.trim(), Rewrite::Hunks(Vec::new())))
            }
            Some(("Move to", path)) => {
                if let Some(edit) = edits.last_mut() {
                    edit.moved_to = Some(path.trim().into());
                }
            }
            _ => match edits.last_mut().map(|edit| &mut edit.rewrite) {
                Some(Rewrite::Whole(text)) => text.extend(
                    line.strip_prefix('+')
                        .into_iter()
                        .flat_map(|line| [line, "\n"]),
                ),
                Some(Rewrite::Hunks(hunks)) => add_line(hunks, line),
                _ => {}
            },
        }
    }
    edits
}

fn add_line(hunks: &mut Vec<Hunk>, line: &str) {
    let marker = line.strip_prefix("@@").map(str::trim);
    if marker.is_some() || hunks.is_empty() {
        let after = marker.filter(|after| !after.is_empty()).map(str::to_owned);
        hunks.push(Hunk {
            after,
            ..Hunk::default()
        });
    }
    let Some(hunk) = hunks.last_mut() else { return };
    match line.split_at_checked(1).unwrap_or((" ", line)) {
        ("+", added) => hunk.new.push(added.into()),
        ("-", removed) => hunk.old.push(removed.into()),
        (" ", kept) => {
            hunk.old.push(kept.into());
            hunk.new.push(kept.into());
        }
        _ => hunk.is_at_end |= line.trim() == "*** End of File",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn hunks_apply_where_codex_would_put_them() {
        let patch = "*** Begin Patch\n*** Update File: a\n@@ two\n-x\n+y\n@@\n+end\n*** End Patch";
        let after = super::edits(patch)[0]
            .rewrite
            .apply("one\nx\ntwo\nx\nthree\n");
        assert_eq!(after.as_deref(), Some("one\nx\ntwo\ny\nthree\nend\n"));
    }
}
