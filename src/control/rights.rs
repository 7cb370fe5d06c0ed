//! The table of rights.

use crate::model::{Caller, Client, Failure, Right, Session, SessionId, Why};

pub fn check(
    caller: &Caller,
    right: Right,
    session: Option<&Session>,
    clients_may_approve: bool,
) -> Result<(), Why> {
    let objection = match (caller, right) {
        (Caller::Chat(_) | Caller::Automatic, Right::TypePassword) => return Err(Why::Password),
        (Caller::Desk | Caller::Chat(_), _) => None,
        (Caller::Automatic, Right::Close | Right::Configure | Right::AnswerQuestion) => {
            Some("that is never done automatically")
        }
        (Caller::Automatic, _) => None,
        (Caller::Client { client, own }, _) => {
            against_client(client, own.as_ref(), right, session, clients_may_approve)
        }
    };
    objection.map_or(Ok(()), |objection| {
        Err(Why::Error(Failure::Forbidden.because(objection)))
    })
}

fn against_client(
    client: &Client,
    own: Option<&SessionId>,
    right: Right,
    session: Option<&Session>,
    may_approve: bool,
) -> Option<&'static str> {
    let opened = session.is_some_and(|session| session.opened_by.as_ref() == Some(&client.id));
    match right {
        Right::Configure => Some("an agent or a client changes no setting; ask the user to"),
        _ if session.is_some_and(|session| session.disconnected) => Some(
            "the user has disconnected clients from this session; only they can allow them again",
        ),
        Right::Read => None,
        _ if own.is_some() && own == session.map(|session| &session.id) => {
            Some("an agent may not drive its own session")
        }
        Right::Approve if !(opened && may_approve) => {
            Some("only the owner answers a permission, plan or menu; it is waiting for them")
        }
        Right::AnswerQuestion if !opened => {
            Some("a client answers questions only in sessions that it opened")
        }
        Right::Close if !opened => Some("a client closes only sessions that it opened"),
        _ => None,
    }
}
