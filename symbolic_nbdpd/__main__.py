from symbolic_nbdpd.cli import main

main()
