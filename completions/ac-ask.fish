complete -c ac-ask -l option -d 'Offer this choice, and print the one that is picked' -r
complete -c ac-ask -l file -d 'Send this file; with no question, nothing is asked' -r -F
complete -c ac-ask -l timeout -d 'Give up after this long [default: answers.reply_timeout]' -r
complete -c ac-ask -l text -d 'Take an answer in words'
complete -c ac-ask -l notify -d 'Only tell, and wait for no answer'
complete -c ac-ask -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-ask -s V -l version -d 'Print version'
