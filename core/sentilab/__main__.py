from sentilab.cli import main

main()
