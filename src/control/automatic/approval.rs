//! What `answers.auto_approve` covers.

use std::path::{Path, PathBuf};

use super::searches;
use super::undoing;
use crate::config::{self, AutoApprove};
use crate::control::real_path::real_path;
use crate::guard::{self, Place};
use crate::model::{Digest, Grade, Permission, Search, Subject};

const SETTINGS_VERBS: [&str; 7] = [
    "config",
    "mcp",
    "plugin",
    "extensions",
    "features",
    "auth",
    "login",
];

pub struct Scope<'a> {
    pub level: AutoApprove,
    pub cwd: &'a Path,
    pub project: &'a Path,
    /// The agents' settings and our own.
    pub protected: &'a [PathBuf],
    /// The names under which a project holds an agent's settings.
    pub settings_names: &'a [&'a str],
    /// The agents' own commands, which can change their settings.
    pub programs: &'a [&'a str],
    pub never: &'a [String],
    /// The files as our earlier approvals have left them.
    pub made: &'a [Digest],
}

impl Scope<'_> {
    pub fn allows(&self, permission: &Permission, text: &str) -> bool {
        let mut searched = Vec::new();
        let (paths, grade) = match &permission.subject {
            Subject::Read(path) => (vec![path.clone()], Grade::Safe),
            Subject::Search(root) => {
                searched.push(Search::Tree {
                    root: self.cwd.join(config::expand_home(root)),
                    skips_hidden: false,
                });
                (vec![root.clone()], Grade::Safe)
            }
            Subject::Edit(paths) if paths.is_empty() => return false,
            Subject::Edit(paths) => (paths.clone(), Grade::Safe),
            Subject::Command => {
                let verdict = guard::judge(text, &Place::at(self.cwd));
                searched = verdict.searches;
                let quoted = guard::quoted_parts(text)
                    .filter(|part| !part.contains(' ') && guard::is_secret(Path::new(part)));
                (
                    verdict
                        .paths
                        .into_iter()
                        .flat_map(matched)
                        .chain(quoted.map(PathBuf::from))
                        .chain([self.cwd.into()])
                        .collect(),
                    verdict.grade,
                )
            }
            // Any word of another tool's input may name a file.
            Subject::Other => (
                text.split(['"', ' ', '\n'])
                    .filter(|word| word.contains(['/', '.']))
                    .map(PathBuf::from)
                    .collect(),
                Grade::Caution,
            ),
        };
        let written: Vec<PathBuf> = paths
            .iter()
            .map(|path| self.cwd.join(config::expand_home(path)))
            .collect();
        let Some(real) = written
            .iter()
            .map(|path| real_path(path))
            .collect::<Option<Vec<_>>>()
        else {
            return false;
        };

        let is_edit = matches!(permission.subject, Subject::Edit(_));
        let named = |words: &String| {
            let words = words.to_lowercase();
            let mut texts = real
                .iter()
                .chain(&written)
                .map(|path| path.to_string_lossy().into_owned())
                .chain([permission.tool.clone()]);
            texts.any(|text| text.to_lowercase().contains(&words))
                || (!is_edit
                    && crate::model::text::flow(text)
                        .to_lowercase()
                        .contains(&words))
        };
        let words = if permission.subject == Subject::Command {
            guard::words(text)
        } else {
            Vec::new()
        };
        let configures = |pair: &[String]| {
            self.programs.contains(&pair[0].as_str()) && SETTINGS_VERBS.contains(&pair[1].as_str())
        };
        let changes_settings = permission.subject == Subject::Command
            && (["ac-ctl", "ac-poll", "ac-answer"]
                .iter()
                .any(|name| text.contains(name))
                || words.windows(2).any(configures));
        if grade >= Grade::Dangerous
            || permission.reaches_outside
            || changes_settings
            || self.never.iter().any(named)
            || written
                .iter()
                .chain(&real)
                .any(|path| self.is_off_limits(path))
        {
            return false;
        }
        let is_covered = match self.level {
            AutoApprove::Off => false,
            AutoApprove::All => true,
            AutoApprove::Safe => {
                grade == Grade::Safe
                    && real.iter().all(|path| self.is_in_project(path))
                    && (!is_edit || self.can_be_undone(permission, &written, &real))
            }
        };
        is_covered && !searched.iter().any(searches::reads_secret)
    }

    /// What is in a dot-directory or a dotfile tends to be run by something, unasked.
    fn can_be_undone(
        &self,
        permission: &Permission,
        written: &[PathBuf],
        real: &[PathBuf],
    ) -> bool {
        let project = real_path(self.project).unwrap_or_default();
        let is_hidden = |path: &PathBuf| {
            let inside = path
                .strip_prefix(&project)
                .or(path.strip_prefix(self.project));
            inside.is_ok_and(|inside| {
                inside
                    .iter()
                    .any(|part| part.as_encoded_bytes().starts_with(b"."))
            })
        };
        let is_ours = |path: &PathBuf| {
            let change = permission
                .changes
                .iter()
                .find(|change| change.path == *path);
            change
                .and_then(|change| change.before.as_ref())
                .is_some_and(|before| self.made.contains(before))
        };
        !written.iter().chain(real).any(is_hidden)
            && written
                .iter()
                .zip(real)
                .all(|(written, real)| is_ours(written) || undoing::git_can_restore(real))
    }

    fn is_off_limits(&self, path: &Path) -> bool {
        let within = |folder: &PathBuf| {
            path.starts_with(folder) || real_path(folder).is_some_and(|real| path.starts_with(real))
        };
        guard::is_secret(path)
            || self.protected.iter().any(within)
            || self.settings_names.iter().any(|name| has_part(path, name))
    }

    /// Home, or anything above it, is not a project.
    fn is_in_project(&self, path: &Path) -> bool {
        let Some(project) = real_path(self.project) else {
            return false;
        };
        let is_project = real_path(&config::home()).is_some_and(|home| !home.starts_with(&project));
        // What a pattern matches, a symlink or a secret perhaps, cannot be seen here.
        is_project
            && path.starts_with(project)
            && !has_part(path, ".git")
            && !path.to_string_lossy().contains(['*', '?', '\u{fffd}'])
            && (!path.to_string_lossy().contains('[') || path.exists())
    }
}

/// Regardless of case, as on macOS.
fn has_part(path: &Path, name: &str) -> bool {
    path.components()
        .any(|part| part.as_os_str().eq_ignore_ascii_case(name))
}

/// The files that a pattern in a path's last part stands for. One that aims at a secret stays as it is.
fn matched(path: PathBuf) -> Vec<PathBuf> {
    let pattern = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = pattern.contains(['*', '?'])
        && !pattern.contains("**")
        && !pattern.contains(['\u{fffd}', '(']);
    let folder = path
        .parent()
        .filter(|_| is_plain && !guard::is_secret(&path));
    let Some((folder, entries)) = folder.and_then(|folder| Some((folder, folder.read_dir().ok()?)))
    else {
        return vec![path];
    };
    let names = entries.flatten().filter(|entry| {
        guard::glob_matches(
            &pattern.to_lowercase(),
            &entry.file_name().to_string_lossy().to_lowercase(),
        )
    });
    names
        .map(|entry| entry.path())
        .chain([folder.to_owned()])
        .collect()
}
