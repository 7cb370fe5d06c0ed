//! `/settings`: the switches worth having on a phone.

use super::action::Action;
use super::post::{Button, Post};
use super::surface::Chat;
use crate::config::{AutoApprove, Config};
use crate::model::{Consent, Failure, Result};

const AUTO_APPROVE: &str = "answers.auto_approve";
pub(super) const OFFER: &str = "telegram.offer_passphrase";

fn switch(label: &str, on: bool, action: Action) -> Button {
    Button::new(format!("{} {label}", if on { "☑" } else { "☐" }), action)
}

fn set(key: &str, value: impl ToString) -> Action {
    Action::Set {
        key: key.into(),
        value: value.to_string(),
    }
}

impl Chat<'_> {
    pub(super) fn show_settings(&self, config: &Config, in_place: bool) -> Result<()> {
        let away = self.machine.standing().away;
        let flags = [
            (
                "Auto-continue",
                "answers.auto_continue",
                config.answers.auto_continue,
            ),
            (
                "Resume after a limit",
                "answers.auto_resume_after_limit",
                config.answers.auto_resume_after_limit,
            ),
            (
                "Watch menus",
                "terminal.watch_menus",
                config.terminal.watch_menus,
            ),
            (
                "Stay awake",
                "answers.stay_awake",
                config.answers.stay_awake,
            ),
            ("Anchors", "anchors.enabled", config.anchors.enabled),
            (
                "Offer a passphrase",
                OFFER,
                config.telegram.offer_passphrase,
            ),
        ];
        let level = |(name, level): (&str, AutoApprove)| {
            switch(
                &format!("Approve: {name}"),
                config.answers.auto_approve == level,
                set(AUTO_APPROVE, format!("\"{name}\"")),
            )
        };
        let lines = |count: usize| {
            switch(
                &format!("{count} lines"),
                config.terminal.run_result_lines == count,
                set("terminal.run_result_lines", count),
            )
        };
        let unscheduled = if config.anchors.schedule.is_empty() {
            " Anchors need times in anchors.schedule."
        } else {
            ""
        };
        let post = Post::new(format!(
            "Settings. Automatic answers act only while you are away.{unscheduled}"
        ))
        .row([switch("Away", away, Action::Away(!away))])
        .rows(
            flags.map(|(label, key, on)| switch(label, on, set(key, !on))),
            2,
        )
        .row(
            [
                ("off", AutoApprove::Off),
                ("safe", AutoApprove::Safe),
                ("all", AutoApprove::All),
            ]
            .map(level),
        )
        .row([50, 200, 1000].map(lines));
        if in_place {
            self.surface.replace(post)
        } else {
            self.surface.post(post)
        }
        Ok(())
    }

    pub(super) fn change_setting(&self, key: &str, value: &str, consent: Consent) -> Result<()> {
        if key == AUTO_APPROVE && value != "\"off\"" && !consent.held && self.has_passphrase()? {
            return Failure::Held.err("Automatic approval lets agents act with nobody looking.");
        }
        let config = self.machine.set_setting(key, value)?;
        self.show_settings(&config, !consent.held)
    }
}
