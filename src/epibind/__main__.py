from epibind.cli.main import main

main()
