package show

import (
	"fmt"
	"html"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/data"
)

var buttonValue = regexp.MustCompile(`value="([^"]*)">(‹ Previous|Next ›)`)

// press returns what a button of the viewer leads to.
func press(t *testing.T, shown []bundle, label string) []bundle {
	t.Helper()
	for _, match := range buttonValue.FindAllStringSubmatch(joined(shown, protocol.MIMETextHTML), -1) {
		if strings.Contains(match[2], label) {
			return Must(Clicked([]byte(html.UnescapeString(match[1]))))
		}
	}
	return nil
}

func TestPagingKeepsToTheView(t *testing.T) {
	view := Must(Must(coinGame(t, 1, 2).Where("coin", "heavy")).Where("step", 2))
	shown := capture(func() { Episode(view, 54) })
	for _, step := range []struct {
		button string
		want   int
	}{{"Next", 56}, {"Next", 58}, {"Previous", 56}, {"Next", 58}} {
		shown = press(t, shown, step.button)
		text := joined(shown, protocol.MIMETextPlain)
		if wantInOrder(t, text, fmt.Sprintf("Episode %d of", step.want), "its 30 episodes", "At step 2"); strings.Contains(text, "At step 1") {
			t.Errorf("episode %d shows a row that the view leaves out", step.want)
		}
	}
	if press(t, shown, "Next") != nil {
		t.Error("a button leads past the last episode")
	}
}

func TestAClickUnfoldsItsStep(t *testing.T) {
	rec := coinGame(t, 1, 2, 3)
	shown := Must(Clicked(fmt.Appendf(nil, `{"recording": %q, "episode": 7, "step": 2}`, rec.Address())))
	wantInOrder(t, joined(shown, protocol.MIMETextHTML), "Episode 7 of", `"1"><details>`, `"2"><details open`, `"3"><details>`)
	for click, want := range map[string]string{
		`{"recording": "gone#000000000000"}`:                                "has changed or moved",
		fmt.Sprintf(`{"recording": %q, "episode": 99}`, rec.Address()):      "no episode 99",
		fmt.Sprintf(`{"recording": %q, "episode": 0.5}`, rec.Address()):     "whole numbers",
		fmt.Sprintf(`{"recording": %q, "rows": "AAAA"}`, rec.Address()):     "damaged",
		fmt.Sprintf(`{"recording": %q, "hidden": ["cion"]}`, rec.Address()): "cion",
	} {
		if _, err := Clicked([]byte(click)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", click, err, want)
		}
	}
}

func TestEpisodeWithoutStates(t *testing.T) {
	out := filepath.Join(t.TempDir(), "served")
	Must(data.Pack(t.Context(), coinGame(t, 1, 2).Address(), out, data.PackOptions{NoStates: true}))
	shown := press(t, capture(func() { Episode(Must(data.Open(out)), 3) }), "Next")
	text := joined(shown, protocol.MIMETextPlain)
	wantInOrder(t, text, "Episode 4 of served", "The exact prompt", "exact posterior", "verbal")
	if len(shown) != 4 || strings.Contains(text, "Warning") || strings.Contains(text, "internal") {
		t.Errorf("%d outputs:\n%s", len(shown), text)
	}
}
