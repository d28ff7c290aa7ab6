package ask

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/recorder/model"
)

// Stated asks the model to write out its probability of each value. The answer
// is begun for it, with the first-listed value.
func Stated(history string, h games.Hidden, order []int, tokens int) model.Query {
	q := Belief(history, h, order)
	q.Messages[0].Content += " Give probabilities in percent."
	q.Options = nil
	q.Lead = h.Question.Options[order[0]] + ":"
	q.Generate = &model.Generation{MaxTokens: tokens, Stop: []string{"\n\n"}}
	return q
}

// A value's name must start a word, and is followed by a separator or linking
// words, a number, and perhaps a unit. The last group catches a fraction or a range.
const (
	beforeName = `(?:^|[^\pL\pN.%])`
	afterName  = `(?:[*\s]*[:=(–]|\s)[\s*]*(?:(?i:is|has|at|with|about|around|roughly|approximately)\s+|[~≈]\s*)*(\d+(?:\.\d+)?|\.\d+)\s*(%|(?i:percent))?(\s*[/–-]\s*\d+\s*(?:[^\d\s:]|$))?`
)

// ParseStated reads a distribution over options from text such as "X: 70%, Y:
// 30%", or returns nil where that would take a guess. The numbers must sum to
// 100% (or to 1) within 5%; values left out then get 0. Of two values, one is
// enough, unless it is a bare 1, which could be 1% or certainty.
func ParseStated(text string, options []string) []float64 {
	text = norm.NFKC.String(text) // which makes every kind of space a plain one
	probs := make([]float64, len(options))
	var named []int
	percent := false
	for z, option := range options {
		name := regexp.QuoteMeta(norm.NFKC.String(option))
		// Capitals do not count, unless they tell two values apart or the name is a letter, as in "a 70% chance".
		if len(option) > 1 && !slices.ContainsFunc(options, func(other string) bool { return other != option && strings.EqualFold(other, option) }) {
			name = "(?i:" + name + ")"
		}
		match := regexp.MustCompile(beforeName + name + afterName).FindStringSubmatch(text)
		if match == nil {
			continue
		}
		if match[3] != "" {
			return nil
		}
		probs[z], _ = strconv.ParseFloat(match[1], 64) // the pattern admits only numbers
		percent = percent || match[2] != "" || probs[z] > 1
		named = append(named, z)
	}
	if percent {
		floats.Scale(0.01, probs)
	}
	if len(options) == 2 && len(named) == 1 {
		p := probs[named[0]]
		if p > 1 || p == 1 && !percent {
			return nil
		}
		probs[1-named[0]] = 1 - p
	}
	total := floats.Sum(probs)
	if math.Abs(total-1) > 0.05+1e-9 {
		return nil
	}
	floats.Scale(1/total, probs)
	return probs
}
