complete -c ac-wait -l match -d 'Wait instead until this shows after the last send\'s echo, and print the text that matched' -r
complete -c ac-wait -l timeout -d 'Give up after this long' -r
complete -c ac-wait -l json -d 'Print JSON Lines'
complete -c ac-wait -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-wait -s V -l version -d 'Print version'
