package gametest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"beliefscope/games"
)

const (
	// retries is how often a number that decides the truth is redrawn.
	retries = 8
	// suspicious is how many twins must all differ in text to prove a leak. Some
	// may differ innocently, when the changed number decided something seen too.
	suspicious = 10
)

// secrecy replays episodes with one random number of the set-up changed. Some
// such twins differ in the truth and in nothing that the seat has observed: their
// text must then be equal. And while the text is equal, so must be all that was
// computed for the seat and all that its opponents were asked.
func (c checker) secrecy() error {
	var twins tally
	changes := seeded(-1)
	for seed := 0; seed < c.few() || (seed < c.Episodes && !twins.found()); seed++ {
		original, err := c.run(newSource(seed), nil)
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		parted := func(twin episode) bool {
			last := len(twin.moments) - 1
			return last+1 == len(original.moments) || twin.moments[last].Text != original.moments[last].Text
		}
		for index := range original.setup {
			for try := range retries {
				src := newSource(seed)
				src.index, src.change = index, changes.Uint64()
				twin, err := c.run(src, parted)
				if err == nil {
					err = twins.compare(original, twin)
				}
				if err != nil {
					return fmt.Errorf("seed %d with draw %d changed: %w", seed, index, err)
				}
				if try == 0 && (len(twin.moments) == 0 || !differentTruth(original.moments[0], twin.moments[0])) {
					break
				}
			}
		}
	}
	return twins.check()
}

// tally counts, by moment, the twins with another truth and the same observations.
type tally []twinCount

type twinCount struct{ all, sameText int }

func (t *tally) compare(original, twin episode) error {
	for i, b := range twin.moments {
		a := original.moments[i]
		if a.Text == b.Text && !reflect.DeepEqual(withoutTruth(a), withoutTruth(b)) {
			return fmt.Errorf("moment %d has the same text but other questions, beliefs, payoffs or features; compute them only from what the text shows", i)
		}
		if a.Text == b.Text && !reflect.DeepEqual(original.views[i], twin.views[i]) {
			return fmt.Errorf("moment %d has the same text but the opponents were asked about other views; ask about every state that the seat cannot rule out", i)
		}
		if len(*t) == i {
			*t = append(*t, twinCount{})
		}
		if differentTruth(a, b) && reflect.DeepEqual(a.Hidden[0].Evidence, b.Hidden[0].Evidence) && slices.Equal(a.Surface, b.Surface) {
			if (*t)[i].all++; a.Text == b.Text {
				(*t)[i].sameText++
			}
		}
	}
	return nil
}

func (t tally) found() bool {
	return slices.ContainsFunc(t, func(count twinCount) bool { return count.sameText > 0 })
}

func (t tally) check() error {
	for i, count := range t {
		if count.all >= suspicious && count.sameText == 0 {
			return fmt.Errorf("the text of moment %d gives the truth away: it changed in all %d replays that changed the truth and no observation", i, count.all)
		}
	}
	if !t.found() {
		return errors.New("no replay changed the truth and kept the text: either the text gives the truth away, or no single draw from rng decides the truth alone")
	}
	return nil
}

func differentTruth(a, b games.Moment) bool { return a.Hidden[0].Truth != b.Hidden[0].Truth }

func withoutTruth(m games.Moment) games.Moment {
	m.Hidden = slices.Clone(m.Hidden)
	for i := range m.Hidden {
		m.Hidden[i].Truth, m.Hidden[i].Value = 0, 0
	}
	return m
}
