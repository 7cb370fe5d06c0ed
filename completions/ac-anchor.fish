complete -c ac-anchor -l dry-run -d 'Say what it would do'
complete -c ac-anchor -l json -d 'Print JSON'
complete -c ac-anchor -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-anchor -s V -l version -d 'Print version'
