complete -c ac-serve -l port -d '0 takes any free one [default: api.port, 47821]' -r
complete -c ac-serve -l http -d 'Serve HTTP'
complete -c ac-serve -l rotate-token -d 'Replace the token, at once for a running server too'
complete -c ac-serve -s h -l help -d 'Print help (see more with \'--help\')'
complete -c ac-serve -s V -l version -d 'Print version'
