package charset

func guessCodePage([]byte) string { return "windows-1252" }
