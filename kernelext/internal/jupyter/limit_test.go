package jupyter

import (
	"strings"
	"testing"
)

// limited returns the text that passes a limiter, and the number of messages of each type.
func limited(feed func(pass func(kind string, content Object))) (string, map[string]int) {
	var text strings.Builder
	counts := map[string]int{}
	l := Limiter{Request: NewRequest("s", "execute_request", Object{}), Send: func(m Message) {
		var stream struct{ Text string }
		m.Decode(&stream)
		text.WriteString(stream.Text)
		counts[m.Header.Type]++
	}}
	feed(func(kind string, content Object) { l.Pass(l.Request.Answer(kind, content)) })
	l.Finish()
	return text.String(), counts
}

func TestLimiterKeepsTheStartAndTheEnd(t *testing.T) {
	text, counts := limited(func(pass func(string, Object)) {
		for range maxLines {
			pass("stream", Object{"name": "stdout", "text": "1\n1\n1\n"})
		}
		pass("stream", Object{"name": "stderr", "text": "Error: why\n"})
	})
	head, rest, _ := strings.Cut(text, "\n[A cell shows at most")
	if head != strings.Repeat("1\n", maxLines) || !strings.HasSuffix(rest, "Error: why\n") || len(rest) > 2*tailBytes || counts["stream"] > 4 {
		t.Errorf("%d bytes, then %d, in %v", len(head), len(rest), counts)
	}
}

func TestLimiterCutsALineThatNeverEnds(t *testing.T) {
	text, _ := limited(func(pass func(string, Object)) {
		for range 3 * maxLines {
			pass("stream", Object{"name": "stdout", "text": "x"})
		}
	})
	if at := strings.Index(text, "\n[A cell shows at most"); at != maxLines-1 {
		t.Errorf("the line is cut at %d", at)
	}
}

func TestLimiterCutsBetweenCharacters(t *testing.T) {
	text, _ := limited(func(pass func(string, Object)) {
		pass("stream", Object{"name": "stdout", "text": strings.Repeat("€", maxText/2)})
	})
	if len(text) > maxText+2*tailBytes || len(text) < maxText || strings.Contains(text, "\uFFFD") {
		t.Errorf("%d bytes, with a broken character at %d", len(text), strings.Index(text, "\uFFFD"))
	}
}

func TestLimiterCountsDisplaysButNotUpdates(t *testing.T) {
	text, counts := limited(func(pass func(string, Object)) {
		for range maxDisplays + 5 {
			pass("display_data", Object{})
			pass("update_display_data", Object{})
		}
	})
	if counts["display_data"] != maxDisplays || counts["update_display_data"] != maxDisplays+5 || strings.Count(text, "at most") != 1 {
		t.Errorf("%v, and %q", counts, text)
	}
}
