//! Recognises a message that ends in a bare "shall I continue?". A wrong yes costs far more than a wrong no.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::guard::{self, Place};
use crate::model::Grade;

fn pattern(source: &str) -> Regex {
    crate::model::text::pattern(source)
}

/// The whole last sentence. "Go ahead" is missing on purpose: it agrees to a proposal.
static BARE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:(?:so|ok|okay|now),? )?",
        r"(?:(?:shall|should|may|can) (?:i|we) |(?:do you want|would you like|want) (?:me |us )?to |(?:ok|okay|ready) to )?",
        r"(?:continue|keep going|go on|carry on|keep working|proceed)(?: now| working| from here)?\?$",
    ))
});

/// Word stems for what cannot be undone, costs money or reaches other people.
static WEIGHTY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:delet|remov|drop|destr[ou]|wip(?:e|ing)|eras|purg|truncat|overwr|reset|revert|roll ?back|discard|forc|prun|",
        r"kill|terminat|shut|tear(?:ing)? down|reboot|restart|uninstall|reinstall|reformat|partition|rewrit|rebas|squash|amend|",
        r"clobber|nuk|flush|clear|clean|empt(?:y|ie)|replac|recreat|reinitiali|revok|rotat|disabl|decommission|unlink|",
        r"irreversibl|permanent|undone|undo\b|lose\b|losing|loss|lost\b|risk|danger|caution|warning|careful|downtime|breaking|",
        r"deploy|publish|releas|push|merg|migrat|prod\b|production|live\b|sudo|rm\b|charg|pay|purchas|bill|cost|",
        r"disk|zero|null|format|checkout|database|",
        r"e-?mail|send|transfer|upload|credential|secret|password|get rid|throw (?:away|out)|blow away|from scratch)",
    ))
});

/// Signs that there is more than one way on.
static OPEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:option|alternativ|either|otherwise|instead|prefer|choose|choice|approach|approv|confirm|decide|decision|let me know|your call|up to you|before i|unless|assum|not sure|unsure|unclear)",
    )
});
static PROPOSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:will|would|going to|about to|plans?|planning|propos\w*|suggest\w*|recommend\w*|intend\w*|next|",
        r"needs? to|ha(?:ve|s) to|want to|ready to|left to|time to|can|could|should|must|might|let's|let me|then|",
        r"i am|i'm|we're|means|involves?|requires?|\w+ing (?:it |them )?now)\b|'ll |'d |^now \w+ing",
    ))
});

/// No list of dangers is whole, so what leads up to the question must also be of a known, harmless kind.
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:done|completed?|finished|green|so far|in place|half(?:way)?|\d+ of (?:the )?\d+|pass(?:es|ing|ed)?|compiles?|",
        r"builds|handles|works|runs|covers|added|converted|documented|exported|fixed|implemented|refactored|renamed|reviewed|",
        r"summari[sz]ed|translated|updated|created|tested|typed|ported|proofread|processed|written|wrote|read|",
        r"(?:more|files|modules|tests|steps) (?:remain|to go)|stopped at (?:line|page))\b",
    ))
});
/// Signs that the agent stopped because something is amiss, or is set up and about to happen.
static UNEASY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:not|never|cannot|but|however|although|yours?|you|fail\w*|broke\w*|corrupt\w*|accident\w*|mistake\w*|",
        r"unexpected\w*|notic\w*|seems?|wrong|missing|conflict\w*|dry[ -]run|to be|ready|prepared|staged|queued|drafted|",
        r"script|customers?|subscribers?|users'|server|cluster|terraform|backups?)\b|n't\b|remaining:|\$\d",
    ))
});
static HARMLESS_STEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:next,? |now )?i(?:'ll| will) (?:now )?(?:write|add|document|read|review|translate|finish|look at) ",
        r"(?:the )?(?:remaining|rest of the|other|next|more) [\w -]{1,30}$",
    ))
});

/// What leads up to the last sentence, and that sentence.
fn parted(message: &str) -> (String, String) {
    let text = message
        .to_lowercase()
        .replace('’', "'")
        .replace(['*', '_'], "");
    let text = text.trim();
    let start = text
        .trim_end_matches('?')
        .rfind(['.', '!', '?', '\n'])
        .map_or(0, |end| end + 1);
    (text[..start].to_owned(), text[start..].trim().to_owned())
}

/// For an owner who has said "Keep going": it names no choice, and nothing that cannot be undone.
pub fn asks_nothing_new(message: &str) -> bool {
    let (before, question) = parted(message);
    let mut quoted = message.split('`').skip(1).step_by(2).flat_map(str::lines);
    let place = Place::at(std::path::Path::new("/project"));
    BARE.is_match(&question)
        && !(before.contains('?') || WEIGHTY.is_match(&before) || OPEN.is_match(&before))
        && quoted.all(|line| guard::judge(line, &place).grade < Grade::Dangerous)
}

pub fn only_asks_to_continue(message: &str) -> bool {
    let (before, question) = parted(message);
    let is = |pattern: &Regex, text: &str| pattern.is_match(text);
    let parted = before.replace(". ", "\n");
    let sentences = parted
        .lines()
        .map(|part| part.trim_matches([' ', '.', '!']));
    // "Proceed" agrees to whatever was proposed.
    let is_harmless_step = |sentence: &str| {
        is(&HARMLESS_STEP, sentence) && !sentence.contains(" and ") && !question.contains("proceed")
    };
    let mut rest = sentences.filter(|sentence| !sentence.is_empty() && !is_harmless_step(sentence));
    asks_nothing_new(message)
        && !is(&UNEASY, &before)
        && rest
            .clone()
            .rev()
            .take(2)
            .all(|sentence| is(&REPORT, sentence))
        && !rest.any(|sentence| is(&PROPOSES, sentence))
}

#[cfg(test)]
mod tests {

    #[test]
    fn the_table_of_closing_messages() {
        let rows: Vec<_> = include_str!("../../../fixtures/closing.tsv")
            .lines()
            .filter(|line| !line.starts_with('#'))
            .collect();
        assert!(rows.len() >= 100);
        let mut wrong = Vec::new();
        for (expected, message) in rows.iter().filter_map(|row| row.split_once('\t')) {
            if super::only_asks_to_continue(&message.replace("\\n", "\n"))
                != (expected == "continue")
            {
                wrong.push(message);
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
