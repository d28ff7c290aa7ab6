package front

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/kernelext/internal/jupyter"
)

// completion is the content of a complete_reply. Positions count code points.
type completion struct {
	Status   string         `json:"status"`
	Matches  []string       `json:"matches"`
	Start    int            `json:"cursor_start"`
	End      int            `json:"cursor_end"`
	Metadata jupyter.Object `json:"metadata"`
}

// cursor is the place that a completion or an inspection is about.
type cursor struct {
	Code     string
	Position int `json:"cursor_pos"`
}

func readCursor(request jupyter.Message) cursor {
	var c cursor
	request.Decode(&c)
	c.Position = min(max(c.Position, 0), utf8.RuneCountInString(c.Code))
	return c
}

// before returns the cursor's line up to the cursor.
func (c cursor) before() string {
	text := string([]rune(c.Code)[:c.Position])
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// offer completes the word that ends at the cursor from the candidates.
func (c cursor) offer(word string, candidates []string) completion {
	matches := []string{}
	for _, candidate := range candidates {
		if strings.HasPrefix(candidate, word) {
			matches = append(matches, candidate)
		}
	}
	slices.Sort(matches)
	return completion{"ok", slices.Compact(matches), c.Position - utf8.RuneCountInString(word), c.Position, jupyter.Object{}}
}

// hasBlankCommand reports whether a line is "%" or "!" and spaces, on which GoNB panics.
func (c cursor) hasBlankCommand() bool {
	return slices.ContainsFunc(strings.Split(c.Code, "\n"), func(line string) bool {
		mark, name, _ := command(line)
		return mark != "" && (name == "" || name == `\`)
	})
}

var selector = regexp.MustCompile(`(?:^|[^\w.])(\w+)\.(\w*)$`)

// goplsDelay is how long GoNB takes to connect to gopls. Until then it holds up completions, and the cells behind them.
const goplsDelay = 13 * time.Second

// complete answers for a line of magic, and for our own packages when GoNB
// would keep the user waiting. It leaves the rest to GoNB.
func (r *relay) complete(request jupyter.Message) {
	c := readCursor(request)
	line := c.before()
	if strings.HasPrefix(line, "%") || c.hasBlankCommand() {
		r.answer(r.clients.Shell, request, "complete_reply", c.offer(magicCandidates(line)))
		return
	}
	if match := selector.FindStringSubmatch(line); match != nil {
		ours := c.offer(match[2], exportedNames(r.config.Module, match[1]))
		if len(ours.Matches) > 0 && (r.running != nil || time.Since(r.started) < goplsDelay) {
			r.answer(r.clients.Shell, request, "complete_reply", ours)
			return
		}
		r.completing[request.Header.ID] = ours
	}
	r.send(r.gonb.Shell, request.With(jupyter.Object{"code": c.parsable(), "cursor_pos": c.Position}))
}

// parsable adds a name after a dot that ends the line at the cursor. GoNB gives
// gopls the notebook's imports only if the cell parses.
func (c cursor) parsable() string {
	head, tail := string([]rune(c.Code)[:c.Position]), string([]rune(c.Code)[c.Position:])
	if strings.HasSuffix(head, ".") && (tail == "" || strings.ContainsAny(tail[:1], "\n),}")) {
		return head + " X" + tail
	}
	return c.Code
}

// completed fills an empty reply with the names in one of our packages, so that
// those complete while gopls is still being built.
func (r *relay) completed(reply jupyter.Message) jupyter.Message {
	fallback := r.completing[reply.Parent.ID]
	delete(r.completing, reply.Parent.ID)
	var fromGoNB completion
	reply.Decode(&fromGoNB)
	if len(fromGoNB.Matches) > 0 || len(fallback.Matches) == 0 {
		return reply
	}
	return reply.With(jupyter.Object{"status": "ok", "matches": fallback.Matches, "cursor_start": fallback.Start, "cursor_end": fallback.End})
}

// magicCandidates returns the last word of a line of magic, and what it might become.
func magicCandidates(line string) (word string, candidates []string) {
	if space := strings.LastIndexByte(line, ' '); space >= 0 {
		return line[space+1:], argumentCandidates(strings.Fields(line[:space]))
	}
	for _, m := range magics {
		candidates = append(candidates, "%"+m.name)
	}
	for _, name := range slices.Concat(gonbLineMagics, gonbCellMagics) {
		candidates = append(candidates, "%"+name)
	}
	return line, candidates
}

// argumentCandidates returns what may follow the words of a magic.
func argumentCandidates(words []string) (candidates []string) {
	switch {
	case len(words) == 1 && words[0] == "%figure":
		return figures.IDs()
	case len(words) == 1 && (words[0] == "%episode" || words[0] == "%probe"):
		entries, _ := data.List()
		for _, entry := range entries {
			candidates = append(candidates, entry.Name)
		}
	case len(words) == 2 && words[0] == "%probe":
		if rec, err := data.Open(words[1]); err == nil {
			for _, column := range rec.Columns() {
				candidates = append(candidates, column.Name)
			}
		}
	}
	return candidates
}

// exportedNames lists the top-level names of the preloaded package of ours that is called name.
func exportedNames(module, name string) []string {
	at := slices.IndexFunc(preloaded, func(pkg string) bool { return strings.HasPrefix(pkg, "beliefscope/") && path.Base(pkg) == name })
	if at < 0 {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(module, strings.TrimPrefix(preloaded[at], "beliefscope/"), "*.go"))
	positions, files := token.NewFileSet(), []*ast.File{}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		if file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution); err == nil {
			files = append(files, file)
		}
	}
	// Imports are not followed, so the check has errors, but it still declares every name.
	pkg, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check(name, positions, files, nil)
	return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !ast.IsExported(name) })
}

// inspect explains our magics, and leaves the rest to GoNB.
func (r *relay) inspect(request jupyter.Message) {
	c := readCursor(request)
	_, name, _ := command(c.before())
	if _, ours := findMagic(name); !ours && !c.hasBlankCommand() {
		r.send(r.gonb.Shell, request.With(jupyter.Object{"code": c.Code, "cursor_pos": c.Position, "detail_level": 0}))
		return
	}
	r.answer(r.clients.Shell, request, "inspect_reply", jupyter.Object{
		"status": "ok", "found": true, "data": jupyter.Object{"text/markdown": help()}, "metadata": jupyter.Object{},
	})
}
