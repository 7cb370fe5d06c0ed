//! Calls to the Bot API. No error that they return holds the token.

use std::fmt;
use std::io::Write;
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::multipart::{Form, Part};
use ureq::{Agent, Body, Proxy};

use super::error::{ApiError, Result, Trouble};
use super::method::Method;
use super::types::{File, Update};
use super::upload;
use crate::config;
use crate::model::{self, ChatId, Context, Failure};

pub const LARGEST_DOWNLOAD: u64 = 20 << 20;
pub const LONG_POLL: Duration = Duration::from_secs(25);
/// Telegram's server can sit out a flood wait of 8 s before it answers, and a retry would repeat the message.
const CALL: Duration = Duration::from_secs(15);
/// It answers `getFile` only once it has fetched the whole file.
const TO_FETCH: Duration = Duration::from_secs(120);
const TRANSFER: Duration = Duration::from_secs(900);

/// It has no `Debug` or `Display`, so it cannot end up in a message by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    pub fn new(text: &str) -> model::Result<Self> {
        let text = text.trim();
        if !text.contains(':')
            || !text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte))
        {
            return Failure::Failed.err(
                "that is not a bot token: one looks like 123456:ABC-def, with nothing around it",
            );
        }
        Ok(Self(text.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// The part before the colon, which is public.
    pub fn bot_id(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }
}

pub struct Bot {
    token: Token,
    base: String,
    settings: ureq::config::Config,
    agent: Mutex<Agent>,
}

impl Bot {
    pub fn new(token: Token, settings: &config::Telegram) -> model::Result<Self> {
        let base = settings.api_url.trim_end_matches('/').to_owned();
        let host = base
            .parse::<Uri>()
            .ok()
            .filter(|uri| uri.scheme().is_some())
            .and_then(|uri| uri.host().map(str::to_owned));
        let host = host.ok_or_else(|| {
            Failure::Failed
                .because("telegram.api_url is not a URL such as https://api.telegram.org")
        })?;
        let is_loopback = host == "localhost"
            || host
                .trim_matches(['[', ']'])
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let proxy = match settings.proxy.as_str() {
            _ if is_loopback => None,
            "" => Proxy::try_from_env(),
            url => Some(Proxy::new(url).context("telegram.proxy is not a proxy URL")?),
        };
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .build();
        let builder = Agent::config_builder()
            .proxy(proxy)
            .tls_config(tls)
            .http_status_as_error(false)
            .max_redirects(0);
        let settings = builder.timeout_connect(Some(CALL)).build();
        Ok(Self {
            token,
            base,
            agent: Mutex::new(settings.new_agent()),
            settings,
        })
    }

    pub fn id(&self) -> &str {
        self.token.bot_id()
    }

    fn agent(&self) -> Agent {
        self.agent
            .lock()
            .map_or_else(|_| self.settings.new_agent(), |agent| agent.clone())
    }

    /// Breaks off every call under way, whose connection may have died in the machine's sleep.
    pub fn reconnect(&self) {
        if let Ok(mut agent) = self.agent.lock() {
            std::mem::replace(&mut *agent, self.settings.new_agent()).shutdown();
        }
    }

    fn post(
        &self,
        method: Method,
        patience: Duration,
    ) -> ureq::RequestBuilder<ureq::typestate::WithBody> {
        self.agent()
            .post(self.url(method))
            .config()
            .timeout_global(Some(patience))
            .build()
    }

    /// Fields that are null are left out.
    pub fn call<T: DeserializeOwned>(&self, method: Method, mut fields: Value) -> Result<T> {
        fields
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|_, value| !value.is_null()));
        let waits = match method {
            Method::GetFile => TO_FETCH,
            _ => Duration::from_secs(fields["timeout"].as_u64().unwrap_or(0)),
        };
        self.answer(self.post(method, CALL + waits).send_json(fields))
    }

    pub fn upload<T: DeserializeOwned>(
        &self,
        method: Method,
        fields: &Value,
        part: &str,
        name: &str,
        bytes: &[u8],
    ) -> Result<T> {
        let given = fields
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null());
        let texts: Vec<(&String, String)> = given
            .map(|(key, value)| {
                (
                    key,
                    value.as_str().map_or_else(|| value.to_string(), Into::into),
                )
            })
            .collect();
        let name = name.replace(|c: char| c.is_control() || matches!(c, '"' | '\\'), "_");
        let form = texts
            .iter()
            .fold(Form::new(), |form, (key, text)| form.text(key, text));
        let form = form.part(part, Part::bytes(bytes).file_name(&name));
        self.answer(upload::send(
            &self.settings.new_agent(),
            &self.url(method),
            form,
        ))
    }

    fn url(&self, method: Method) -> String {
        format!("{}/bot{}/{method}", self.base, self.token.0)
    }

    /// An update that cannot be understood still has its id, so that it is acknowledged.
    pub fn updates(&self, offset: Option<i64>, wait: Duration) -> Result<Vec<Update>> {
        // The list of kinds is sticky, so it is always sent.
        let fields = json!({"offset": offset, "timeout": wait.as_secs(), "allowed_updates": ["message", "edited_message", "callback_query"]});
        Ok(self
            .call::<Vec<Value>>(Method::GetUpdates, fields)?
            .into_iter()
            .filter_map(Update::read)
            .collect())
    }

    pub fn download(&self, file: &File, into: &mut impl Write) -> Result<()> {
        let found: Value = self.call(Method::GetFile, json!({"file_id": file.file_id}))?;
        let url = format!(
            "{}/file/bot{}/{}",
            self.base,
            self.token.0,
            found["file_path"].as_str().unwrap_or_default()
        );
        let response = self
            .agent()
            .get(url)
            .config()
            .timeout_global(Some(TRANSFER))
            .build()
            .call();
        let response = response.map_err(|error| self.unreachable(error))?;
        if !response.status().is_success() {
            return Err(self.unreachable(response.status()));
        }
        let mut body = response
            .into_body()
            .into_with_config()
            .limit(LARGEST_DOWNLOAD + 1)
            .reader();
        std::io::copy(&mut body, into)
            .map(drop)
            .map_err(|error| self.unreachable(error))
    }

    fn redact(&self, text: &str) -> String {
        model::text::brief(&text.replace(&self.token.0, "<token>"), 300)
    }

    fn unreachable(&self, cause: impl fmt::Display) -> ApiError {
        ApiError::passing(self.redact(&format!("cannot reach Telegram: {cause}")))
    }

    fn answer<T: DeserializeOwned>(
        &self,
        response: std::result::Result<Response<Body>, ureq::Error>,
    ) -> Result<T> {
        let mut response = response.map_err(|error| self.unreachable(error))?;
        let status = response.status();
        let body = response
            .body_mut()
            .read_to_string()
            .ok()
            .and_then(|text| model::json::parse(&text).ok());
        let body = body.filter(|body| body["ok"].is_boolean());
        let mut body = body.ok_or_else(|| {
            self.unreachable(format_args!("the answer ({status}) is not the Bot API's"))
        })?;
        if body["ok"] == true {
            return serde_json::from_value(body["result"].take())
                .map_err(|error| self.unreachable(error));
        }
        let code = body["error_code"]
            .as_u64()
            .unwrap_or(status.as_u16().into());
        let description = self.redact(body["description"].as_str().unwrap_or("Telegram refused"));
        let parameters = &body["parameters"];
        let moved_to = parameters["migrate_to_chat_id"].as_i64().map(ChatId);
        Err(ApiError {
            kind: moved_to.map_or_else(|| Trouble::of(code, &description), Trouble::Moved),
            description,
            retry_after: parameters["retry_after"]
                .as_u64()
                .map(|seconds| Duration::from_secs(seconds.min(86_400))),
        })
    }
}
