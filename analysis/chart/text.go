package chart

import (
	"math"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode"

	stdfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
)

// A style is a font. Ours are sizes and weights of Liberation Sans, which has the
// widths of Arial and Helvetica, so text measured here also fits in a browser.
type style font.Font

var (
	titleStyle = sans(titleSize).bold()
	panelStyle = sans(textSize).bold()
	textStyle  = sans(textSize)
	smallStyle = sans(smallSize)
	plainText  = text.Plain{Fonts: font.DefaultCache}
)

func sans(size float64) style {
	return style{Typeface: "Liberation", Variant: "Sans", Size: font.Length(size)}
}

func (s style) bold() style {
	s.Weight = stdfont.WeightBold
	return s
}

// set returns the style in a colour and an alignment, for gonum.
func (s style) set(hex string, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: rgb(hex, 1), Font: font.Font(s), XAlign: x, YAlign: y, Handler: typesetter{Plain: plainText}}
}

func (s style) face() font.Face { return font.DefaultCache.Lookup(font.Font(s), s.Size) }

func (s style) leading() float64 { return float64(s.Size) * lineSpacing }

func (s style) height(lines []string) float64 { return float64(len(lines)) * s.leading() }

// widths holds what has been measured, as a font is slow to ask and a plot asks again and again.
var widths sync.Map

// width returns the width of the longest line.
func (s style) width(lines ...string) (widest float64) {
	for _, line := range lines {
		width, known := widths.Load([2]any{s, line})
		if !known {
			face := s.face()
			width, _ = widths.LoadOrStore([2]any{s, line}, face.Width(line))
		}
		widest = max(widest, float64(width.(font.Length)))
	}
	return widest
}

// wrap breaks text into lines no wider than width. It keeps the text's own
// line breaks, and splits a word only if that word alone is too wide.
func (s style) wrap(text string, width float64) []string {
	var lines []string
	for paragraph := range strings.Lines(text) {
		line, used := "", 0.0
		for _, piece := range pieces(clean(paragraph, maxText)) {
			if line != "" && used+s.width(strings.TrimRight(piece, " ")) > width {
				lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
			}
			for s.width(strings.TrimRight(piece, " ")) > width {
				head := s.prefix(piece, width)
				lines, piece = append(lines, head), strings.TrimLeft(piece[len(head):], " ")
			}
			line, used = line+piece, used+s.width(piece)
		}
		if line != "" {
			lines = append(lines, strings.TrimRight(line, " "))
		}
	}
	return lines
}

// pieces cuts text after each place where a line may end.
func pieces(text string) []string {
	var all []string
	start, last := 0, ' '
	for i, r := range text {
		if r == ' ' || strings.ContainsRune("-_/+", r) && unicode.IsLetter(last) {
			all, start = append(all, text[start:i+1]), i+1
		}
		last = r
	}
	return append(all, text[start:])
}

// prefix returns the longest start of text that fits, and at least one character.
func (s style) prefix(text string, width float64) string {
	runes := []rune(text)
	return string(runes[:1+sort.Search(len(runes)-1, func(i int) bool { return s.width(string(runes[:i+2])) > width })])
}

// shorten returns text as one line, cut with an ellipsis if it is too wide.
func (s style) shorten(text string, width float64) string {
	text = clean(text, 200)
	if text == "" || s.width(text) <= width {
		return text
	}
	return s.prefix(text, width-float64(s.Size)) + "…"
}

// wrapAtMost wraps text, and cuts what does not fit in n lines.
func (s style) wrapAtMost(text string, width float64, n int) []string {
	lines := s.wrap(text, width)
	if len(lines) > n {
		lines = append(lines[:n-1], s.shorten(strings.Join(lines[n-1:], " "), width))
	}
	return lines
}

// maxText is the most characters drawn of one paragraph.
const maxText = 2000

// clean returns text as one line of at most n printable characters.
func clean(text string, n int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == 0xfffe || r == 0xffff
	}), " "))
	if len(runes) > n {
		return string(runes[:n]) + "…"
	}
	return string(runes)
}

// fixed writes v with a number of decimals and a true minus sign, never as -0.
func fixed(v float64, decimals int) string {
	if math.Abs(v) >= 1e7 || decimals > 6 {
		return strings.Replace(strconv.FormatFloat(v, 'g', 6, 64), "-", "−", 1)
	}
	text := strconv.FormatFloat(math.Abs(v), 'f', decimals, 64)
	if v < 0 && strings.Trim(text, "0.") != "" {
		return "−" + text
	}
	return text
}
