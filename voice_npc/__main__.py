from voice_npc.cli import main

main()
