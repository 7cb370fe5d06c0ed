//! The usual ways to empty a database.

use super::args::{Args, listed};

const SQL_CLIENTS: &str =
    "psql mysql mariadb sqlite3 duckdb sqlcmd clickhouse-client mongo mongosh cqlsh";
/// Their arguments are text or files, whatever those are called.
const NO_RUNNERS: &str = "echo printf man grep rg git gh cat less head tail vi vim nvim nano code ls cp mv rm touch chmod \
    find fd cd mkdir wc diff sed bat which";
const STORES: &str = "db database schema migrate migration migrations ecto prisma flyway liquibase dbmate goose manage \
    drizzle mysqladmin fixtures";
const EMPTYING: &str =
    "reset drop dropall fresh refresh wipe destroy clean nuke flush purge truncate recreate";
/// Words that do it only together.
const PHRASES: [&str; 12] = [
    "flywayClean",
    "dropAll",
    "drizzle-kit push --force",
    "push --accept-data-loss",
    "alembic downgrade base",
    "migrate zero",
    "migrate:rollback --all",
    "db:migrate:undo:all",
    "db:schema:load",
    "doctrine:fixtures:load",
    "pg_restore --clean",
    "mongorestore --drop",
];

pub fn empties(program: &str, words: &[String], input: &str) -> bool {
    match program {
        "dropdb" => true,
        "redis-cli" | "valkey-cli" => words
            .iter()
            .any(|word| listed("flushall flushdb", &word.to_lowercase())),
        // Typed at a database's own prompt.
        "drop" | "delete" | "truncate" => destroys_data(&format!("{program} {}", words.join(" "))),
        _ if listed(NO_RUNNERS, program) => false,
        _ => {
            let has_client =
                listed(SQL_CLIENTS, program) || Args::parse(words, "").has_operand(SQL_CLIENTS);
            (has_client && destroys_data(&format!("{};{input}", words.join(" "))))
                || resets(program, words)
        }
    }
}

/// Frameworks spell it `db:reset`, `migrate:fresh`, `ecto.drop`, `db reset` and `reset-db`.
fn resets(program: &str, words: &[String]) -> bool {
    let all: Vec<&str> = [program]
        .into_iter()
        .chain(words.iter().map(String::as_str))
        .filter(|word| !word.contains(' '))
        .collect();
    let names = all
        .iter()
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .filter(|name| !name.contains("test_"));
    let parts: Vec<String> = names
        .flat_map(|name| name.split([':', '.', '_', '-']))
        .map(str::to_lowercase)
        .collect();
    let has_any = |list: &str| parts.iter().any(|part| listed(list, part));
    (has_any(STORES) && has_any(EMPTYING))
        || PHRASES
            .iter()
            .any(|phrase| phrase.split(' ').all(|word| all.contains(&word)))
}

fn destroys_data(sql: &str) -> bool {
    sql.to_lowercase().split(';').any(|statement| {
        let words: Vec<&str> = statement.split_whitespace().collect();
        let unconditional = !words.contains(&"where");
        statement.contains(".drop")
            || words.windows(2).any(|pair| match pair {
                ["drop", object] => listed("table database schema keyspace column", object),
                ["delete", "from"] => unconditional,
                ["truncate", table] => !table.starts_with('-'),
                _ => false,
            })
    })
}
