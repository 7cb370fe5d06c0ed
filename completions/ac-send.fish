complete -c ac-send -l keys -d 'Press keys, after any text: one character, ctrl-LETTER, or enter escape tab shift-tab backspace space up down left right' -r
complete -c ac-send -l timeout -d 'Give up waiting after this long' -r
complete -c ac-send -l no-enter -d 'Type it and do not submit it'
complete -c ac-send -l run -d 'Run it in a shell, and print its output when it ends or waits for input'
complete -c ac-send -l status -d 'With --run, also report the command\'s exit status'
complete -c ac-send -l wait -d 'Wait for the turn that this starts to end, and print the state then'
complete -c ac-send -l force -d 'Send a held command, or type into a pager, editor or REPL'
complete -c ac-send -l json -d 'Print JSON'
complete -c ac-send -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-send -s V -l version -d 'Print version'
