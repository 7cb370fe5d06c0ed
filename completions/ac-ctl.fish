# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_ac_ctl_global_optspecs
    string join \n json h/help V/version
end

function __fish_ac_ctl_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_ac_ctl_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_ac_ctl_using_subcommand
    set -l cmd (__fish_ac_ctl_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -s V -l version -d 'Print version'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "status" -d 'Show the mode, whether ac-poll runs, and what waits'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "away" -d 'Say that you are away or back, or print which'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "config" -d 'Print all the settings in force, or get or set one'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "hooks" -d 'Manage the hooks in the agents\' own settings'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "service" -d 'Manage ac-poll as a systemd user unit or a launchd agent'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "manual" -d 'Install the man pages and shell completions, or remove them'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "doctor" -d 'Check what the running ac-poll has, and name the fix for each failure'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "log" -d 'Show who answered what, when and from where'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "uninstall" -d 'Remove the hooks, the service, the manual and the secrets'
complete -c ac-ctl -n "__fish_ac_ctl_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand status" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand status" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand away" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand away" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -f -a "get" -d 'Print one value'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -f -a "set" -d 'Set one value, keeping the file\'s comments'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -f -a "path" -d 'Print where the settings are'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and not __fish_seen_subcommand_from get set path help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from get" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from get" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from set" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from set" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from path" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from path" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "get" -d 'Print one value'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "set" -d 'Set one value, keeping the file\'s comments'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "path" -d 'Print where the settings are'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand config; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand hooks" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand hooks" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand service" -l manager -d '[default: this system\'s own]' -r -f -a "systemd\t''
launchd\t''"
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand service" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand service" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand manual" -l into -d '[default: ~/.local/share]' -r -F
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand manual" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand manual" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand doctor" -l terminal -d 'Try the terminal instead, in a scratch tab'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand doctor" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand log" -s n -l lines -d 'The last N entries' -r
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand log" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand log" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand uninstall" -l purge -d 'Delete the settings and the state directory too'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand uninstall" -l json -d 'Print JSON Lines'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand uninstall" -s h -l help -d 'Print help'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "status" -d 'Show the mode, whether ac-poll runs, and what waits'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "away" -d 'Say that you are away or back, or print which'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "config" -d 'Print all the settings in force, or get or set one'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "hooks" -d 'Manage the hooks in the agents\' own settings'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "service" -d 'Manage ac-poll as a systemd user unit or a launchd agent'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "manual" -d 'Install the man pages and shell completions, or remove them'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "doctor" -d 'Check what the running ac-poll has, and name the fix for each failure'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "log" -d 'Show who answered what, when and from where'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "uninstall" -d 'Remove the hooks, the service, the manual and the secrets'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and not __fish_seen_subcommand_from status away config hooks service manual doctor log uninstall help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and __fish_seen_subcommand_from config" -f -a "get" -d 'Print one value'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and __fish_seen_subcommand_from config" -f -a "set" -d 'Set one value, keeping the file\'s comments'
complete -c ac-ctl -n "__fish_ac_ctl_using_subcommand help; and __fish_seen_subcommand_from config" -f -a "path" -d 'Print where the settings are'
