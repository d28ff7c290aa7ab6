package chat

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"
)

// cutoff finds where a template tells the model the month in which its knowledge ends.
var cutoff = regexp.MustCompile(`Knowledge Cutoff Date: (\w+ \d{4})`)

// today is 26 July 2024, which Llama 3.1's template states by default, or else the
// first 26 July after the cut-off that the template states.
func today(template string) time.Time {
	day := time.Date(2024, time.July, 26, 0, 0, 0, 0, time.UTC)
	if stated := cutoff.FindStringSubmatch(template); stated != nil {
		month, _ := time.Parse("January 2006", stated[1]) // anything else is no cut-off
		for day.Before(month.AddDate(0, 1, 0)) {
			day = day.AddDate(1, 0, 0)
		}
	}
	return day
}

// strftime is a template's strftime_now at the start of that day.
func strftime(day time.Time) jinja.Value {
	fields := []string{"%%", "%"}
	for field, layout := range map[string]string{
		"%Y": "2006", "%y": "06", "%m": "01", "%-m": "1", "%d": "02", "%-d": "2", "%e": "_2", "%F": time.DateOnly,
		"%b": "Jan", "%B": "January", "%a": "Mon", "%A": "Monday", "%H": "15", "%M": "04", "%S": "05",
	} {
		fields = append(fields, field, day.Format(layout))
	}
	return jinja.NewCallable("strftime_now", func(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
		if len(args) != 1 || !args[0].IsString() {
			return jinja.None(), errors.New("strftime_now takes one format")
		}
		return jinja.NewString(strings.NewReplacer(fields...).Replace(args[0].AsString())), nil
	})
}
