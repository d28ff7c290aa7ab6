package openai

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
)

// longestOption is the most tokens that an option can take.
func (q *question) longestOption() int {
	return len(slices.MaxFunc(q.Options, func(a, b string) int { return len(a) - len(b) }))
}

// sample gives the logarithm of the share of sampled answers that name each option, and
// of the share that kept to the lead. If most are withheld or unfinished, so is the answer.
func (q *question) sample(ctx context.Context) (logShares []float64, logLed float64, err error) {
	samples := cmp.Or(q.opts.Samples, defaultSamples)
	counts, led, missing := make([]float64, len(q.Options)), 0.0, 0
	for left := samples; left > 0; {
		// With no seed, since one seed would give one answer every time.
		replies, err := q.send(ctx, q.Lead, q.longestOption()+1, q.sampling(1).with(q.mode().only(fields{"n": left})))
		if err != nil {
			return nil, 0, err
		}
		for _, r := range replies[:min(left, len(replies))] {
			left--
			_, kept := q.afterLead(r)
			if i := q.named(r); r.invalid || i < 0 && r.cut && q.Think > 0 {
				missing++
			} else if i >= 0 {
				counts[i]++
				led++
			} else if kept {
				led++
			}
		}
	}
	for _, n := range counts {
		logShares = append(logShares, math.Log(n/float64(samples)))
	}
	q.answer.Invalid = 2*missing > samples
	return logShares, math.Log(max(led, 1) / float64(samples)), nil
}

// named finds the longest option that follows the lead as whole words, or -1. An
// answer without the lead counts only if it is an option and nothing more.
func (q *question) named(r reply) int {
	text, led := q.afterLead(r)
	text, best := strings.TrimLeft(text, " *"), -1
	for i, option := range q.Options {
		rest, ok := strings.CutPrefix(text, strings.TrimSpace(option))
		next, _ := utf8.DecodeRuneInString(rest)
		whole := !unicode.IsLetter(next) && !unicode.IsDigit(next) && (led || strings.Trim(rest, " .*\n") == "")
		if ok && whole && (best < 0 || len(option) > len(q.Options[best])) {
			best = i
		}
	}
	return best
}

// score reads each option's log-probability from the server's lists of likely tokens.
func (q *question) score(ctx context.Context) error {
	tokens := 1
	if !q.prefills() {
		tokens = q.longestOption()
	}
	replies, err := q.send(ctx, q.Lead, tokens, q.listing())
	if err != nil {
		return err
	}
	first := replies[0]
	if q.answer.Invalid = first.invalid; first.invalid {
		return nil
	}
	if len(first.listed[""]) == 0 && first.text != "" {
		return fmt.Errorf("%s has stopped giving log-probabilities: try again later, or record afresh with --samples N", q.client.host)
	}
	lists := first.listed
	if !q.prefills() {
		lists = map[string]map[string]float64{}
		for written, list := range first.listed {
			if rest, led := q.afterLead(reply{text: written}); led {
				lists[rest] = list
			}
		}
	}
	least, most := make([]float64, len(q.Options)), make([]float64, len(q.Options))
	for i, option := range q.Options {
		found, doubt, err := q.spell(ctx, lists, option, 0, 0)
		if err != nil {
			return err
		}
		least[i], most[i] = found, max(found, doubt)
	}
	return q.settle(ctx, least, most)
}

// widestDoubt is how far apart the bounds on an answer's options may be in all, as a
// share of what is known. Their middle is then off by at most a point.
const widestDoubt = 0.02

// settle turns bounds on the options' log-probabilities into the answer. An option
// that is not listed takes the middle of close bounds, and is otherwise sampled.
func (q *question) settle(ctx context.Context, least, most []float64) error {
	known := floats.LogSumExp(least)
	bounded := floats.LogSumExp(most)-known <= math.Log1p(widestDoubt)
	if q.biased != nil {
		if q.answer.Invalid = math.IsInf(known, -1); q.answer.Invalid {
			return nil
		}
		bounded = true
	}
	var logShares []float64
	var logLed float64
	if !bounded {
		var err error
		if logShares, logLed, err = q.sample(ctx); err != nil {
			return err
		}
	}
	for i := range least {
		if least[i] < most[i] && bounded {
			least[i] = floats.LogSumExp([]float64{least[i], most[i]}) - math.Ln2
		} else if least[i] < most[i] {
			least[i] = logShares[i] - logLed
		}
	}
	if total := floats.LogSumExp(least); total > 0 && !bounded { // by the luck of the samples
		floats.AddConst(-total, least)
	}
	q.answer.LogProbs = least
	return nil
}

// unlisted bounds the log-probability of a token that a list leaves out: it is no
// likelier than any in the list, nor than what they leave over.
func unlisted(list map[string]float64) float64 {
	const rounding = 1e-6
	bound, rest := 0.0, 1.0
	for _, logProb := range slices.Sorted(maps.Values(list)) {
		bound, rest = min(bound, logProb), rest-math.Exp(logProb)
	}
	return min(bound, math.Log(max(rest, rounding)))
}

// spell searches the lists of likely tokens, which it keeps by the text before them,
// for option[at:], once this many tokens have written the rest. A server does not say
// how its tokenizer splits a text, so found is the log-probability of the likeliest
// listed spelling, and doubt is the most that an unlisted one could have.
func (q *question) spell(ctx context.Context, lists map[string]map[string]float64, option string, at, tokens int) (found, doubt float64, err error) {
	before := option[:at]
	if _, asked := lists[before]; !asked && at > 0 && q.prefills() && utf8.ValidString(before) {
		replies, err := q.send(ctx, q.Lead+before, 1, q.listing())
		if err != nil {
			return 0, 0, err
		}
		lists[before] = replies[0].listed[""]
	}
	list := lists[before]
	if logProb, ok := list[option[at:]]; ok {
		return logProb, math.Inf(-1), nil
	}
	found, doubt = math.Inf(-1), unlisted(list)
	var ends []int
	for end := at + 1; end < len(option); end++ {
		if _, ok := list[option[at:end]]; ok {
			ends = append(ends, end)
		}
	}
	slices.SortStableFunc(ends, func(a, b int) int { return cmp.Compare(list[option[at:b]], list[option[at:a]]) })
	for _, end := range ends {
		head := list[option[at:end]]
		if head <= found {
			break
		}
		if plausible, err := q.maySplit(ctx, option, end, tokens+1); err != nil {
			return 0, 0, err
		} else if !plausible {
			continue
		}
		rest, restDoubt, err := q.spell(ctx, lists, option, end, tokens+1)
		if err != nil {
			return 0, 0, err
		}
		found, doubt = max(found, head+rest), max(doubt, head+restDoubt)
	}
	return found, doubt, nil
}

// maySplit reports whether the tokenizer gives option[:end] this many tokens, and
// the whole option more. It is false too where the server trims that text.
func (q *question) maySplit(ctx context.Context, option string, end, tokens int) (_ bool, err error) {
	if !q.prefills() || !utf8.ValidString(option[:end]) {
		return true, nil // there is no way to ask
	}
	var lengths [3]int
	for i, text := range []string{"", option[:end], option} {
		if lengths[i], err = q.length(ctx, q.Lead+text); err != nil {
			return false, err
		}
	}
	return lengths[1] == lengths[0]+tokens && lengths[2] > lengths[1], nil
}

// length counts the tokens of a fixed prompt whose answer has begun with text.
func (q *question) length(ctx context.Context, text string) (int, error) {
	if known, ok := q.lengths.Load(text); ok {
		return known.(int), nil
	}
	short := *q
	short.Messages = greeting
	replies, err := short.send(ctx, text, 1, fields{})
	if err != nil {
		return 0, err
	}
	q.lengths.Store(text, replies[0].tokens)
	return replies[0].tokens, nil
}
