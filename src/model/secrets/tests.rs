use super::{DOT, Known, Masking, mask, mask_with};

/// The cases of `fixtures/secrets.jsonl`, with random characters in place of `{alnum16}` and its like.
fn cases(seed: u64) -> Vec<(String, String, String)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let field = |name: &str| case[name].as_str().unwrap().to_owned();
        (
            field("label"),
            field("name"),
            filled(&field("text"), &mut random),
        )
    };
    include_str!("../../../fixtures/secrets.jsonl")
        .lines()
        .map(case)
        .collect()
}

fn filled(template: &str, random: &mut fastrand::Rng) -> String {
    let (lower, upper, digits) = (
        "abcdefghijklmnopqrstuvwxyz",
        "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
        "0123456789",
    );
    let slot = regex::Regex::new(r"\{(alnum|alpha|lower|upper|digit|hex|b64_|url_|base32_)(\d+)\}")
        .unwrap();
    let fill = |slot: &regex::Captures| {
        let alphabet = match &slot[1] {
            "alnum" => [lower, upper, digits].concat(),
            "alpha" => [lower, upper].concat(),
            "lower" => lower.into(),
            "upper" => upper.into(),
            "digit" => digits.into(),
            "hex" => [digits, "abcdef"].concat(),
            "b64_" => [lower, upper, digits, "+/"].concat(),
            "url_" => [lower, upper, digits, "-_"].concat(),
            _ => [upper, "234567"].concat(),
        };
        let pick = |_| char::from(alphabet.as_bytes()[random.usize(..alphabet.len())]);
        (0..slot[2].parse::<usize>().unwrap())
            .map(pick)
            .collect::<String>()
    };
    slot.replace_all(template, fill).into_owned()
}

/// A secret's issuer may show, and nothing more of it.
fn is_right(label: &str, marked: &str) -> bool {
    let masking = if label.starts_with("card") {
        Masking::Approval
    } else {
        Masking::Text
    };
    let masked = mask_with(&marked.replace(['«', '»'], ""), masking, &Known::default());
    let mut parts = marked.split(['«', '»']).skip(1).step_by(2);
    if label.ends_with("plain") {
        return parts.all(|part| masked.contains(part));
    }
    parts.all(|part| {
        let secret: Vec<char> = part
            .chars()
            .skip(if part.len() > 36 { 16 } else { 0 })
            .collect();
        secret
            .windows(secret.len().min(8))
            .all(|piece| !masked.contains(&String::from_iter(piece)))
    })
}

#[test]
fn each_case_is_right_for_nearly_any_random_filling() {
    let mut misses = std::collections::BTreeMap::<String, Vec<String>>::new();
    for (label, name, text) in (0..40).flat_map(cases) {
        if !is_right(&label, &text) {
            misses.entry(name).or_default().push(text);
        }
    }
    misses.retain(|_, texts| texts.len() > 2);
    let shown: Vec<_> = misses
        .iter()
        .map(|(name, texts)| format!("{name} ×{}: {:?}", texts.len(), texts[0]))
        .collect();
    assert!(shown.is_empty(), "{}", shown.join("\n"));
}

#[test]
fn hides_the_secret_and_nothing_around_it() {
    for (before, secret, after) in [
        ("export KEY=", "sk-ant-api03-Xq7Lm2Zp9Rt4Vw8KbN3c", "; ls"),
        (
            "curl -H 'Authorization: Bearer ",
            "abc.def-0Zq3Xk67Lp",
            "' x",
        ),
        ("export DB_PASSWORD='", "Xy7!kLm9#qRs2", "'; ls"),
        ("curl -u admin:", "S3cretPassw0rd", " x"),
        ("redis://:", "s3cr3t!x", "@host"),
        ("TOKEN=", "abcdef123", "$(touch x)"),
        ("TOKEN=", "abcdef123", ";reboot"),
        ("psql postgres://app:", "hunter2", "@db/app"),
        ("{\"api_key\": \"", "0123456789", "\"}"),
        (
            "AWS_SECRET_ACCESS_KEY=",
            "wJalr/K7MDENG+bPxRfi",
            " aws s3 ls",
        ),
    ] {
        let dots = DOT.to_string().repeat(secret.len());
        assert_eq!(
            mask(&format!("{before}{secret}{after}")),
            format!("{before}{dots}{after}")
        );
    }
}

fn wrapped(text: &str, width: usize, left: &str, right: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let rows = characters
        .chunks(width)
        .map(|row| format!("{left}{:width$}{right}\n", String::from_iter(row)));
    rows.collect()
}

#[test]
fn a_key_is_hidden_wherever_a_screen_wraps_it() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in 30..100 {
        for (left, right) in [("", ""), ("     ", ""), ("│ ", " │")] {
            let key = filled("{alnum48}", &mut random);
            let masked = mask(&wrapped(
                &format!("Use this in the settings: sk-{key} and go"),
                width,
                left,
                right,
            ));
            assert!(masked.matches(DOT).count() >= key.len() - 5, "{masked}");
        }
    }
}

fn known() -> Known {
    let mut known = Known::default();
    known.add_file("\u{feff}# Staging\r\nexport WIDGET='blue otter lamp'\r\nDB_NAME=billing_dev\r\nDB_PASSWORD=shop_orders\r\nPEM=\"first-line\nsecond-line\"\n");
    known.add_variable("DEPLOY_TOKEN", "5f2b9c0d41e87a36b0c9d8e7f6a5b4c3");
    known.add_variable("EDITOR", "emacsclient");
    known
}

#[test]
fn a_known_value_is_hidden_with_no_name_even_if_it_is_wrapped_or_cut() {
    for (text, masked) in [
        ("it is blue otter lamp", "it is •••• ••••• ••••"),
        (
            "│ 5f2b9c │\n│ 0d41e87a36b0c9d8e7f6a5b4c3 │",
            "│ •••••• │\n│ •••••••••••••••••••••••••• │",
        ),
        ("got 5f2b9c0d41e87a36b0…", "got ••••••••••••••••••…"),
        (
            "blue otter\n lamp second-line",
            "•••• •••••\n •••• •••••••••••",
        ),
        ("emacsclient billing_dev", "emacsclient billing_dev"),
    ] {
        assert_eq!(mask_with(text, Masking::Text, &known()), masked);
    }
}

#[test]
fn a_known_value_that_reads_as_a_name_is_left_on_a_card() {
    assert_eq!(
        mask_with("dropdb shop_orders", Masking::Approval, &known()),
        "dropdb shop_orders"
    );
}

#[test]
fn any_text_keeps_its_length() {
    let fragments: Vec<&str> =
        "password TOKEN key = : \" ' ` \\ $ ( :// @ / - é 😀 │ \n \r -----END -p mysql | echo \
        PRIVATE KEY Xq7Lm2Zp9Rt4Vw8KbN3c 5f2b9c0d41e87a36 “ [ ] value \\n sk- @tcp( $6$ . hooks."
            .split(' ')
            .chain([" "; 6])
            .collect();
    let (mut random, known) = (fastrand::Rng::with_seed(2), known());
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..30))
            .map(|_| fragments[random.usize(..fragments.len())])
            .collect();
        let masked = mask_with(&text, Masking::Text, &known);
        assert_eq!(masked.chars().count(), text.chars().count(), "{text}");
        assert_eq!(
            masked.encode_utf16().count(),
            text.encode_utf16().count(),
            "{text}"
        );
    }
}
