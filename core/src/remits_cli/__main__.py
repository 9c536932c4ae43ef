from remits_cli.launcher import main

main()
