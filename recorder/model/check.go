package model

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"beliefscope/internal/list"
)

// Check reports the first thing in a query that a model of this shape cannot
// do. Back ends call it on every query.
func (q Query) Check(info Info) error {
	if len(q.Messages) == 0 {
		return errors.New("no messages: give at least one")
	}
	for i, message := range q.Messages {
		if !slices.Contains([]string{"system", "user", "assistant"}, message.Role) {
			return fmt.Errorf("message %d has role %q: use system, user or assistant", i, message.Role)
		}
		if !utf8.ValidString(message.Content) {
			return fmt.Errorf("message %d is not UTF-8 text", i)
		}
	}
	if !utf8.ValidString(q.Lead) {
		return errors.New("the lead is not UTF-8 text")
	}
	if q.Think < 0 {
		return fmt.Errorf("thinking is limited to %d tokens: use 0 to turn it off", q.Think)
	}
	for i, option := range q.Options {
		if option == "" || !utf8.ValidString(option) {
			return fmt.Errorf("option %d is %q: give some UTF-8 text to score", i, option)
		}
	}
	if err := q.Generate.check(); err != nil {
		return fmt.Errorf("generation: %w", err)
	}
	if len(q.Reads)+len(q.Edits) > 0 && !info.HasStates() {
		return fmt.Errorf("%s: %w", info.Name, ErrNoStates)
	}
	for i, read := range q.Reads {
		if err := q.checkRead(info, read); err != nil {
			return fmt.Errorf("read %d: %w", i, err)
		}
	}
	for i, edit := range q.Edits {
		if err := q.checkEdit(info, edit); err != nil {
			return fmt.Errorf("edit %d: %w", i, err)
		}
	}
	return nil
}

func (g *Generation) check() error {
	switch {
	case g == nil:
		return nil
	case g.MaxTokens < 1:
		return fmt.Errorf("MaxTokens is %d: ask for at least 1", g.MaxTokens)
	case g.Temperature < 0 || !list.Finite(g.Temperature):
		return fmt.Errorf("the temperature is %v: use 0 for greedy, or a finite number above it", g.Temperature)
	case slices.Contains(g.Stop, ""):
		return errors.New("a stop string is empty")
	}
	return nil
}

const mostGuesses = 100

var sites = []Site{Residual, Heads, AttentionOutput, MLP, Attention, Lens}

func (q Query) checkRead(info Info, read Read) error {
	switch {
	case read.Top < 0 || read.Top > mostGuesses || read.Top > 0 && read.Site != Lens:
		return fmt.Errorf("it asks for the top %d tokens: only the site %q gives any, and at most %d", read.Top, Lens, mostGuesses)
	case (read.Onward || read.Gradient) && info.Synthetic:
		return errNoTokens
	case read.Gradient && read.Site == Lens:
		return fmt.Errorf("nothing depends on the lens: ask for the gradient at the site %q", Residual)
	case read.Gradient && (len(q.Options) < 2 || q.Toward < 0 || q.Toward >= len(q.Options)):
		return fmt.Errorf("a gradient is that of one option's log-odds, and Toward is %d among %d options: give two or more, and the index of one", q.Toward, len(q.Options))
	}
	return q.checkPlace(info, read.Site, read.At, read.Layers...)
}

var errNoTokens = errors.New("a planted agent has no tokens, attention or MLP: use a trained player or a language model")

func (q Query) checkPlace(info Info, site Site, at Position, layers ...int) error {
	if !slices.Contains(sites, site) {
		return fmt.Errorf("no site %q: use one of %q", site, sites)
	}
	if info.Synthetic && (site != Residual && site != Heads || at.Tokens != 0) {
		return errNoTokens
	}
	first := 1
	if site == Residual || site == Lens {
		first = 0
	}
	for _, layer := range layers {
		if layer < first || layer > info.Blocks {
			return fmt.Errorf("no layer %d: the %s site of %s has layers %d to %d", layer, site, info.Name, first, info.Blocks)
		}
	}
	if at.Message == 0 && at.End == 0 {
		return nil
	}
	if at.Tokens != 0 {
		return errors.New("the position names both a token and a place in a message: give one")
	}
	if at.Message < 0 || at.Message >= len(q.Messages) {
		return fmt.Errorf("no message %d: the query has messages 0 to %d", at.Message, len(q.Messages)-1)
	}
	if size := len(q.Messages[at.Message].Content); at.End < 1 || at.End > size {
		return fmt.Errorf("the position ends at byte %d of message %d: use 1 to %d", at.End, at.Message, size)
	}
	return nil
}

func (q Query) checkEdit(info Info, edit Edit) error {
	if err := q.checkPlace(info, edit.Site, edit.At, edit.Layer); err != nil {
		return err
	}
	if edit.Site == Lens {
		return fmt.Errorf("the lens is only read: edit the site %q", Residual)
	}
	ops := []Op{Add, Replace, ProjectOut}
	if edit.Site == Attention {
		ops = []Op{Add, Replace, Boost}
	}
	if !slices.Contains(ops, edit.Op) {
		return fmt.Errorf("no operation %q at the %s site: use %q, %q or %q", edit.Op, edit.Site, ops[0], ops[1], ops[2])
	}
	for i, head := range edit.Heads {
		switch {
		case edit.Site != Heads && edit.Site != Attention:
			return fmt.Errorf("the %s site has no heads: use the site %q or %q", edit.Site, Heads, Attention)
		case info.Synthetic:
			return errNoTokens
		case head < 0 || head >= info.Heads:
			return fmt.Errorf("no head %d: %s has heads 0 to %d", head, info.Name, info.Heads-1)
		case slices.Contains(edit.Heads[:i], head):
			return fmt.Errorf("head %d is listed twice", head)
		}
	}
	width := info.Width
	if edit.Site == Heads {
		width = info.Heads * info.HeadWidth
	}
	if n := len(edit.Vector); edit.Site == Attention && (n == 0 || n%max(info.Heads, 1) != 0) {
		return fmt.Errorf("the vector has %d numbers, which is no run of weights for each of %d heads", n, info.Heads)
	} else if edit.Site != Attention && n != width {
		return fmt.Errorf("the vector has %d numbers, but the %s site of %s has %d", n, edit.Site, info.Name, width)
	}
	if !list.Finite(edit.Strength) {
		return fmt.Errorf("the strength is %v", edit.Strength)
	}
	zero := true
	for i, x := range edit.Vector {
		if !list.Finite(float64(x)) {
			return fmt.Errorf("the vector has %v at index %d", x, i)
		}
		zero = zero && x == 0
	}
	if zero && edit.Op == ProjectOut && edit.Strength != 0 {
		return errors.New("the vector is zero, so there is no direction to project out")
	}
	return nil
}
