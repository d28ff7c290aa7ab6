package games

import (
	"fmt"
	"text/template"

	"beliefscope/internal/textfile"
)

// Wording is text/template source whose {{define "NAME"}} blocks replace the
// blocks of the same name in a game's DefaultWording. Blocks left out keep the
// default text, so the empty Wording changes nothing.
type Wording string

// The names of two wordings that each game of "Broken links" has. Terse is its DefaultWording,
// which trained players learn. Sentences asks as a person would, and is the one for language models.
const (
	Terse     = "terse"
	Sentences = "sentences"
)

// LoadWording reads a Wording from a file of at most 1 MiB.
func LoadWording(path string) (Wording, error) {
	text, err := textfile.Load(path, 1<<20)
	if err != nil {
		return "", err
	}
	if _, err := template.New(path).Parse(text); err != nil {
		return "", fmt.Errorf("%w; a wording file holds Go text/template {{define}} blocks", err)
	}
	return Wording(text), nil
}
