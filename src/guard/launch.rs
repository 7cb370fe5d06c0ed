//! Sees through the programs that run another command: wrappers, shells, `ssh` and `xargs`.

use super::args::{Args, listed};
use super::code;
use super::markers::{FILE_HOLDING, unknown};
use super::walker::Walker;

const SHELLS: &str = "pwsh sh bash zsh dash ksh mksh ash fish csh tcsh source .";
const PROJECT_RUNNERS: &str =
    "uv poetry pipenv pdm pixi conda mamba micromamba bundle npm pnpm yarn mise asdf";

/// For a program that runs its remaining arguments: its options that take a value, and how many operands it keeps.
fn wrapper(program: &str) -> Option<(&'static str, usize)> {
    Some(match program {
        "sudo" | "doas" | "pkexec" | "run0" => (
            "u g h p C D R r t T U user group host prompt close-from chdir chroot role type other-user",
            0,
        ),
        "env" => ("u C P S unset chdir split-string", 0),
        "nice" | "ionice" => ("n c adjustment class classdata", 0),
        "timeout" | "gtimeout" => ("s k signal kill-after", 1),
        "time" => ("f o format output", 0),
        "exec" => ("a", 0),
        "stdbuf" => ("i o e input output error", 0),
        "caffeinate" => ("t w", 0),
        "strace" | "ltrace" => ("o e p s u", 0),
        "systemd-run" | "systemd-inhibit" => {
            ("u p E M unit property setenv uid gid what who why mode", 0)
        }
        "nsenter" => ("t target", 0),
        "flock" => ("w E timeout", 1),
        "chroot" | "taskset" | "chrt" | "repeat" | "gosu" => ("userspec groups", 1),
        "command" | "builtin" | "nohup" | "setsid" | "busybox" | "toybox" | "noglob"
        | "nocorrect" | "unbuffer" | "chronic" | "fakeroot" | "unshare" | "eatmydata" | "arch"
        | "npx" | "bunx" | "xcrun" | "proxychains" | "torsocks" | "dbus-run-session" => ("", 0),
        _ => return None,
    })
}

impl Walker<'_> {
    /// Judges whatever `program` would start, and returns what that prints.
    pub fn launch(&mut self, program: &str, args: &[String], input: &str) -> Option<String> {
        if let Some((valued, kept)) = wrapper(program) {
            return self.wrapped(program, args, input, valued, kept);
        }
        Some(match program {
            "eval" => self.script(&args.join(" ")),
            "trap" => self.child_script(Args::leading(args, "").1.first()?),
            "watch" => self.child_script(&Args::leading(args, "n interval").1.join(" ")),
            "su" | "runuser" | "script" | "sg" => {
                let options = Args::parse(args, "c s u g command shell user group");
                match options.value("c command") {
                    Some(script) => self.child_script(script),
                    None if options.has("u user") => {
                        self.run(Args::leading(args, "u g user group").1, input)
                    }
                    None => self.child_script(input),
                }
            }
            _ if listed(PROJECT_RUNNERS, program)
                && args
                    .first()
                    .is_some_and(|verb| listed("run exec dlx", verb)) =>
            {
                self.wrapped(
                    program,
                    &args[1..],
                    input,
                    "n p name with python project",
                    0,
                )?
            }
            "tmux" => self.tmux(args)?,
            "at" | "batch" => self.child_script(input),
            "ssh" => self.ssh(args, input)?,
            "xargs" | "parallel" => self.xargs(args, input),
            "find" | "gfind" => self.find(args),
            "fd" | "fdfind" => self.fd(args)?,
            _ if listed(SHELLS, program) => self.shell(args, input),
            "docker" | "podman" | "nerdctl" | "docker-compose" => self.container(args, input)?,
            _ if code::is_interpreter(program) => self.interpreter(program, args, input)?,
            _ => return None,
        })
    }

    fn child_script(&mut self, script: &str) -> String {
        self.in_subshell(|walker| walker.script(script))
    }

    fn wrapped(
        &mut self,
        program: &str,
        args: &[String],
        input: &str,
        valued: &str,
        kept: usize,
    ) -> Option<String> {
        let (options, rest) = Args::leading(args, valued);
        let rest = rest.get(kept..)?;
        let (assignments, argv) = rest.split_at(
            rest.iter()
                .take_while(|word| word.find('=') > Some(0))
                .count(),
        );
        match (program, argv) {
            ("command", _) if options.has("v V") => return None,
            // These stay in the same shell, so a `cd` lasts.
            ("command" | "builtin" | "time", _) => return Some(self.run(argv, input)),
            ("flock", [flag, script]) if flag == "-c" => return Some(self.child_script(script)),
            _ => {}
        }
        Some(self.in_subshell(|walker| {
            for (name, value) in assignments.iter().filter_map(|word| word.split_once('=')) {
                walker.scope.set(name, vec![value.into()]);
            }
            if let Some(directory) = options.value(if program == "env" {
                "C chdir"
            } else {
                "D chdir"
            }) {
                walker.change_directory(directory);
            }
            match options.value("S split-string") {
                Some(start) => walker.script(&format!("{start} {}", argv.join(" "))),
                None if program == "sudo" && options.has("s i shell login") && argv.len() < 2 => {
                    walker.script(argv.first().map_or(input, String::as_str))
                }
                None => walker.run(argv, input),
            }
        }))
    }

    fn shell(&mut self, args: &[String], input: &str) -> String {
        let (options, operands) = Args::leading(args, "o O rcfile init-file");
        let (script, arguments) = match operands {
            [script, rest @ ..] if options.has("c command") => {
                (script.as_str(), rest.get(1..).unwrap_or_default())
            }
            [file, rest @ ..] if file.starts_with(FILE_HOLDING) => {
                (file.trim_start_matches(FILE_HOLDING), rest)
            }
            [file, ..] if !options.has("s") && file != "/dev/stdin" => return unknown(),
            _ => (options.value("command").unwrap_or(input), operands),
        };
        self.in_subshell(|walker| {
            walker.scope.set_arguments(arguments);
            walker.script(script)
        })
    }

    fn ssh(&mut self, args: &[String], input: &str) -> Option<String> {
        const VALUED: &str = "B b c D E e F I i J L l m O o p Q R S W w";
        let (_host, rest) = Args::leading(args, VALUED).1.split_first()?;
        let command = Args::leading(rest, VALUED).1.join(" ");
        Some(self.in_subshell(|walker| {
            walker.scope.cwd = walker.place.home.clone();
            let reads_script =
                command.is_empty() || command.split(' ').any(|word| listed(SHELLS, word));
            walker.script(&command) + &walker.script(if reads_script { input } else { "" })
        }))
    }

    fn tmux(&mut self, args: &[String]) -> Option<String> {
        let (verb, rest) = Args::leading(args, "f L S").1.split_first()?;
        let words = Args::leading(rest, "c e F n s t x y").1;
        let text: Vec<&str> = words
            .iter()
            .map(|key| if listed("Enter C-m", key) { "\n" } else { key })
            .collect();
        let starts_command = ["new", "split", "respawn", "run", "send"]
            .iter()
            .any(|start| verb.starts_with(start));
        starts_command.then(|| self.child_script(&text.join(" ")))
    }

    fn xargs(&mut self, args: &[String], input: &str) -> String {
        let (options, argv) = Args::leading(
            args,
            "a d E I J j L n P s arg-file delimiter max-args max-procs jobs",
        );
        let mut items: Vec<String> = input
            .split(['\0', ' ', '\n'])
            .filter(|i| !i.is_empty())
            .map(Into::into)
            .collect();
        // GNU parallel lists its items after the command.
        let mut lists = argv.split(|word| word == ":::");
        let argv = lists.next().unwrap_or_default();
        items.extend(lists.flatten().cloned());
        self.run_on_items(argv, options.value("I J replace").unwrap_or("{}"), &items)
    }

    /// Runs `argv` with each item in place of `placeholder` or, if that is absent, with all of them at the end.
    pub fn run_on_items(&mut self, argv: &[String], placeholder: &str, items: &[String]) -> String {
        let size: usize = argv.iter().map(|word| word.len() + 1).sum();
        let uses: usize = argv
            .iter()
            .map(|word| word.matches(placeholder).count())
            .sum();
        if uses == 0 || items.is_empty() {
            return self.in_subshell(|walker| walker.run(&[argv, items].concat(), ""));
        }
        for item in items {
            if self.spend(size + uses.saturating_mul(item.len())) {
                let argv: Vec<String> = argv
                    .iter()
                    .map(|word| word.replace(placeholder, item))
                    .collect();
                self.in_subshell(|walker| walker.run(&argv, ""));
            }
        }
        unknown()
    }
}
