package front

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// history is what the kernel has run since it started, which explains an error.
type history struct {
	// count is the number of the latest cell.
	count int
	// code holds each cell by its number.
	code map[int]string
	// computed holds the top-level variables whose value comes from a call.
	computed map[string]bool
}

var (
	computedVar = regexp.MustCompile(`(?m)^(?:var |\t)(\w+)[^=:\n]*= .*\(`)
	varBlock    = regexp.MustCompile(`(?m)^var (?:\((?s:.*?)^\)|.*)`)
	startOfMain = regexp.MustCompile(`(?m)^(?:%%|%main|func main\()`)
)

// splitCell returns what GoNB keeps of a cell, and what it runs once.
func splitCell(code string) (kept, main string) {
	if at := startOfMain.FindStringIndex(code); at != nil {
		return code[:at[0]], code[at[0]:]
	}
	return code, ""
}

// add notes a cell. GoNB keeps the declarations only of one that compiles.
func (h *history) add(count int, code string, compiled bool) {
	if h.code == nil {
		h.code, h.computed = map[int]string{}, map[string]bool{}
	}
	h.count, h.code[count] = count, code
	for line := range strings.Lines(code) {
		switch mark, name, rest := command(line); mark + name {
		case "%reset":
			clear(h.computed)
		case "%rm", "%remove":
			for _, forgotten := range strings.Fields(rest) {
				delete(h.computed, forgotten)
			}
		}
	}
	if kept, _ := splitCell(code); compiled {
		for _, match := range computedVar.FindAllStringSubmatch(strings.Join(varBlock.FindAllString(kept, -1), "\n"), -1) {
			h.computed[match[1]] = true
		}
	}
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// GoNB gives a place, some lines of the program that it wrote, and the compiler's message.
	placed = regexp.MustCompile(`(?s)^Cell\[(\d+)\]: Line (\d+)\n(.*)\n([^\n]*)$`)
	caret  = regexp.MustCompile(`(?m)^(.*)\n( *)\^$`)
	// initFailure is how a panic, or show.Check, says that main had not started.
	initFailure = regexp.MustCompile(`(?m)^(main\.init\(\)|Error in a top-level var: )`)
	undefined   = regexp.MustCompile(`^undefined: (\w+)$`)
	unused      = regexp.MustCompile(`^declared and not used: (\w+)`)
)

// explain rewrites the traceback of the latest cell, which did not compile: each
// message comes with the user's own line, and the remedies follow.
func (h *history) explain(traceback []string) []string {
	var lines, remedies []string
	for _, entry := range traceback {
		entry = colours.ReplaceAllString(entry, "")
		match := placed.FindStringSubmatch(entry)
		if match == nil {
			// "# notebook" names the package that GoNB wrote.
			if entry != "" && entry != "# notebook" {
				lines = append(lines, entry)
			}
			continue
		}
		count, _ := strconv.Atoi(match[1])
		line, _ := strconv.Atoi(match[2])
		place := fmt.Sprintf("Line %d", line)
		if count != h.count {
			place = fmt.Sprintf("Cell [%d], line %d", count, line)
		}
		lines = append(append(lines, place+": "+match[4]), h.quote(count, line, match[3])...)
		if remedy := h.remedy(count, match[4]); remedy != "" && !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	return append(lines, remedies...)
}

// quote returns a line of a cell, and a caret under it if GoNB's context has one under the same text.
func (h *history) quote(count, line int, context string) []string {
	lines := strings.Split(h.code[count], "\n")
	if line < 1 || line > len(lines) {
		return nil
	}
	text := strings.TrimSpace(lines[line-1])
	quoted := []string{"    " + text}
	if match := caret.FindStringSubmatch(context); match != nil && strings.TrimSpace(match[1]) == text {
		if column := len(match[2]) - strings.Index(match[1], text); column >= 0 && column <= len(text) {
			quoted = append(quoted, strings.Repeat(" ", 4+len([]rune(text[:column])))+"^")
		}
	}
	return quoted
}

func (h *history) remedy(count int, message string) string {
	if count != h.count {
		return fmt.Sprintf("What cell [%d] declares is part of every later cell. Correct it, or forget it with %%rm NAME.", count)
	}
	if _, main := splitCell(h.code[count]); strings.HasPrefix(message, "expected declaration") && main == "" {
		return "Put a line that holds only %% above the statements. Functions, types and imports go above that line."
	}
	if match := unused.FindStringSubmatch(message); match != nil {
		return fmt.Sprintf("Go refuses a variable that nothing uses. Show it with show.Value(%s), or name it _.", match[1])
	}
	match := undefined.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	name := match[1]
	declares := regexp.MustCompile(`(?m)^\s*(?:(?:\w+, *)*` + name + `(?:, *\w+)* *:=|var ` + name + `\b)`)
	for _, earlier := range slices.Backward(slices.Sorted(maps.Keys(h.code))) {
		if _, main := splitCell(h.code[earlier]); declares.MatchString(main) {
			if earlier == count {
				return ""
			}
			return fmt.Sprintf("%[1]s was a variable of cell [%[2]d], and ended with it. Compute it again, or call show.Keep(%[1]q, %[1]s) there "+
				"and %[1]s := show.Kept[TYPE](%[1]q) here.", name, earlier)
		}
	}
	return "If a cell above declares " + name + ", run that cell first: the kernel forgets everything when it restarts."
}

// initRemedy is for a cell that failed while it set the top-level variables.
func (h *history) initRemedy() string {
	names := "NAME"
	if len(h.computed) > 0 {
		names = strings.Join(slices.Sorted(maps.Keys(h.computed)), " ")
	}
	return "A top-level var is set again in every cell, so one that fails stops them all. Correct it, or forget it with %rm " + names + "."
}
