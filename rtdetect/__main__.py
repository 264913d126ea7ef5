from rtdetect.cli.main import main

main()
