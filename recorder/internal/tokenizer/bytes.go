package tokenizer

// Bytes gives the vocabulary, as tokenizer.json spells it, in which each byte is its own id.
func Bytes() map[string]int {
	vocabulary := make(map[string]int, len(letterOf))
	for b, letter := range letterOf {
		vocabulary[string(letter)] = b
	}
	return vocabulary
}
