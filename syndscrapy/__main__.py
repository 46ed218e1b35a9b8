from syndscrapy.cli import main

main()
