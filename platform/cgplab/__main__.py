from cgplab.cli import main

main()
