//! What is kept while a line is judged: the worst thing found so far, and the work that is left.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::harm::Harm;
use super::markers::unknown;
use super::paths::Site;
use super::place::Place;
use super::scope::Scope;
use super::secrets::is_secret;
use super::tokens::MAX_DEPTH;
use crate::model::{Grade, Search, Verdict};

/// Work allowed for one line, in units of about one byte copied. Braces, variables and `eval` can all multiply text.
const BUDGET: usize = 24 << 20;

pub struct Walker<'a> {
    pub place: &'a Place,
    pub scope: Scope,
    grade: Grade,
    reason: String,
    pub harm: Option<Harm>,
    /// It runs something with administrator rights, which is named only if nothing worse is.
    pub is_elevated: bool,
    pub has_met_unset: bool,
    /// Unset variables are empty, and only recursive deletes count.
    pub assumes_empty: bool,
    pub searches: Vec<Search>,
    pub paths: BTreeSet<PathBuf>,
    depth: usize,
    budget: usize,
}

impl<'a> Walker<'a> {
    pub fn new(place: &'a Place) -> Self {
        let scope = Scope::new(place);
        let reason = "This only reads; it changes nothing.".into();
        Self {
            place,
            scope,
            grade: Grade::Safe,
            reason,
            harm: None,
            is_elevated: false,
            has_met_unset: false,
            assumes_empty: false,
            searches: Vec::new(),
            paths: BTreeSet::new(),
            depth: 0,
            budget: BUDGET,
        }
    }

    pub fn finish(mut self) -> Verdict {
        if self.grade == Grade::Safe && self.paths.iter().any(|path| is_secret(path)) {
            self.raise(Grade::Caution, "This reads a file that may hold secrets.");
        }
        if self.is_elevated {
            self.raise(Grade::Dangerous, "This runs with administrator rights.");
        }
        Verdict {
            grade: self.grade,
            searches: self.searches,
            reason: self.harm.map_or(self.reason, |harm| harm.reason),
            paths: self.paths.into_iter().collect(),
        }
    }

    /// The first reason given for the worst grade is the one that stays.
    pub fn raise(&mut self, grade: Grade, reason: &str) {
        if grade > self.grade {
            (self.grade, self.reason) = (grade, reason.into());
        }
    }

    pub fn hold(&mut self, harm: Harm) {
        if self.assumes_empty && !harm.is_recursive_delete {
            return;
        }
        self.grade = Grade::Catastrophic;
        if self
            .harm
            .as_ref()
            .is_none_or(|worst| harm.weight > worst.weight)
        {
            self.harm = Some(harm);
        }
    }

    pub fn grade(&self) -> Grade {
        self.grade
    }

    /// Whether there is still budget for this much work.
    pub fn spend(&mut self, work: usize) -> bool {
        self.budget = self.budget.saturating_sub(work);
        if self.budget == 0 {
            self.raise(
                Grade::Catastrophic,
                "This is too complex to check, so it could do anything.",
            );
        }
        self.budget > 0
    }

    pub fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MAX_DEPTH {
            self.give_up_on_depth();
        }
        if self.budget == 0 {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn give_up_on_depth(&mut self) {
        self.raise(
            Grade::Catastrophic,
            "This is nested too deeply to check, so it could do anything.",
        );
        self.budget = 0;
    }

    pub fn in_subshell(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        let Some(outer) = self.copy_of_scope() else {
            return unknown();
        };
        let printed = work(self);
        self.scope = outer;
        printed
    }

    pub fn copy_of_scope(&mut self) -> Option<Scope> {
        self.spend(self.scope.cost_of_copy())
            .then(|| self.scope.clone())
    }

    pub fn site(&self) -> Site<'_> {
        Site {
            cwd: &self.scope.cwd,
            place: self.place,
            mounts: self.scope.mounts.as_deref(),
        }
    }
}
