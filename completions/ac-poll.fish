# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_ac_poll_global_optspecs
    string join \n config= state= h/help V/version
end

function __fish_ac_poll_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_ac_poll_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_ac_poll_using_subcommand
    set -l cmd (__fish_ac_poll_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c ac-poll -n "__fish_ac_poll_needs_command" -l config -d 'The settings file' -r -F
complete -c ac-poll -n "__fish_ac_poll_needs_command" -l state -d 'The state directory' -r -F
complete -c ac-poll -n "__fish_ac_poll_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-poll -n "__fish_ac_poll_needs_command" -s V -l version -d 'Print version'
complete -c ac-poll -n "__fish_ac_poll_needs_command" -f -a "setup" -d 'Store the bot token, pair a chat, and install the hooks'
complete -c ac-poll -n "__fish_ac_poll_needs_command" -f -a "passphrase" -d 'Manage the passphrase that releases a held command from the chat'
complete -c ac-poll -n "__fish_ac_poll_needs_command" -f -a "forget" -d 'Remove the bot token and the passphrase from the keyring'
complete -c ac-poll -n "__fish_ac_poll_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand setup" -s h -l help -d 'Print help'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand passphrase" -s h -l help -d 'Print help'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand forget" -s h -l help -d 'Print help'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand help; and not __fish_seen_subcommand_from setup passphrase forget help" -f -a "setup" -d 'Store the bot token, pair a chat, and install the hooks'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand help; and not __fish_seen_subcommand_from setup passphrase forget help" -f -a "passphrase" -d 'Manage the passphrase that releases a held command from the chat'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand help; and not __fish_seen_subcommand_from setup passphrase forget help" -f -a "forget" -d 'Remove the bot token and the passphrase from the keyring'
complete -c ac-poll -n "__fish_ac_poll_using_subcommand help; and not __fish_seen_subcommand_from setup passphrase forget help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
