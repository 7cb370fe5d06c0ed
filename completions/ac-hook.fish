complete -c ac-hook -l config -d 'The settings file' -r -F
complete -c ac-hook -l state -d 'The state directory' -r -F
complete -c ac-hook -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-hook -s V -l version -d 'Print version'
