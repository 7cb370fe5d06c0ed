complete -c ac-answer -l text -d 'Why it is denied, or the answer in words to the question that has no number' -r
complete -c ac-answer -l force -d 'Allow a command that the guard holds'
complete -c ac-answer -l json -d 'Print JSON Lines'
complete -c ac-answer -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-answer -s V -l version -d 'Print version'
