# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_ac_tab_global_optspecs
    string join \n h/help V/version
end

function __fish_ac_tab_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_ac_tab_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_ac_tab_using_subcommand
    set -l cmd (__fish_ac_tab_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c ac-tab -n "__fish_ac_tab_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -s V -l version -d 'Print version'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "new" -d 'Open a tab without taking the focus, starting tmux if need be, and print its id'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "split" -d 'Split a pane, and print the new one\'s id'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "focus" -d 'Bring a session to the front'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "close" -d 'Close a pane, and end what runs in it'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "rename" -d 'Name a session; an empty name gives the default back'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "memo" -d 'Print or set a note that clients can read and cannot change'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "release" -d 'Shut clients out of a session; a client merely lets go of it'
complete -c ac-tab -n "__fish_ac_tab_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand new" -l template -d 'What to start: an agent\'s name, shell, or one of [templates]' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand new" -l prompt -d 'Sent once it is ready' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand new" -l name -d 'The session\'s name' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand new" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand split" -l template -d 'What to start: an agent\'s name, shell, or one of [templates]' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand split" -l prompt -d 'Sent once it is ready' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand split" -l name -d 'The session\'s name' -r
complete -c ac-tab -n "__fish_ac_tab_using_subcommand split" -l vertical -d 'Below it, and not beside it'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand split" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand focus" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand close" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand rename" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand memo" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand release" -l allow -d 'Let clients in again'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand release" -s h -l help -d 'Print help'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "new" -d 'Open a tab without taking the focus, starting tmux if need be, and print its id'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "split" -d 'Split a pane, and print the new one\'s id'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "focus" -d 'Bring a session to the front'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "close" -d 'Close a pane, and end what runs in it'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "rename" -d 'Name a session; an empty name gives the default back'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "memo" -d 'Print or set a note that clients can read and cannot change'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "release" -d 'Shut clients out of a session; a client merely lets go of it'
complete -c ac-tab -n "__fish_ac_tab_using_subcommand help; and not __fish_seen_subcommand_from new split focus close rename memo release help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
