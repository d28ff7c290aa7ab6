package tokenizer

import (
	"errors"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// A splitter calls cut with each word boundary of a text, in rising order.
type splitter func(text string, cut func(offset int))

// gpt2Pattern is the rule built into the ByteLevel pre-tokenizer.
const gpt2Pattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

// foreignSyntax finds what Oniguruma, which Hugging Face uses, reads otherwise
// than regexp2: anchors, class operations, most letter escapes, and flags.
var foreignSyntax = regexp.MustCompile(`(^|[^\[\\])\^|(^|[^\\])\$($|[|)])|&&|\[\[|-\[|\\[^pPsSdrnt\W]|\(\?[^i:!=<]|\}\+\+`)

// preTokenizer is a node of that section of tokenizer.json.
type preTokenizer struct {
	Type             string
	PreTokenizers    []preTokenizer
	Pattern          struct{ Regex string }
	Behavior         string
	Invert           bool
	IndividualDigits bool  `json:"individual_digits"`
	AddPrefixSpace   bool  `json:"add_prefix_space"`
	UseRegex         *bool `json:"use_regex"`
}

func (p preTokenizer) steps() []preTokenizer {
	if p.Type != "Sequence" {
		return []preTokenizer{p}
	}
	var steps []preTokenizer
	for _, step := range p.PreTokenizers {
		steps = append(steps, step.steps()...)
	}
	return steps
}

func (p preTokenizer) splitters() ([]splitter, error) {
	steps := p.steps()
	if at := slices.IndexFunc(steps, func(p preTokenizer) bool { return p.Type == "ByteLevel" }); at < 0 || at != len(steps)-1 {
		return nil, unsupported("a pre-tokenizer that does not end with ByteLevel")
	}
	var splitters []splitter
	for _, step := range steps {
		pattern := step.Pattern.Regex
		switch {
		case step.Type == "Digits":
			splitters = append(splitters, splitDigits(step.IndividualDigits))
			continue
		case step.Type == "ByteLevel" && step.AddPrefixSpace:
			return nil, unsupported("add_prefix_space")
		case step.Type == "ByteLevel" && step.UseRegex != nil && !*step.UseRegex:
			continue
		case step.Type == "ByteLevel":
			pattern = gpt2Pattern
		case step.Type != "Split":
			return nil, unsupported("the pre-tokenizer %q", step.Type)
		case step.Behavior != "Isolated" || step.Invert || pattern == "":
			return nil, unsupported("a Split other than an isolating regular expression")
		}
		split, err := splitPattern(pattern)
		if err != nil {
			return nil, unsupported("the pattern %q (%v)", pattern, err)
		}
		splitters = append(splitters, split)
	}
	return splitters, nil
}

func splitPattern(pattern string) (splitter, error) {
	if foreignSyntax.MatchString(pattern) {
		return nil, errors.New("its meaning depends on the engine")
	}
	re, err := regexp2.Compile(pattern, regexp2.OptionMaxBacktrackingStackSize(-1))
	if err != nil {
		return nil, err
	}
	return func(text string, cut func(int)) {
		// Matching fails only at a time or stack limit, and neither is set.
		matches, _ := re.FindAllStringIndex(text, -1)
		for _, match := range matches {
			cut(match[0])
			cut(match[1])
		}
	}, nil
}

func splitDigits(individually bool) splitter {
	return func(text string, cut func(int)) {
		previous := utf8.RuneError
		for i, r := range text {
			if digit := unicode.IsNumber(r); digit != unicode.IsNumber(previous) || (digit && individually) {
				cut(i)
			}
			previous = r
		}
	}
}
