from officer_operator.cli.main import main

main()
