package chart

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	stdfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"gonum.org/v1/plot/font"
)

// A style is a size and weight of Liberation Sans. That font has the widths
// of Arial and Helvetica, so text measured here also fits in a browser.
type style struct {
	size float64
	bold bool
}

var (
	titleStyle = style{titleSize, true}
	panelStyle = style{textSize, true}
	textStyle  = style{textSize, false}
	smallStyle = style{smallSize, false}
)

var regularFont, boldFont = lazyFont(liberationsansregular.TTF), lazyFont(liberationsansbold.TTF)

func lazyFont(ttf []byte) func() *sfnt.Font {
	return sync.OnceValue(func() *sfnt.Font {
		f, err := sfnt.Parse(ttf)
		if err != nil {
			panic("chart: the built-in font is damaged: " + err.Error())
		}
		return f
	})
}

func (s style) face() font.Face {
	if s.bold {
		return font.Face{Font: font.Font{Typeface: "LiberationSans", Weight: stdfont.WeightBold, Size: font.Length(s.size)}, Face: boldFont()}
	}
	return font.Face{Font: font.Font{Typeface: "LiberationSans", Size: font.Length(s.size)}, Face: regularFont()}
}

func (s style) leading() float64 { return s.size * lineSpacing }

func (s style) height(lines []string) float64 { return float64(len(lines)) * s.leading() }

// width returns the width of the longest line.
func (s style) width(lines ...string) float64 {
	var widest float64
	for _, line := range lines {
		sum, before := 0.0, rune(-1)
		for _, r := range line {
			sum, before = sum+letterPair{s.bold, before, r}.advance(), r
		}
		widest = max(widest, sum)
	}
	return widest * (s.size / fontUnits)
}

// fontUnits is the size at which the fonts' own measures are whole numbers.
const fontUnits = 2048

// A letterPair is a character and the one before it, which is negative if there is none.
type letterPair struct {
	bold         bool
	before, this rune
}

// advances holds what has been measured, as a font is slow to ask and wrapping asks again and again.
var advances sync.Map

// advance is the width that the character adds, in fontUnits.
func (p letterPair) advance() float64 {
	if known, ok := advances.Load(p); ok {
		return known.(float64)
	}
	face, before := style{size: fontUnits, bold: p.bold}.face(), ""
	if p.before >= 0 {
		before = string(p.before)
	}
	added := float64(face.Width(before+string(p.this)) - face.Width(before))
	advances.Store(p, added)
	return added
}

// wrap breaks text into lines no wider than width. It keeps the text's own
// line breaks, and splits a word only if that word alone is too wide.
func (s style) wrap(text string, width float64) []string {
	var lines []string
	for paragraph := range strings.Lines(text) {
		line := ""
		for _, piece := range pieces(clean(paragraph, maxText)) {
			if line != "" && s.width(strings.TrimRight(line+piece, " ")) > width {
				lines = append(lines, strings.TrimRight(line, " "))
				line = ""
			}
			line += piece
			for s.width(strings.TrimRight(line, " ")) > width {
				head := s.prefix(line, width)
				lines, line = append(lines, head), strings.TrimLeft(line[len(head):], " ")
			}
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
	end := 0
	for i := range text {
		if end > 0 && s.width(text[:i]) > width {
			break
		}
		end = i
	}
	if end == 0 {
		return text
	}
	return text[:end]
}

// shorten returns text as one line, cut with an ellipsis if it is too wide.
func (s style) shorten(text string, width float64) string {
	text = clean(text, 200)
	if s.width(text) <= width {
		return text
	}
	return s.prefix(text, width-s.size) + "…"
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

// number writes v for a reader, to four significant digits or as a whole number.
func number(v float64) string {
	if math.Abs(v) < 1e15 && (v == math.Trunc(v) || math.Abs(v) >= 1000) {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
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
