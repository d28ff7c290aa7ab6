package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A number's decimal mark is a point or a comma.
type mark int

const (
	point mark = iota
	comma
)

var (
	typographic = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
	swapMarks   = strings.NewReplacer(",", ".", ".", ",")
	ungroup     = strings.NewReplacer(",", "", " ", "", "'", "")
	grouped     = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+)(\.\d+)?$`)
	wrapped     = regexp.MustCompile(`\b(?:torch\.)?(?:tensor|array|(?:np|numpy)\.(?:float|u?int)\d+)\(([^(),\[\]]+|\[[^()\[\]]*\])(?:,[^()]*)?\)|\bnp\.(True|False)_`)
)

// bare takes off the spaces around a value, and what NumPy and PyTorch print around
// one, as in np.float64(0.2) and tensor([0.2, 0.8], device='cuda:0').
func bare(text string) string {
	text = strings.TrimSpace(text)
	if text != "" && strings.ContainsAny(text[len(text)-1:], ")]_") && strings.ContainsAny(text, "(_") {
		return wrapped.ReplaceAllString(text, "$1$2")
	}
	return text
}

// Number reads a number with a decimal point, as Python prints it too.
func Number(text string) (float64, bool) {
	n := parseNumber(bare(text), point)
	return toFloat(n), n != nil
}

// maxListBytes bounds the memory that one cell takes as a list.
const maxListBytes = 16 << 20

// parseNumber returns an int or a float64, or nil if text is no number with
// that decimal mark. Codes are not numbers: 007, or digits past 64 bits.
func parseNumber(text string, decimal mark) any {
	if strings.Trim(text, "0123456789+-") != "" {
		if len(text) > 400 {
			return nil
		}
		text = typographic.Replace(text)
		if decimal == comma {
			text = swapMarks.Replace(text)
		}
		if strings.ContainsAny(text, ", '") && grouped.MatchString(text) {
			text = ungroup.Replace(text)
		}
	}
	if text == "" || strings.Trim(text, "0123456789+-.eE") != "" || hasLeadingZero(text) {
		return nil
	}
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
	} else if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return nil
}

func hasLeadingZero(text string) bool {
	text = strings.TrimLeft(text, "+-")
	return len(text) > 1 && text[0] == '0' && '0' <= text[1] && text[1] <= '9'
}

// isCode reports whether text is all digits.
func isCode(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isNumber(text string) bool {
	return parseNumber(text, point) != nil || parseNumber(text, comma) != nil
}

// anyNumber reads text with whichever mark fits, or gives 0.
func anyNumber(text string) float64 {
	if n := parseNumber(text, point); n != nil {
		return toFloat(n)
	}
	return toFloat(parseNumber(text, comma))
}

func toFloat(number any) float64 {
	if n, ok := number.(int); ok {
		return float64(n)
	}
	f, _ := number.(float64)
	return f
}

// IsMissing reports whether text stands for no value among numbers.
func IsMissing(text string) bool {
	if len(text) > 8 {
		return false
	}
	switch strings.ToLower(text) {
	case "", "na", "n/a", "nan", "-nan", "<na>", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?":
		return true
	}
	return false
}

func isInfinite(text string) bool {
	text = strings.TrimLeft(text, "+-")
	return strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}

// parseNumberList reads a list as JSON, Python or NumPy prints one.
func parseNumberList(text string) ([]float64, bool) {
	if len(text) > maxListBytes || !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return nil, false
	}
	inside := text[1 : len(text)-1]
	items := strings.Fields(inside)
	if strings.Contains(inside, ",") {
		items = strings.Split(inside, ",")
	}
	list := make([]float64, len(items))
	for i, item := range items {
		item = strings.TrimSpace(item)
		if n := parseNumber(item, point); n != nil {
			list[i] = toFloat(n)
		} else if list[i] = math.NaN(); item == "" || !IsMissing(item) {
			return nil, false
		}
	}
	return list, true
}
