//! The first run, the keyring and the service.

use crate::rig::{GROUP, OWNER, Rig, TOKEN, fixture, start, until};

fn give_token(rig: &Rig) -> String {
    rig.configure("allowed_chat_ids = []\n");
    rig.write(".claude/.keep", "");
    let pane = rig.pane("ac-poll setup; sleep 600");
    rig.await_screen(&pane, "Bot token");
    rig.tmux(&["send-keys", "-t", &pane, TOKEN, "Enter"]);
    pane
}

fn pairing_code(rig: &Rig, pane: &str) -> String {
    until("the link", || {
        Some(
            rig.screen(pane)
                .split_once("?start=")?
                .1
                .lines()
                .next()?
                .to_owned(),
        )
    })
}

fn set_up(rig: &Rig) -> String {
    let pane = give_token(rig);
    let code = pairing_code(rig, &pane);
    rig.phone.say_in(7, 7, None, "/start wrong");
    rig.phone.say(&format!("/start {code}"));
    rig.await_screen(&pane, "Set a passphrase");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    assert!(
        rig.read(".config/ac-tools/config.toml").contains("[42]")
            && rig.read(".claude/settings.json").contains("ac-hook")
    );
    assert!(
        !rig.tmux(&["capture-pane", "-p", "-J", "-S", "-", "-t", &pane])
            .contains(TOKEN)
    );
    pane
}

#[test]
fn with_no_keyring_setup_runs_once_from_memory() {
    let rig = Rig::new();
    let pane = set_up(&rig);
    assert!(
        rig.tmux(&["capture-pane", "-p", "-S", "-", "-t", &pane])
            .contains("telegram.token_command")
    );
    rig.phone.tap(&rig.phone.card("test card", "Test"), "Test");
    rig.phone.sees("It works");
    assert_eq!(
        rig.run(&["grep", "-rqF", TOKEN, &rig.home.to_string_lossy()])
            .code,
        1
    );
}

#[test]
fn pairing_outlasts_a_failed_poll() {
    let rig = Rig::new();
    rig.phone
        .world()
        .faults
        .push_back(("getUpdates", crate::rig::Fault::Garbage));
    set_up(&rig);
    rig.phone.sees("test card");
}

#[test]
fn setup_asks_before_deleting_a_webhook_and_pairs_a_group() {
    let rig = Rig::new();
    rig.phone.world().has_webhook = true;
    let poll = start(rig.command(&["ac-poll"]).env("AC_BOT_TOKEN", TOKEN), b"");
    until("doctor to say so", || {
        rig.run(&["ac-ctl", "doctor"])
            .out
            .contains("has a webhook")
            .then_some(())
    });
    drop(poll);

    let pane = give_token(&rig);
    rig.await_screen(&pane, "Delete it?");
    assert!(rig.phone.world().has_webhook);
    rig.tmux(&["send-keys", "-t", &pane, "y", "Enter"]);
    rig.phone.say_in(
        GROUP,
        OWNER,
        None,
        &format!("/start@fake_bot {}", pairing_code(&rig, &pane)),
    );
    rig.await_screen(&pane, "Set a passphrase");
    assert!(
        rig.screen(&pane).contains("Manage Topics") && !rig.screen(&pane).contains("Pin Messages")
    );
    let setting = |key: &str| rig.run(&["ac-ctl", "config", "get", key]).ok();
    assert_eq!(
        [
            setting("telegram.allowed_chat_ids"),
            setting("telegram.allowed_user_ids")
        ],
        ["[-1001]", "[42]"]
    );
}

#[test]
#[ignore = "needs gnome-keyring"]
fn the_keyring_carries_secrets_between_processes() {
    let rig = Rig::new();
    rig.write("run/.keep", "");
    // A bus that starts no service by itself.
    let policy = r#"<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>"#;
    rig.write(
        "bus.conf",
        format!("<busconfig><listen>unix:tmpdir=/tmp</listen>{policy}</busconfig>"),
    );
    let _bus = rig.spawn(&[
        "dbus-daemon",
        "--config-file=../bus.conf",
        "--nofork",
        &format!("--address=unix:path={}/run/bus", rig.home.display()),
    ]);
    rig.await_file("run/bus");
    let is_there = || {
        let call = [
            "--print-reply",
            "--dest=org.freedesktop.DBus",
            "/",
            "org.freedesktop.DBus.ListNames",
        ];
        rig.run(&[&["dbus-send", "--session"], &call[..]].concat())
            .out
            .contains("org.freedesktop.secrets")
    };
    let start_keyring = |flags: &[&str]| {
        until("the last keyring to go", || (!is_there()).then_some(()));
        let words = [
            &[
                "gnome-keyring-daemon",
                "--foreground",
                "--components=secrets",
            ],
            flags,
        ]
        .concat();
        let keyring = start(&mut rig.command(&words), b"pw");
        until("the keyring", || is_there().then_some(()));
        keyring
    };
    let keyring = start_keyring(&["--unlock"]);
    let pane = set_up(&rig);
    rig.await_screen(&pane, "as a service");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    rig.await_screen(&pane, "Done.");

    // After a restart it is locked until the user logs in.
    drop(keyring);
    let (locked, _poll) = (start_keyring(&[]), rig.spawn(&["ac-poll"]));
    until("doctor to say so", || {
        rig.run(&["ac-ctl", "doctor"])
            .out
            .contains("keyring is locked")
            .then_some(())
    });
    drop(locked);
    let keyring = start_keyring(&["--unlock"]);
    rig.await_online();
    assert!(
        rig.run(&["ac-ctl", "doctor"])
            .out
            .contains("token from the keyring")
    );

    rig.pipe(&["ac-poll", "passphrase", "set"], "open sesame\n")
        .ok();
    assert_eq!(rig.run(&["ac-poll", "passphrase", "status"]).ok(), "set");
    drop((keyring, _bus));
    assert!(
        rig.run(&["ac-poll", "passphrase", "status"])
            .err
            .contains("cannot be read")
    );
}

#[test]
#[ignore = "needs systemd-analyze and Python"]
fn service_files_have_absolute_paths_and_spare_tmux() {
    let rig = Rig::new();
    rig.set("AC_HOME", rig.home.join("a b%c&").display());
    rig.script("launchctl", "true");
    for manager in ["systemd", "launchd"] {
        rig.run(&["ac-ctl", "service", "install", "--manager", manager])
            .ok();
    }
    let (unit, plist) = (
        rig.read(".config/systemd/user/ac-poll.service"),
        rig.read("Library/LaunchAgents/ac-tools.ac-poll.plist"),
    );
    assert!(
        unit.contains("ExecStart=\"/")
            && unit.contains("a b%%c&/state\"")
            && unit.contains("KillMode=process")
    );
    assert!(
        plist.contains("<key>AbandonProcessGroup</key><true/>")
            && rig.read("systemctl.log").contains("--user restart")
    );
    let verified = rig.run(&[
        "systemd-analyze",
        "verify",
        "--man=no",
        "../.config/systemd/user/ac-poll.service",
    ]);
    assert_eq!((verified.code, verified.err.as_str()), (0, ""));
    let script = "import plistlib, sys; print(plistlib.loads(sys.stdin.buffer.read())['ProgramArguments'][-1])";
    assert!(
        rig.pipe(&["python3", "-c", script], &plist)
            .ok()
            .ends_with("/a b%c&/state")
    );
    assert_eq!(
        rig.run(&["ac-ctl", "doctor"]).code,
        1,
        "ac-poll is not running"
    );
}

#[test]
fn the_service_gets_proxies_and_certificates_but_no_password() {
    let rig = Rig::new();
    rig.script("launchctl", "true");
    rig.set("HTTP_PROXY", "http://127.0.0.1:9");
    rig.set("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:9");
    rig.set("SSL_CERT_FILE", "/etc/company.pem");
    let said = rig
        .run(&["ac-ctl", "service", "install", "--manager", "launchd"])
        .err;
    let plist = rig.read("Library/LaunchAgents/ac-tools.ac-poll.plist");
    assert!(plist.contains("http://127.0.0.1:9") && plist.contains("company.pem"));
    assert!(
        !plist.contains("hunter2") && said.contains("telegram.proxy"),
        "{said}"
    );
}

#[test]
fn launchd_is_asked_again_while_the_old_service_stops() {
    let rig = Rig::new();
    rig.script(
        "launchctl",
        "[ $1 = bootout ] || [ -e ~/refused ] || { touch ~/refused; exit 5; }",
    );
    rig.run(&["ac-ctl", "service", "install", "--manager", "launchd"])
        .ok();
    assert!(rig.has("refused"));
}

#[test]
#[ignore = "needs Node and openssl"]
fn the_token_crosses_tls_only_to_a_trusted_server() {
    let rig = Rig::new();
    let certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=fake \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    rig.run(&certify.split_whitespace().collect::<Vec<_>>())
        .ok();
    let _front = rig.spawn(&[
        "node",
        &fixture("tls_front.js").to_string_lossy(),
        &rig.phone.url,
    ]);
    let port: u16 = until("the port", || rig.read("project/port").parse().ok());
    rig.run(&[
        "ac-ctl",
        "config",
        "set",
        "telegram.api_url",
        &format!("https://127.0.0.1:{port}"),
    ])
    .ok();

    let poll = start(rig.command(&["ac-poll"]).env("AC_BOT_TOKEN", TOKEN), b"");
    until("doctor to say why", || {
        rig.run(&["ac-ctl", "doctor"])
            .out
            .contains("certificate")
            .then_some(())
    });
    assert!(rig.phone.calls("getMe").is_empty());
    drop(poll);

    rig.set("SSL_CERT_FILE", rig.home.join("project/cert.pem").display());
    let _poll = rig.poll();
    rig.phone.say("/help");
    rig.phone.sees("/agents");
}
