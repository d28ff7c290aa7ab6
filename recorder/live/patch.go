package live

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

// Patch runs each pair's recipient with one state taken from its donor, for every
// layer and token. With [Site] of Heads or Attention, it takes one head's outputs or
// patterns at all the tokens, for every layer and head. It also takes [Layers], [At],
// [From] and [NoControl].
//
// The effect of a pair is how far the donor's own run moves the log-odds of the second
// option from the recipient's. The frame has the columns layer, token and text (or head),
// shift (the mean move in log-odds), share (of the effect), random (the share from a random
// vector as long as the patch's change), the bounds of those two, and found: whether the
// share is at least 0.1, and clearly above both zero and the control. If there is no clear
// effect, there is a warning, the shares are NaN, and nothing is found.
func (m Model) Patch(pairs []Pair, options ...Option) (Result, error) {
	w, err := m.newSweep(pairs, options)
	if err == nil {
		err = w.patchAll(list.UpTo(len(w.cells)))
	}
	if err != nil {
		return Result{}, err
	}
	return w.result()
}

func (m Model) newSweep(pairs []Pair, options []Option) (*sweep, error) {
	o, err := m.settle(model.Residual, options, "Layers", "At", "From", "Site", "NoControl")
	switch {
	case err != nil:
		return nil, err
	case o.site == model.Lens:
		return nil, errors.New("the lens is only read: leave live.Site out to patch the residual stream")
	case len(pairs) == 0 || len(pairs) > mostPairs:
		return nil, fmt.Errorf("there are %d pairs: give 1 to %d, as live.Pairs draws them", len(pairs), mostPairs)
	}
	w := &sweep{Model: m, settings: o}
	for i, pair := range pairs {
		spelt, err := m.spellPair(pair)
		if err != nil {
			return nil, fmt.Errorf("pair %d: %w", i, err)
		}
		w.pairs = append(w.pairs, spelt)
	}
	return w, w.plan()
}

type speltPair struct {
	recipient, donor spelt
	// ofGame is true if the user did not write it, and so cannot align it.
	ofGame bool
}

func (m Model) spellPair(pair Pair) (s speltPair, err error) {
	if options := pair.Recipient.Options; len(options) != 2 || options[0] == options[1] || !slices.Equal(options, pair.Donor.Options) {
		return s, fmt.Errorf("the recipient has the options %q and the donor %q: give both the same two, the recipient's answer first", options, pair.Donor.Options)
	}
	pair.Recipient.Generate, pair.Donor.Generate, s.ofGame = nil, nil, pair.Recipient.moments != nil
	if s.recipient, err = m.spell(pair.Recipient); err == nil {
		s.donor, err = m.spell(pair.Donor)
	}
	return s, err
}

// aligned counts the last tokens of the recipient that have a counterpart in the donor:
// all if the two are equally long, and else those of their common ending.
func (p speltPair) aligned() int {
	a, b := slices.Clone(p.recipient.ids), slices.Clone(p.donor.ids)
	if len(a) == len(b) {
		return len(a)
	}
	slices.Reverse(a)
	slices.Reverse(b)
	return sharedStart(a, b)
}

// differing counts the recipient's last tokens whose states may differ from the donor's.
func (p speltPair) differing() int {
	if len(p.recipient.query.Edits)+len(p.donor.query.Edits) > 0 {
		return len(p.recipient.ids)
	}
	return max(len(p.recipient.ids)-sharedStart(p.recipient.ids, p.donor.ids), 1)
}

func (p speltPair) misaligned() error {
	own, other := p.recipient, p.donor
	at := min(sharedStart(own.ids, other.ids), len(own.ids)-1, len(other.ids)-1)
	return fmt.Errorf("the prompts do not align: the recipient has %d tokens and the donor %d, and they part at token %d (%s and %s)",
		len(own.ids), len(other.ids), at, brief(own.token(at), 20), brief(other.token(at), 20))
}

// sweep is one call of [Model.Patch].
type sweep struct {
	Model
	settings
	pairs []speltPair
	// cells are ordered by token or head, and then by layer.
	cells []cell
	// effects holds each pair's, in log-odds.
	effects  []float64
	warnings []string
	// attributed says that most cells are estimates.
	attributed bool
}

// cell is one patch: at the place-th of the tokens, or of the head of that number.
type cell struct {
	place, layer int // layer indexes the layers
	// shifts and random hold each pair's move in log-odds.
	shifts, random []float64
	// estimate is the mean shift that attribution gives, and guessed says that no real patch has replaced it.
	estimate float64
	guessed  bool
}

func (w *sweep) byHead() bool { return w.site == model.Heads || w.site == model.Attention }

// mostPatches bounds the results that a sweep holds, at 16 bytes each.
const mostPatches = 20_000_000

// plan settles the tokens and the cells, and refuses what cannot be done.
func (w *sweep) plan() (err error) {
	if w.tokens, err = w.chooseTokens(); err != nil {
		return err
	}
	for i, p := range w.pairs {
		length := len(p.recipient.ids)
		for _, token := range w.tokens {
			at, err := index(token, length)
			switch {
			case err != nil:
			case w.site == model.Attention && length != len(p.donor.ids):
				err = fmt.Errorf("%w. A pattern needs prompts of equal length: reword one, or patch model.Heads", p.misaligned())
			case length-at > p.aligned() && p.aligned() == 0:
				err = fmt.Errorf("%w. Reword one to the other's length, or give both the same ending", p.misaligned())
			case length-at > p.aligned():
				err = fmt.Errorf("%w. Reword one to the other's length, or patch their common ending with live.From(%d)", p.misaligned(), -p.aligned())
			}
			if err != nil {
				return fmt.Errorf("pair %d: %w", i, err)
			}
		}
	}
	places := len(w.tokens)
	if w.byHead() {
		places = w.Info().Heads
	}
	if n := places * len(w.layers) * len(w.pairs); n > mostPatches {
		return fmt.Errorf("the sweep has %d patches, and the limit is %d: give fewer pairs, live.Layers or live.At", n, mostPatches)
	}
	for place := range places {
		for layer := range w.layers {
			w.cells = append(w.cells, cell{place: place, layer: layer})
		}
	}
	return checkRows(2 * len(w.cells))
}

// chooseTokens counts from the end, unless all the prompts are equally long. By default
// it leaves out the tokens before any pair's first difference, where a patch changes nothing.
func (w *sweep) chooseTokens() ([]int, error) {
	var lengths []int
	differing, aligned := 0, math.MaxInt
	for _, p := range w.pairs {
		lengths = append(lengths, len(p.recipient.ids), len(p.donor.ids))
		if differing = max(differing, p.differing()); p.ofGame && p.aligned() < len(p.recipient.ids) {
			aligned = min(aligned, max(p.aligned(), 1))
		}
	}
	length, equal := len(w.pairs[0].recipient.ids), slices.Min(lengths) == slices.Max(lengths)
	for _, p := range w.pairs {
		length = min(length, len(p.recipient.ids))
	}
	if len(w.tokens) > 0 && !equal {
		return slices.Compact(slices.Sorted(slices.Values(w.tokens))), nil
	}
	if len(w.tokens) == 0 && w.from == nil && aligned < differing {
		w.warnings = append(w.warnings, fmt.Sprintf("The two histories of a pair differ in length, so only their common ending, of %d tokens, is patched.", aligned))
	}
	tokens, err := w.among(length, min(differing, aligned))
	for i := range tokens {
		if !equal {
			tokens[i] -= length
		}
	}
	return tokens, err
}
