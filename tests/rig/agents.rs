//! The real agents, each with no account, against a scripted model on loopback.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::{Rig, Running, fixture, until};

impl Rig {
    /// Points `agent` at a scripted model, and installs its hooks.
    pub fn model(&self, agent: &str) -> Running {
        let port = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let (url, project) = (
            format!("http://127.0.0.1:{port}"),
            self.home.join("project").display().to_string(),
        );
        self.write("requests/.keep", "");
        let (script, log) = if agent == "claude" {
            ("claude/mock_model.py", "requests.jsonl")
        } else {
            ("other_mock_model.py", "requests")
        };
        let mut python = self.command(&[
            "python3",
            &fixture(script).to_string_lossy(),
            &port.to_string(),
            &self.home.join(log).to_string_lossy(),
        ]);
        let model = Running(Some(python.spawn().unwrap()));
        match agent {
            "claude" => {
                self.write(
                    ".claude.json",
                    json!({"hasCompletedOnboarding": true, "projects": {project: {"hasTrustDialogAccepted": true}}})
                        .to_string(),
                );
                self.set("ANTHROPIC_BASE_URL", url);
                [
                    ("CLAUDE_CODE_OAUTH_TOKEN", "dummy"),
                    ("DISABLE_AUTOUPDATER", "1"),
                    ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ]
                .iter()
                .for_each(|(name, value)| self.set(name, value));
            }
            "codex" => {
                let settings = "model = 'mock'\nmodel_provider = 'mock'\napproval_policy = 'on-request'\nsandbox_mode = 'read-only'\ncheck_for_update_on_startup = false";
                let provider = format!(
                    "[model_providers.mock]\nname = 'Mock'\nbase_url = '{url}/v1'\nwire_api = 'responses'\nrequest_max_retries = 0"
                );
                self.write(
                    ".codex/config.toml",
                    format!(
                        "{settings}\n{provider}\n[projects.'{project}']\ntrust_level = 'trusted'\n"
                    ),
                );
            }
            "gemini" => {
                let general =
                    json!({"enableAutoUpdate": false, "enableAutoUpdateNotification": false});
                self.write(".gemini/settings.json", json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": general, "privacy": {"usageStatisticsEnabled": false}}).to_string());
                self.write(
                    ".gemini/trustedFolders.json",
                    json!({project: "TRUST_FOLDER"}).to_string(),
                );
                self.set("GEMINI_API_KEY", "dummy");
                self.set("GOOGLE_GEMINI_BASE_URL", url);
            }
            "copilot" => {
                self.write(
                    ".copilot/config.json",
                    json!({"trustedFolders": [project], "banner": "never"}).to_string(),
                );
                self.set("COPILOT_OFFLINE", "true");
                self.set("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
                self.set("COPILOT_MODEL", "mock");
            }
            "pi" => {
                let provider = json!({"baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "mock"}]});
                self.write(
                    ".pi/agent/models.json",
                    json!({"providers": {"mock": provider}}).to_string(),
                );
                self.write(
                    ".pi/agent/settings.json",
                    json!({"defaultProvider": "mock", "defaultModel": "mock"}).to_string(),
                );
                self.set("PI_OFFLINE", "1");
            }
            _ => {
                let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1"), "apiKey": "dummy"}, "models": {"one": {}}});
                self.write(".config/opencode/opencode.json", json!({"model": "mock/one", "autoupdate": false, "permission": {"bash": "ask"}, "provider": {"mock": provider}}).to_string());
                self.set("npm_config_offline", "true");
                self.set("OPENCODE_DISABLE_MODELS_FETCH", "1");
            }
        }
        self.run(&["ac-ctl", "hooks", "install", agent]).ok();
        until("the model", || TcpStream::connect(("127.0.0.1", port)).ok());
        model
    }

    /// A `claude` that only draws the input box. `on_key` and `on_enter` are shell code, and see the text as `$line`.
    pub fn stand_in(&self, on_key: &str, on_enter: &str) {
        let draw =
            r#"box() { printf '\e[H\e[2J────\n❯ %s\n────\n' "$line"; }; stty -icanon -echo; box"#;
        let keys = format!("if [ -n \"$c\" ]; then line+=$c; box; {on_key}; else {on_enter}; fi");
        self.script(
            "claude",
            &format!("{draw}\nwhile IFS= read -rn1 c; do {keys}; done"),
        );
    }

    pub const HELPER: &str = "[agents.helper]\napprove = ['y', 'enter']\ndeny = ['n', 'enter']\n";

    /// A declared agent that works until Enter is pressed in its pane, and writes its prompts down.
    pub fn busy_helper(&self) -> (String, String) {
        let cases =
            "spin) read -sp 'Thinking... '; clear;; ask) read -p 'Apply? (y/n) ' a; touch $a;;";
        self.script("helper", &format!("trap '' INT; while read -p '> ' line; do echo $line >> ~/prompts; case $line in {cases} esac; done"));
        self.configure(Self::HELPER);
        let (pane, number) = self.launch("helper");
        self.run(&["ac-send", &number, "spin"]).ok();
        self.await_screen(&pane, "Thinking");
        self.await_state(&pane, "working");
        (pane, number)
    }

    /// Starts a line in a shell, as a user would. Returns the pane, and the agent's number.
    pub fn launch(&self, line: &str) -> (String, String) {
        let pane = self.shell("bash");
        self.tmux(&["send-keys", "-t", &pane, line, "Enter"]);
        let number = super::within(120, line, || {
            self.sessions().into_iter().find(|session| {
                session["pane"] == *pane
                    && !session["agent"].is_null()
                    && session["state"] != "unknown"
            })
        })["number"]
            .to_string();
        (pane, number)
    }
}
