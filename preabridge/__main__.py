from preabridge.cli.main import main

main()
