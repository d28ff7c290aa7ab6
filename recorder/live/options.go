package live

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

// An Option narrows or varies a call. One that the call has no use for is an error.
type Option struct {
	name string
	set  func(*settings)
}

type settings struct {
	layers, tokens []int
	from           *int
	site           model.Site
	noControl      bool
	rank           int
}

// Layers keeps to these layers. The default is all.
func Layers(layers ...int) Option { return Option{"Layers", func(s *settings) { s.layers = layers }} }

// At keeps to these tokens. The first is 0, and the last is also -1.
func At(tokens ...int) Option {
	return Option{"At", func(s *settings) { s.tokens, s.from = tokens, nil }}
}

// From takes every token from this one on, so From(0) takes all.
func From(token int) Option {
	return Option{"From", func(s *settings) { s.tokens, s.from = nil, &token }}
}

// Site chooses what is patched or recorded. The default is the residual stream.
func Site(site model.Site) Option { return Option{"Site", func(s *settings) { s.site = site }} }

// NoControl leaves out a sweep's random control, which is half of its work.
func NoControl() Option { return Option{"NoControl", func(s *settings) { s.noControl = true }} }

// Rank is the number of directions that are learned. The default is 1.
func Rank(n int) Option { return Option{"Rank", func(s *settings) { s.rank = n }} }

// settle applies the options of a call that reads a site, and spells out the layers.
func (m Model) settle(site model.Site, options []Option, takes ...string) (settings, error) {
	s, info := settings{site: site, rank: 1}, m.Info()
	for _, o := range options {
		if !slices.Contains(takes, o.name) {
			return s, fmt.Errorf("this call has no use for live.%s: it takes live.%s", o.name, strings.Join(takes, ", live."))
		}
		o.set(&s)
	}
	if len(s.layers) == 0 {
		if s.layers = list.UpTo(info.Blocks + 1); s.site != model.Residual && s.site != model.Lens {
			s.layers = s.layers[1:]
		}
	}
	s.layers = slices.Compact(slices.Sorted(slices.Values(s.layers)))
	q := Text(".").Query
	q.Reads = []model.Read{{Site: s.site, Layers: s.layers}}
	if err := q.Check(info); err != nil {
		return s, unnumbered{err}
	}
	return s, nil
}

// unnumbered drops the numbers of queries and reads from an error: the caller made none.
type unnumbered struct{ error }

func (u unnumbered) Error() string {
	return strings.TrimPrefix(strings.TrimPrefix(u.error.Error(), "query 0: "), "read 0: ")
}

func (u unnumbered) Unwrap() error { return u.error }

// among gives the chosen tokens of a prompt, counted from 0: by default, its last few.
func (s settings) among(length, few int) ([]int, error) {
	first := max(length-few, 0)
	if s.from != nil {
		var err error
		if first, err = index(*s.from, length); err != nil {
			return nil, err
		}
	}
	if len(s.tokens) == 0 {
		return list.UpTo(length)[first:], nil
	}
	tokens := make([]int, len(s.tokens))
	for i, token := range s.tokens {
		var err error
		if tokens[i], err = index(token, length); err != nil {
			return nil, err
		}
	}
	slices.Sort(tokens)
	return slices.Compact(tokens), nil
}

func index(token, length int) (int, error) {
	if token < -length || token >= length {
		return 0, fmt.Errorf("no token %d: the prompt has tokens 0 to %d, or %d to -1 from its end", token, length-1, -length)
	}
	return (token + length) % length, nil
}
