use std::fmt;

use serde::Serialize;

/// Every method of the Bot API that we call.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Method {
    AnswerCallbackQuery,
    CreateForumTopic,
    DeleteMessage,
    DeleteWebhook,
    EditMessageMedia,
    EditMessageReplyMarkup,
    EditMessageText,
    GetChat,
    GetChatMember,
    GetFile,
    GetMe,
    GetUpdates,
    PinChatMessage,
    SendDocument,
    SendMessage,
    SendPhoto,
    SetMyCommands,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
