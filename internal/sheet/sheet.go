// Package sheet keeps text from being run as a formula by a spreadsheet.
package sheet

import (
	"strconv"
	"strings"
)

// Text returns s as the content of a CSV cell. If a spreadsheet would run it,
// an apostrophe goes in front. Signed numbers are left alone.
func Text(s string) string {
	rest := strings.TrimLeft(s, " \t\r\n")
	if rest == "" || !strings.ContainsRune("=+-@", rune(rest[0])) {
		return s
	}
	if _, err := strconv.ParseFloat(rest, 64); err == nil && strings.Trim(rest, "+-.0123456789eE") == "" {
		return s
	}
	return "'" + s
}
