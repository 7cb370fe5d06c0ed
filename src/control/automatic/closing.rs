//! Recognises a message that ends in a bare "shall I continue?". A wrong yes costs far more than a wrong no.

use std::sync::LazyLock;

use regex::Regex;

use crate::guard::{self, Grade, Place};

fn pattern(source: &str) -> Option<Regex> {
    Regex::new(&format!("(?-u){source}")).ok()
}

/// The whole last sentence. "Go ahead" is missing on purpose: it agrees to a proposal, as "proceed" can.
static BARE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?:so|ok|okay|now),? )?",
        r"(?:(?:shall|should|may|can) (?:i|we) |(?:do you want|would you like|want) (?:me |us )?to |(?:ok|okay|ready) to )?",
        r"(?<verb>continue|keep going|go on|carry on|keep working|proceed)(?: now| working| from here)?\?$",
    ))
});

/// Word stems for what cannot be undone, costs money or reaches other people.
static WEIGHTY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:delet|remov|drop|destr[ou]|wip(?:e|ing)|eras|purg|truncat|overwr|reset|revert|roll ?back|discard|forc|prun|",
        r"kill|terminat|shut|tear(?:ing)? down|reboot|restart|uninstall|reinstall|reformat|partition|rewrit|rebas|squash|amend|",
        r"clobber|nuk|flush|clear|clean|empt(?:y|ie)|replac|recreat|reinitiali|revok|rotat|disabl|decommission|unlink|",
        r"irreversibl|permanent|undone|undo\b|lose\b|losing|loss|lost\b|risk|danger|caution|warning|careful|downtime|breaking|",
        r"deploy|publish|releas|push|merg|migrat|prod\b|production|live\b|sudo|rm\b|charg|pay|purchas|bill|cost|",
        r"e-?mail|send|transfer|upload|credential|secret|password|get rid|throw (?:away|out)|blow away|from scratch)",
    ))
});

/// Signs that something was proposed, or that there is more than one way on.
static OPEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r"\b(?:option|alternativ|either|otherwise|instead|prefer|choose|choice|approach|approv|confirm|decide|decision|let me know|your call|up to you|before i|unless|assum|not sure|unsure|unclear)",
    )
});
static PROPOSES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    pattern(
        r"\b(?:will|would|going to|about to|plan\w*|propos\w*|suggest\w*|recommend\w*|intend\w*|next|need to|can now|could)\b|'ll |'d ",
    )
});

pub fn only_asks_to_continue(message: &str) -> bool {
    let text = message.to_lowercase().replace('’', "'").replace(['*', '_'], "");
    let text = text.trim();
    let start = text.trim_end_matches('?').rfind(['.', '!', '?', '\n']).map_or(0, |end| end + 1);
    let (before, question) = (&text[..start], text[start..].trim());
    let Some(asked) = BARE.as_ref().and_then(|bare| bare.captures(question)) else { return false };
    let has = |pattern: &Option<Regex>| pattern.as_ref().is_none_or(|pattern| pattern.is_match(before));
    let quoted = message.split('`').skip(1).step_by(2).flat_map(str::lines);
    let place = Place::at(std::path::Path::new("/project"));
    let agrees_to_plan = &asked["verb"] == "proceed" && has(&PROPOSES);
    !(before.contains('?')
        || has(&WEIGHTY)
        || has(&OPEN)
        || agrees_to_plan
        || quoted.into_iter().any(|line| guard::judge(line, &place).grade >= Grade::Dangerous))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_of_closing_messages() {
        let rows: Vec<_> =
            include_str!("../../../fixtures/closing.tsv").lines().filter(|line| !line.starts_with('#')).collect();
        assert!(rows.len() >= 100);
        for (expected, message) in rows.iter().filter_map(|row| row.split_once('\t')) {
            assert_eq!(
                super::only_asks_to_continue(&message.replace("\\n", "\n")),
                expected == "continue",
                "{message}"
            );
        }
    }
}
