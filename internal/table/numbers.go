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
)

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

// isMissing reports whether text stands for no value among numbers.
func isMissing(text string) bool {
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
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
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
		} else if list[i] = math.NaN(); item == "" || !isMissing(item) {
			return nil, false
		}
	}
	return list, true
}
