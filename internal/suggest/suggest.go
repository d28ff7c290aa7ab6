// Package suggest words the end of a message about a name that was not found.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Among proposes the name nearest to wrong, if one is near, and lists the names.
func Among(wrong string, names []string) string {
	if len(names) == 0 {
		return "there are none"
	}
	best, least := "", max(2, len(wrong)/3)+1
	for _, name := range names {
		if len(wrong) > 200 || len(name) > 200 {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); d < least && d < len(wrong) {
			best, least = name, d
		}
	}
	if best == "" {
		return "there are " + Quoted(names)
	}
	return fmt.Sprintf("did you mean %q? There are %s", best, Quoted(names))
}

// Quoted lists the first few dozen names, each in quotes.
func Quoted(names []string) string {
	const most = 40
	var parts []string
	for _, name := range names[:min(most, len(names))] {
		parts = append(parts, fmt.Sprintf("%.80q", name))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}
