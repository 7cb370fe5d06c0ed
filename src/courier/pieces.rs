//! A client cuts a long text into pieces and an album into pictures, and marks no end.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use crate::chat;
use crate::telegram::Message;

/// A piece that has another after it is at least this many characters long.
const PIECE: usize = 2000;
const NEXT_PIECE: Duration = Duration::from_secs(2);

/// Calls `take` with each whole message, and the ids of its updates.
pub fn gather(said: &Receiver<(i64, Message)>, bot: &str, take: impl Fn(Vec<i64>, Vec<Message>)) {
    let mut next = None;
    while let Some((id, first)) = next.take().or_else(|| said.recv().ok()) {
        let mut ids = vec![id];
        let mut pieces = vec![first];
        while pieces.last().is_some_and(may_go_on)
            && let Ok((id, piece)) = said.recv_timeout(NEXT_PIECE)
        {
            if !continues(&pieces, &piece, bot) {
                next = Some((id, piece));
                break;
            }
            ids.push(id);
            pieces.push(piece);
        }
        take(ids, pieces);
    }
}

fn may_go_on(message: &Message) -> bool {
    message.media_group_id.is_some() || message.text.chars().count() >= PIECE
}

fn continues(pieces: &[Message], piece: &Message, bot: &str) -> bool {
    let (Some(first), Some(last)) = (pieces.first(), pieces.last()) else {
        return false;
    };
    let from = |message: &Message| {
        (
            message.chat.id,
            message.sender(),
            message.topic(),
            message.media_group_id.clone(),
            message.is_relayed(),
        )
    };
    let is_aimed_elsewhere = piece
        .replies_to()
        .is_some_and(|target| Some(target) != first.replies_to());
    let is_command = piece.media_group_id.is_none()
        && addressed(piece.text.clone(), bot).is_some_and(|text| chat::is_command(&text));
    from(piece) == from(last)
        && !is_aimed_elsewhere
        && !is_command
        && piece.date.abs_diff(last.date) <= 5
}

pub fn joined(pieces: &[Message], text: impl Fn(&Message) -> String) -> String {
    // A piece of full length was cut in mid-word; a shorter one at a line's end, which Telegram then trimmed.
    let with_end = |piece: &Message| {
        text(piece)
            + if piece.text.encode_utf16().count() >= 4096 {
                ""
            } else {
                "\n"
            }
    };
    pieces
        .iter()
        .filter(|piece| !piece.text.is_empty())
        .map(with_end)
        .collect::<String>()
        .trim_end_matches('\n')
        .to_owned()
}

/// `/run@bot 3` is `/run 3` if the bot is this one, and not for us if it is another.
pub fn addressed(text: String, bot: &str) -> Option<String> {
    let word = text
        .split_whitespace()
        .next()
        .filter(|word| word.starts_with('/'))
        .unwrap_or_default();
    match word
        .split_once('@')
        .filter(|(command, _)| !command[1..].contains('/'))
    {
        Some((command, name)) => name
            .eq_ignore_ascii_case(bot)
            .then(|| text.replacen(word, command, 1)),
        None => Some(text),
    }
}
