package front

import (
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"unicode"

	"beliefscope/internal/list"
)

// magic is a line that stands for one Go statement.
type magic struct {
	name, arguments, purpose string
	least, most              int // arguments
	statement                func(args []string) (string, error)
}

var magics = []magic{
	{"recordings", "", "Lists the recordings that open by name.", 0, 0,
		func([]string) (string, error) { return "show.Recordings()", nil }},
	{"episode", "NAME [N] [COLUMN=VALUE...]", "Steps through episode N (default 0, or the first that passes) of a recording, or of its rows with those values.", 1, math.MaxInt, episodeStatement},
	{"probe", "NAME COLUMN", "Probes every layer for a column, with folds by episode, controls and intervals.", 2, 2,
		func(args []string) (string, error) {
			return fmt.Sprintf("show.Value(show.Must(probe.Sweep(show.Must(data.Open(%q)), %q)))", args[0], args[1]), nil
		}},
	{"figure", "ID [DIR...]", "Builds a paper's figure, from the shipped recordings or from those in DIR.", 1, math.MaxInt, figureStatement},
}

func episodeStatement(args []string) (string, error) {
	rec, n := fmt.Sprintf("show.Must(data.Open(%q))", args[0]), -1
	filtered := false
	for i, arg := range args[1:] {
		if column, value, found := strings.Cut(arg, "="); found {
			rec, filtered = fmt.Sprintf("show.Must(%s.Where(%q, %q))", rec, column, value), true
			continue
		}
		var err error
		if n, err = strconv.Atoi(arg); err != nil || n < 0 || i > 0 {
			return "", fmt.Errorf("after the name come the episode, a whole number from 0, and filters such as condition=told, not %q", arg)
		}
	}
	if n < 0 && filtered {
		return fmt.Sprintf("{ rec := %s; show.Episode(rec, rec.Episodes()[0]) }", rec), nil
	}
	return fmt.Sprintf("show.Episode(%s, %d)", rec, max(n, 0)), nil
}

func figureStatement(args []string) (string, error) {
	return fmt.Sprintf("show.Value(show.Must(figures.Build(%s)))", strings.Join(list.Map(args, strconv.Quote), ", ")), nil
}

func findMagic(name string) (magic, bool) {
	for _, m := range magics {
		if m.name == name {
			return m, true
		}
	}
	return magic{}, false
}

func (m magic) usage() string { return strings.TrimSpace("%" + m.name + " " + m.arguments) }

// expand returns the statement for the text after the magic's name.
func (m magic) expand(text string) (string, error) {
	args, err := splitArguments(text)
	if err != nil {
		return "", err
	}
	if len(args) < m.least || len(args) > m.most {
		return "", fmt.Errorf("write %s, with quotes around an argument that holds spaces", m.usage())
	}
	return m.statement(args)
}

// splitArguments splits at spaces. Quotes of either kind group words, and nothing else is special.
func splitArguments(text string) ([]string, error) {
	var args []string
	for {
		text = strings.TrimSpace(text)
		if text == "" {
			return args, nil
		}
		var arg string
		if quote := text[:1]; quote == `"` || quote == "'" {
			var closed bool
			if arg, text, closed = strings.Cut(text[1:], quote); !closed {
				return nil, errors.New("a quote is not closed")
			}
		} else {
			arg, text = cutWord(text)
		}
		args = append(args, arg)
	}
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

// help is the Markdown that follows GoNB's own %help.
func help() string {
	var b strings.Builder
	b.WriteString("## Beliefscope\n\n| Magic | Does |\n|:--|:--|\n")
	for _, m := range magics {
		fmt.Fprintf(&b, "| `%s` | %s |\n", m.usage(), m.purpose)
	}
	b.WriteString("\nNAME is a recording's name or its folder. These packages are already imported:")
	for _, pkg := range preloaded {
		fmt.Fprintf(&b, " `%s`", path.Base(pkg))
	}
	return b.String() + ".\n"
}
