"""One file made of some mirrors, for another program: Kiwix, a web archive or an analyser."""
