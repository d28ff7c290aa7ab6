package native

import (
	"cmp"
	"context"
	"slices"

	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// A sheet is some jobs that are tuned on, or scored, together. A token that texts share from their start is one row.
type sheet struct {
	rows  prefixes
	texts []stretch
	// positions are the rows' places in their texts.
	positions []int
	// ends lists the rows that a token of an option follows.
	ends []int
	// terms has one for each such token, with its place in ends as its row, and of says which job and option that is.
	terms []term
	of    [][2]int
}

// prefixes numbers the beginnings of texts, by the number of the one before the last token, or -1, and that token.
type prefixes map[[2]int]int

// walk gives the number of each beginning of a text, and how many of them were known.
func (p prefixes) walk(tokens []int) (path []int, known int) {
	at := -1
	for _, token := range tokens {
		key := [2]int{at, token}
		if number, found := p[key]; found {
			at, known = number, known+1
		} else {
			at, p[key] = len(p), len(p)
		}
		path = append(path, at)
	}
	return path, known
}

// A stretch is a text with rows of its own, which are consecutive.
type stretch struct {
	tokens, path []int
	shared       int
}

func (s stretch) own(m matrix) matrix {
	return m.View(s.path[s.shared], 0, len(s.path)-s.shared, m.Cols)
}

// newSheets lays out the chosen jobs, alike ones together. A sheet takes no further job once it has so many rows.
func newSheets(jobs []chat.Job, chosen []int, rows int) (sheets []*sheet) {
	var s *sheet
	for _, i := range slices.SortedStableFunc(slices.Values(chosen), func(a, b int) int { return slices.Compare(jobs[a].Tokens, jobs[b].Tokens) }) {
		if s == nil || len(s.rows) >= rows {
			s = &sheet{rows: prefixes{}}
			sheets = append(sheets, s)
		}
		for option, tokens := range jobs[i].Options {
			text := slices.Concat(jobs[i].Tokens, tokens[:len(tokens)-1])
			path, known := s.rows.walk(text)
			if known < len(path) {
				s.texts = append(s.texts, stretch{text, path, known})
			}
			for position := known; position < len(path); position++ {
				s.positions = append(s.positions, position)
			}
			for j, token := range tokens {
				end := path[len(jobs[i].Tokens)-1+j]
				if !slices.Contains(s.ends, end) {
					s.ends = append(s.ends, end)
				}
				s.terms, s.of = append(s.terms, term{row: slices.Index(s.ends, end), token: token}), append(s.of, [2]int{i, option})
			}
		}
	}
	return sheets
}

// A floor remembers the states of the layer below the lowest block that is tuned, which no adapter changes.
type floor struct {
	layer  int
	tokens prefixes
	states [][]float32
}

// floorBytes bounds a floor. One that is full starts afresh.
const floorBytes = 512 << 20

// under gives the states of a sheet's rows, and has the runner compute those that are new.
func (f *floor) under(ctx context.Context, r *runner, s *sheet) (matrix, error) {
	if f.tokens == nil || 4*len(f.states)*r.net.Width > floorBytes {
		f.tokens, f.states = prefixes{}, nil
	}
	r.cache.unpinAll()
	var rows []int
	for _, text := range s.texts {
		path, known := f.tokens.walk(text.tokens)
		rows = append(rows, path[text.shared:]...)
		for i, n := 0, &r.cache.root; known < len(path) && i < len(path); i++ {
			if n = r.follow(n, text.tokens[i], nil, f.layer, false); i >= known {
				f.states = append(f.states, make([]float32, r.net.Width))
				r.row(n, nil).read(model.Residual, f.layer, f.states[path[i]])
			}
		}
	}
	x := newMatrix(len(rows), r.net.Width)
	if err := cmp.Or(r.flush(ctx), ctx.Err()); err != nil {
		f.tokens = nil // some of its states were never filled
		return x, err
	}
	for i, row := range rows {
		copy(x.Row(i), f.states[row])
	}
	return x, nil
}
