package gallery

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"

	"beliefscope/analysis/figures"
	"beliefscope/data/schema"
	"beliefscope/internal/need"
	"beliefscope/recorder/plantedtest"
)

func TestThePageDrawsFromAFileAndKeepsTextAsText(t *testing.T) {
	chromium := launcher.New().Bin(need.Chromium(t)).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-component-update").Set("host-resolver-rules", "MAP * ~NOTFOUND")
	rec := plantedtest.Record(t, "matrix-type", "gapped", 60, 0, 8)
	const markup = `<!--<script><b id="markup">bold`
	rec.Manifest.Model.Name = markup
	figure, err := figures.BuildFrom("belief-layers", rec)
	if err != nil {
		t.Fatal(err)
	}
	var html bytes.Buffer
	if err := Write(&html, []Drawn{{Figure: figure}}, []Absent{{"belief-hops", errors.New("</pre>" + markup)}}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "index.html")
	if err := os.WriteFile(path, html.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}

	defer chromium.Cleanup()
	browser := rod.New().ControlURL(chromium.MustLaunch()).MustConnect()
	defer browser.MustClose()
	// The page's own policy forbids every request, so what it draws is offline.
	page := browser.MustPage("file://" + path).Timeout(2 * time.Minute)
	page.MustElement("body[data-drawn]")
	if charts := page.MustElements(".chart svg"); len(charts) != 3 || !strings.Contains(*charts[0].MustAttribute("class"), "marks") {
		t.Errorf("%d charts were drawn, want 3", len(charts))
	}
	text := page.MustElement("body").MustText()
	if page.MustHas("#markup") || strings.Count(text, markup) < 2 || !strings.Contains(text, string(figure.Claims[0].Verdict())) {
		t.Errorf("the page reads:\n%s", text)
	}
}

func TestTheSummaryCountsDoubtsByTheirCause(t *testing.T) {
	doubted := func(cause, words string) figures.Claim {
		return figures.Claim{Subject: schema.LanguageModel, Deciding: true, Player: words, Doubt: words, Doubts: []figures.Doubt{{Cause: cause}}}
	}
	f := figures.Figure{Claims: []figures.Claim{doubted("it is mute", "a"), doubted("it cannot play, or count", "b"), doubted("it cannot play, or count", "c")}}
	if got := summarise(Drawn{Figure: f}); got.Why != "Because it cannot play, or count, on b, c" {
		t.Errorf("got %+v", got)
	}
}

func TestTheGlossaryIsTheManuals(t *testing.T) {
	var page bytes.Buffer
	if err := Write(&page, nil, nil); err != nil || !strings.Contains(page.String(), "<dt>Probe</dt><dd>A linear classifier") || len(glossary()) < 30 {
		t.Errorf("the page has %d terms, and the error %v", len(glossary()), err)
	}
}
