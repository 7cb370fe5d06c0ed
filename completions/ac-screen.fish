complete -c ac-screen -l lines -d 'The last N lines, history included and wrapped lines joined' -r
complete -c ac-screen -l png -d 'Write a picture to this file, or with - to standard output' -r -F
complete -c ac-screen -l classify -d 'Read this agent\'s screen on standard input, and print its state; the rule that decided goes to standard error' -r
complete -c ac-screen -l now -d 'The time from which to work out a limit\'s reset, such as 2027-03-10T12:00:00Z' -r
complete -c ac-screen -l relay -d 'tmux runs this, to copy a pane\'s output to the command that follows it' -r -F
complete -c ac-screen -l ansi -d 'Keep the colours'
complete -c ac-screen -l json -d 'Print JSON'
complete -c ac-screen -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-screen -s V -l version -d 'Print version'
