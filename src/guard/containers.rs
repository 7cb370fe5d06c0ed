//! Follows a command into a container, through whose mounts it can reach this machine's files.

use std::path::PathBuf;

use super::args::{Args, listed};
use super::paths::{Mount, normalize};
use super::walker::Walker;

const VALUED: &str = "v w e u p h m l volume mount workdir env env-file user publish name hostname memory label network net \
    entrypoint platform device cap-add cap-drop security-opt pid ipc userns gpus cpus restart add-host pull tmpfs \
    volumes-from group-add shm-size ulimit dns runtime log-driver";

impl Walker<'_> {
    pub fn container(&mut self, args: &[String], input: &str) -> Option<String> {
        let verb = args
            .iter()
            .take(6)
            .position(|word| listed("run create", word))?;
        let (options, rest) = Args::leading(&args[verb + 1..], VALUED);
        let (_image, command) = rest.split_first()?;
        let volumes = options.values("v volume").filter_map(volume);
        let mounts: Vec<Mount> = volumes
            .chain(options.values("mount").filter_map(mount))
            .map(|(host, inside)| Mount {
                host: self.site().resolve(host),
                inside: normalize("/".as_ref(), inside.as_ref()),
            })
            .collect();
        let argv: Vec<String> = options
            .value("entrypoint")
            .map(str::to_owned)
            .into_iter()
            .chain(command.iter().cloned())
            .collect();
        Some(self.in_subshell(|walker| {
            walker.scope.mounts = Some(mounts);
            walker.scope.cwd = PathBuf::from(options.value("w workdir").unwrap_or("/image"));
            walker.scope.set("HOME", vec!["/root".into()]);
            walker.run(&argv, input)
        }))
    }
}

/// `HOST:INSIDE[:OPTIONS]`, unless it is read-only or a named volume.
fn volume(text: &str) -> Option<(&str, &str)> {
    let mut fields = text.split(':');
    let (host, inside) = (fields.next()?, fields.next()?);
    let is_read_only = fields.any(|options| options.split(',').any(|option| option == "ro"));
    (host.starts_with(['/', '.']) && !is_read_only).then_some((host, inside))
}

fn mount(text: &str) -> Option<(&str, &str)> {
    let field = |names: &str| {
        text.split(',')
            .find_map(|pair| pair.split_once('=').filter(|(name, _)| listed(names, name)))
            .map(|(_, value)| value)
    };
    let is_read_only = text
        .split(',')
        .any(|option| listed("ro readonly ro=true readonly=true", option));
    let host = field("source src").filter(|host| host.starts_with(['/', '.']) && !is_read_only)?;
    Some((host, field("target dst destination")?))
}
