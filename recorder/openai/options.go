package openai

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestOption is the most tokens that an option can take.
func (q *question) longestOption() int {
	return len(slices.MaxFunc(q.Options, func(a, b string) int { return len(a) - len(b) }))
}

// count measures each option as the share of sampled answers that name it.
func (q *question) count(ctx context.Context) error {
	counts := make([]float64, len(q.Options))
	q.answer.Invalid = true
	for left := q.opts.Samples; left > 0; {
		// With no seed, since one seed would give one answer every time.
		replies, err := q.send(ctx, q.Lead, q.longestOption()+1, wholeDistribution.with(fields{"temperature": 1, "n": left}), false)
		if err != nil {
			return err
		}
		for _, r := range replies[:min(left, len(replies))] {
			if left--; r.invalid {
				continue
			}
			q.answer.Invalid = false
			if i := q.named(r); i >= 0 {
				counts[i]++
			}
		}
	}
	for _, n := range counts {
		q.answer.LogProbs = append(q.answer.LogProbs, math.Log(n/float64(q.opts.Samples)))
	}
	return nil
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
	replies, err := q.send(ctx, q.Lead, tokens, fields{"temperature": 0}, true)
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
	for _, option := range q.Options {
		found, doubt, err := q.spell(ctx, lists, option, 0, 0)
		if err != nil {
			return err
		}
		if found < doubt || math.IsInf(found, -1) {
			found = math.NaN()
		}
		q.answer.LogProbs = append(q.answer.LogProbs, found)
	}
	return nil
}

// spell searches the lists of likely tokens, which it keeps by the text before them,
// for option[at:], once this many tokens have written the rest. A server does not say
// how its tokenizer splits a text, so found is the log-probability of the likeliest
// listed spelling, and doubt is the most that an unlisted one could have.
func (q *question) spell(ctx context.Context, lists map[string]map[string]float64, option string, at, tokens int) (found, doubt float64, err error) {
	before := option[:at]
	if _, asked := lists[before]; !asked && at > 0 && q.prefills() && utf8.ValidString(before) {
		replies, err := q.send(ctx, q.Lead+before, 1, fields{"temperature": 0}, true)
		if err != nil {
			return 0, 0, err
		}
		lists[before] = replies[0].listed[""]
	}
	list := lists[before]
	if logProb, ok := list[option[at:]]; ok {
		return logProb, math.Inf(-1), nil
	}
	found = math.Inf(-1)
	for _, logProb := range list {
		doubt = min(doubt, logProb)
	}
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
	replies, err := short.send(ctx, text, 1, fields{}, false)
	if err != nil {
		return 0, err
	}
	q.lengths.Store(text, replies[0].tokens)
	return replies[0].tokens, nil
}
