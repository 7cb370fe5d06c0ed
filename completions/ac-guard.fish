complete -c ac-guard -l cwd -d 'The directory in which it would run' -r -F
complete -c ac-guard -l hook -d 'Act as a PreToolUse hook: read the event, and deny a catastrophic command'
complete -c ac-guard -l json -d 'Print JSON'
complete -c ac-guard -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-guard -s V -l version -d 'Print version'
