complete -c ac-top -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-top -s V -l version -d 'Print version'
