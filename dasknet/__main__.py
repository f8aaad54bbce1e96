from dasknet.cli import main

main()
