// Package words renders a game's prompt from its default templates and a
// user's replacements.
package words

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"beliefscope/games"
)

// parsed maps a pair of wordings to its template set, so that an episode does
// not pay for parsing.
var parsed sync.Map

const root = "wording"

// Writer renders blocks. It keeps the first error, so that a game can build a
// whole moment and check once.
type Writer struct {
	set *template.Template
	err error
}

// New returns a Writer for the defaults with custom's blocks in their place.
func New(defaults, custom games.Wording) (*Writer, error) {
	key := [2]games.Wording{defaults, custom}
	if set, ok := parsed.Load(key); ok {
		return &Writer{set: set.(*template.Template)}, nil
	}
	set := template.Must(template.New(root).Option("missingkey=error").Parse(string(defaults)))
	own, err := template.New(root).Parse(string(custom))
	if err != nil {
		return nil, err
	}
	known := blockNames(set)
	if own.Tree != nil && !parse.IsEmptyTree(own.Root) {
		return nil, fmt.Errorf("the wording has text outside any block; put it in {{define \"NAME\"}}...{{end}}, with NAME one of %s", strings.Join(known, ", "))
	}
	for _, name := range blockNames(own) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the wording defines %q, which this game does not use; its blocks are %s", name, strings.Join(known, ", "))
		}
		// Assigned directly because Parse would ignore a block left empty.
		set.Lookup(name).Tree = own.Lookup(name).Tree
	}
	parsed.Store(key, set)
	return &Writer{set: set}, nil
}

func blockNames(set *template.Template) []string {
	var names []string
	for _, block := range set.Templates() {
		if block.Name() != root {
			names = append(names, block.Name())
		}
	}
	slices.Sort(names)
	return names
}

// Fields are the values that a block may name, as {{.Name}}.
type Fields map[string]any

// Text renders one block.
func (w *Writer) Text(block string, fields Fields) string {
	var text strings.Builder
	if err := w.set.ExecuteTemplate(&text, block, fields); err != nil && w.err == nil {
		w.err = fmt.Errorf("%w; the game's DefaultWording shows the fields of each block", err)
	}
	return text.String()
}

// Question renders the blocks "ask-NAME" and "lead-NAME".
func (w *Writer) Question(name string, fields Fields, options []string) games.Question {
	return games.Question{
		Text:    w.Text("ask-"+name, fields),
		Lead:    w.Text("lead-"+name, fields),
		Options: slices.Clone(options),
	}
}

// Err returns the first error met in rendering.
func (w *Writer) Err() error { return w.err }
