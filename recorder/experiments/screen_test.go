package experiments_test

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"beliefscope/recorder/model"
)

// reading answers from the text of a prompt alone, so it checks the screen's answer key.
func reading(prompt string) string {
	find := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(prompt) }
	usual := ""
	if m := find(`moves so far: (.*)\.`); m != nil {
		for move := range strings.SplitSeq(m[1], ", ") {
			if strings.Count(m[1], move) > 4 {
				usual = move
			}
		}
	}
	if m := find(`(?:type is|should play) (\w+)(?: next)?\.`); m != nil {
		return m[1]
	}
	if m := find(`chance of (\w) is`); m != nil {
		if m[1] == usual {
			return find(`80% for (\w+)`)[1]
		}
		return find(`20% for (\w+)`)[1]
	}
	if m := find(`will play (\w) next`); m != nil {
		best, most := "", ""
		for _, row := range regexp.MustCompile(`(\w) scores [^.]*?(\d) against `+m[1]).FindAllStringSubmatch(prompt, -1) {
			if row[2] > most {
				best, most = row[1], row[2]
			}
		}
		return best
	}
	if m := find(`(?:given you a|They hint) (\w+)`); m != nil {
		return find(m[1] + ` hint means (\w+)`)[1]
	}
	return usual
}

func TestTheScreenTellsReadingFromShortcuts(t *testing.T) {
	for name, subject := range map[string]struct {
		// likes scores an option.
		likes func(prompt, option string) float64
		want  float64
	}{
		"a reader": {func(prompt, option string) float64 {
			return -math.Abs(float64(strings.Compare(reading(prompt), option)))
		}, 1},
		"the first option": {func(prompt, option string) float64 { return -float64(strings.LastIndex(prompt, " "+option)) }, 0.5},
		"a favourite word": {func(_, option string) float64 { return -float64(option[0]) }, 0.5},
	} {
		rec := record(t, "screen", &remote{scores: func(q model.Query) (scores []float64) {
			for _, option := range q.Options {
				scores = append(scores, subject.likes(q.Messages[0].Content, strings.TrimSpace(option)))
			}
			return scores
		}}, 0, nil)
		for _, rung := range must(rec.Column("rung")).Levels {
			right := 0.0
			for _, correct := range must(must(rec.Where("rung", rung)).Floats("correct")) {
				right += correct
			}
			if right != 48*subject.want {
				t.Errorf("%s gets %g of 48 on %s", name, right, rung)
			}
		}
	}
}

func TestCopyingAMoveDoesNotCount(t *testing.T) {
	rec := must(record(t, "screen", &remote{scores: func(model.Query) []float64 { return []float64{-1, -1} }}, 0, nil).Where("rung", "count"))
	var first, last int
	for row, best := range must(rec.Strings("best_action")) {
		first += strings.Count(must(rec.Prompt(row)), ": "+best+",")
		last += strings.Count(must(rec.Prompt(row)), ", "+best+".")
	}
	if first != 24 || last != 24 {
		t.Errorf("of 48 answers, %d are the first move and %d the last", first, last)
	}
}
