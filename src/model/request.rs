use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::caller::Answerer;
use super::edit::FileChange;
use super::error::{Failure, Result};
use super::ids::{Digest, RequestId, SessionId};
use super::place::ProcessId;
use super::reading::{Choice, Meaning};

use super::state::State;
use super::text;
use super::time::Time;

/// Something that waits for the owner.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub id: RequestId,
    /// The id that users see. Identical requests that wait together share it.
    pub group: RequestId,
    pub session: Option<SessionId>,
    /// Where it would act. If that is unknown, where its session is.
    pub cwd: PathBuf,
    #[serde(default)]
    pub is_cwd_unknown: bool,
    pub created: Time,
    pub route: Route,
    /// When it took its present route.
    #[serde(default)]
    pub routed: Time,
    /// Until then something else may answer it, so the owner is not troubled.
    #[serde(default)]
    pub quiet_until: Time,
    pub prompt: Prompt,
    /// The prompt's text is only the start; the store has the whole.
    pub long: bool,
    pub danger: Option<Danger>,
    /// The settings allow it, and the keys are yet to be pressed.
    pub preapproved: bool,
}

impl Request {
    pub fn place(&self, shown: fn(&Path) -> String) -> String {
        if self.is_cwd_unknown {
            return format!("Directory unknown (its session is in {})", shown(&self.cwd));
        }
        shown(&self.cwd)
    }
}

/// How an answer gets to whoever asked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// A process listens on the request's socket.
    Waiter(ProcessId),
    /// A hook has announced a dialog that is not on screen yet.
    Expected,
    /// Keys, pressed in the dialog with this fingerprint.
    Keys(Digest),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Danger {
    pub reason: String,
    /// Allowing it takes a second step.
    pub held: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prompt {
    pub ask: Ask,
    /// The command, diff, plan or message.
    pub text: String,
    /// The tool call, as later events will name it.
    pub call: Option<Digest>,
    pub subagent: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Permission(Permission),
    Plan,
    Questions(Vec<Question>),
    /// Yes or no.
    Confirm,
    /// A dialog known only from the screen.
    Dialog {
        state: State,
        choices: Vec<Choice>,
    },
    /// A finished turn, kept open for the next prompt.
    Reply,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permission {
    pub tool: String,
    pub subject: Subject,
    pub reason: Option<String>,
    /// What "Allow for session" would cover, if there is such a grant.
    pub grant: Option<String>,
    /// It reaches outside the project, in ways that the agent does not name.
    #[serde(default)]
    pub reaches_outside: bool,
    /// What an edit does to each file on disk.
    #[serde(default)]
    pub changes: Vec<FileChange>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Command,
    Edit(Vec<PathBuf>),
    Read(PathBuf),
    /// It reads every file under this path.
    Search(PathBuf),
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    pub options: Vec<Offered>,
    pub several: bool,
    pub takes_words: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offered {
    pub label: String,
    pub detail: String,
}

impl Offered {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            detail: String::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Allow,
    AllowSession,
    /// With what to do instead.
    Deny(Option<String>),
    /// One for each question; a dialog or a finished turn takes one.
    Picks(Vec<Pick>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pick {
    pub labels: Vec<String>,
    pub words: Option<String>,
    /// All that, with its secrets hidden, for the outcome.
    #[serde(default)]
    pub shown: Option<String>,
}

impl Pick {
    pub fn label(label: &str) -> Self {
        Self {
            labels: vec![label.to_owned()],
            ..Self::default()
        }
    }

    pub fn words(words: &str) -> Self {
        Self {
            words: Some(words.to_owned()),
            ..Self::default()
        }
    }

    pub fn all(&self) -> Vec<&str> {
        self.labels
            .iter()
            .chain(&self.words)
            .map(String::as_str)
            .collect()
    }
}

/// An answer, short enough for the log and a card's last line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    AllowSession,
    Deny,
    Chose(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Taken(Decision),
    /// Handed over, with no proof yet that it came before an answer at the desk.
    Sent(Decision),
    AtDesk,
    /// By single keys that were sent to its pane.
    ByKeys,
    /// No longer held, so the agent shows its own dialog.
    Released,
    TimedOut,
    Withdrawn,
    SessionEnded,
}

/// How a request ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closing {
    pub at: Time,
    pub outcome: Outcome,
    pub by: Option<Answerer>,
}

impl Prompt {
    pub fn new(ask: Ask, text: impl Into<String>) -> Self {
        Self {
            ask,
            text: text.into(),
            call: None,
            subagent: None,
        }
    }

    pub fn permission(tool: &str, subject: Subject, text: impl Into<String>) -> Self {
        Self::new(
            Ask::Permission(Permission {
                tool: tool.to_owned(),
                subject,
                reason: None,
                grant: None,
                reaches_outside: false,
                changes: Vec::new(),
            }),
            text,
        )
    }

    pub fn explained(mut self, reason: Option<&str>, grant: Option<String>) -> Self {
        if let Ask::Permission(permission) = &mut self.ask {
            permission.reason = reason
                .filter(|reason| !reason.is_empty())
                .map(|reason| text::clip(reason, 300));
            permission.grant = grant;
        }
        self
    }

    pub fn reaching_outside(mut self, reaches_outside: bool) -> Self {
        if let Ask::Permission(permission) = &mut self.ask {
            permission.reaches_outside = reaches_outside;
        }
        self
    }

    /// For showing only: an answer names its option by the real label.
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Self {
        let mut masked = self.clone();
        let mut texts = vec![&mut masked.text];
        match &mut masked.ask {
            Ask::Questions(questions) => {
                for question in questions {
                    texts.push(&mut question.text);
                    texts.extend(
                        question
                            .options
                            .iter_mut()
                            .flat_map(|option| [&mut option.label, &mut option.detail]),
                    );
                }
            }
            Ask::Permission(permission) => {
                texts.extend(permission.reason.iter_mut().chain(&mut permission.grant))
            }
            _ => {}
        }
        for text in texts.into_iter().filter(|text| !text.is_empty()) {
            *text = mask(text);
        }
        masked
    }

    pub fn command(&self) -> Option<&str> {
        matches!(
            &self.ask,
            Ask::Permission(Permission {
                subject: Subject::Command,
                ..
            })
        )
        .then_some(&self.text)
    }

    /// The text, with the files or the questions that it is about.
    pub fn described(&self) -> String {
        let parts = match &self.ask {
            Ask::Questions(questions) => questions
                .iter()
                .map(|question| question.text.clone())
                .collect(),
            Ask::Permission(Permission {
                subject: Subject::Edit(_),
                changes,
                ..
            }) => changes
                .iter()
                .map(|change| change.heading(|path| path.display().to_string()))
                .collect(),
            Ask::Permission(Permission {
                subject: Subject::Other | Subject::Read(_) | Subject::Search(_),
                tool,
                ..
            }) => vec![tool.clone()],
            _ => Vec::new(),
        };
        let all = parts
            .iter()
            .chain([&self.text])
            .filter(|part| !part.is_empty());
        all.map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

impl Ask {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Permission(_)
            | Self::Dialog {
                state: State::Permission,
                ..
            } => "permission",
            Self::Plan => "plan",
            Self::Questions(_)
            | Self::Confirm
            | Self::Dialog {
                state: State::Question,
                ..
            } => "question",
            Self::Dialog { .. } => "menu",
            Self::Reply => "reply",
        }
    }

    /// The state of a session that waits on this.
    pub fn state(&self) -> State {
        match self {
            Self::Permission(_) | Self::Plan => State::Permission,
            Self::Questions(_) | Self::Confirm => State::Question,
            Self::Dialog { state, .. } => *state,
            Self::Reply => State::Done,
        }
    }

    /// What can be answered: one list, or one for each question.
    pub fn options(&self) -> Vec<Vec<String>> {
        let verbs: &[&str] = match self {
            Self::Questions(questions) => {
                return questions
                    .iter()
                    .map(|question| {
                        question
                            .options
                            .iter()
                            .map(|option| option.label.clone())
                            .collect()
                    })
                    .collect();
            }
            Self::Dialog { choices, .. } => {
                return vec![choices.iter().map(|choice| choice.label.clone()).collect()];
            }
            Self::Reply => return Vec::new(),
            Self::Permission(Permission { grant: Some(_), .. }) => &["allow", "session", "deny"],
            Self::Permission(_) | Self::Plan | Self::Confirm => &["allow", "deny"],
        };
        vec![verbs.iter().map(ToString::to_string).collect()]
    }

    /// Whether the answer turns it down.
    pub fn is_refused_by(&self, answer: &Answer) -> bool {
        match (self, answer) {
            (_, Answer::Deny(_)) => true,
            (Self::Dialog { choices, .. }, Answer::Picks(picks)) => {
                let denies = |label: &String| {
                    choices
                        .iter()
                        .any(|choice| choice.label == *label && choice.meaning == Meaning::Deny)
                };
                picks.iter().flat_map(|pick| &pick.labels).all(denies)
            }
            _ => false,
        }
    }

    /// What a reply in words means here. A bare yes never denies, and allows only a yes-or-no question.
    pub fn in_words(&self, words: &str) -> Result<Answer> {
        let is_decision = self.state() == State::Permission;
        match self {
            Self::Confirm if text::is_agreement(words) => Ok(Answer::Allow),
            _ if is_decision && text::is_agreement(words) => {
                let button = if *self == Self::Plan {
                    "Approve"
                } else {
                    "Allow"
                };
                Failure::Usage.err(format!("Words never allow anything, so it is still waiting. To agree, tap {button} on its card."))
            }
            _ if is_decision || *self == Self::Confirm => Ok(Answer::Deny(Some(words.to_owned()))),
            _ => Ok(Answer::Picks(vec![Pick::words(words)])),
        }
    }

    pub fn check(&self, answer: &Answer) -> Result<()> {
        let problem = match (self, answer) {
            (_, Answer::Deny(_)) | (Self::Dialog { .. }, _) => return Ok(()),
            (Self::Permission(_) | Self::Plan | Self::Confirm, Answer::Allow) => return Ok(()),
            (Self::Permission(Permission { grant: Some(_), .. }), Answer::AllowSession) => {
                return Ok(());
            }
            (Self::Permission(_) | Self::Plan | Self::Confirm, _) => {
                "this request takes allow or deny"
            }
            (Self::Reply, Answer::Picks(picks))
                if picks.iter().any(|pick| pick.words.is_some()) =>
            {
                return Ok(());
            }
            (Self::Reply, _) => "this finished turn takes text",
            (Self::Questions(questions), Answer::Picks(picks))
                if questions.len() == picks.len() =>
            {
                return questions
                    .iter()
                    .zip(picks)
                    .try_for_each(|(question, pick)| question.check(pick));
            }
            (Self::Questions(_), _) => {
                "this request takes a choice or text for each of its questions"
            }
        };
        Failure::Usage.err(problem)
    }
}

impl Question {
    pub fn check(&self, pick: &Pick) -> Result<()> {
        let offered = |label: &String| self.options.iter().any(|option| option.label == *label);
        let problem = match pick.all().len() {
            0 => "has no answer",
            2.. if !self.several => "takes one answer",
            _ if pick.words.is_some() && !self.takes_words => "takes one of its options, not text",
            _ if !pick.labels.iter().all(offered) => "has no such option",
            _ => return Ok(()),
        };
        let subject = if self.text.is_empty() {
            "the question".into()
        } else {
            format!("“{}”", text::brief(&self.text, 80))
        };
        Failure::Usage.err(format!("{subject} {problem}"))
    }
}

impl Answer {
    pub fn shown_by(&self, mask: impl Fn(&str) -> String) -> Self {
        let Self::Picks(picks) = self else {
            return self.clone();
        };
        Self::Picks(
            picks
                .iter()
                .map(|pick| Pick {
                    shown: Some(mask(&pick.all().join(", "))),
                    ..pick.clone()
                })
                .collect(),
        )
    }

    pub fn decision(&self) -> Decision {
        match self {
            Self::Allow => Decision::Allow,
            Self::AllowSession => Decision::AllowSession,
            Self::Deny(_) => Decision::Deny,
            Self::Picks(picks) => {
                let each: Vec<String> =
                    picks.iter().filter_map(|pick| pick.shown.clone()).collect();
                Decision::Chose(text::brief(&each.join("; "), 300))
            }
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Taken(Decision::Allow) => "Allowed",
            Self::Taken(Decision::AllowSession) => "Allowed for the session",
            Self::Taken(Decision::Deny) => "Denied",
            Self::Taken(Decision::Chose(choice)) => return write!(f, "Answered: {choice}"),
            Self::Sent(Decision::Allow) => "Sent: allow",
            Self::Sent(Decision::AllowSession) => "Sent: allow for the session",
            Self::Sent(Decision::Deny) => "Sent: deny",
            Self::Sent(Decision::Chose(choice)) => return write!(f, "Sent: {choice}"),
            Self::AtDesk => "Answered at the desk",
            Self::ByKeys => "Answered with keys",
            Self::Released => "Handed back to the terminal",
            Self::TimedOut => "No answer came in time",
            Self::Withdrawn => "No longer waiting",
            Self::SessionEnded => "The session ended",
        })
    }
}
