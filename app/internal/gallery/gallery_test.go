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
	"beliefscope/analysis/stats"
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

func TestTheSummarysReasonIsTrueOfTheSubjectThatItNames(t *testing.T) {
	claim := func(model string, low, high float64, cause string) figures.Claim {
		return figures.Claim{Subject: schema.LanguageModel, Deciding: true, Leads: model == "large", Player: model, Doubt: cause,
			Ours: stats.Estimate{Low: low, High: high}, Expected: figures.Above(0)}
	}
	mute := []figures.Claim{claim("a", 1, 2, "it is mute"), claim("b", 1, 2, "it is mute")}
	for want, claims := range map[string][]figures.Claim{
		"uninformative: On large, there is no control":                                  append(mute, claim("large", 1, 2, "there is no control")),
		"inconclusive: The interval is too wide on large. Absent or too small on small": {claim("small", -2, -1, ""), claim("large", -1, 1, "")},
		"in part: Absent or too small on large. Found on small":                         {claim("small", 1, 2, ""), claim("large", -2, -1, "")},
		"reproduced: Found on large, small":                                             {claim("small", 1, 2, ""), claim("large", 1, 2, "")},
	} {
		if got := summarise(Drawn{Figure: figures.Figure{Claims: claims}}); got.Word+": "+got.Why != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	if got := (paper{Sections: []section{{Drawn: Drawn{Figure: figures.Figure{Describes: true}}}, {}}}).Count(); !strings.HasPrefix(got, "0 of 1 ") {
		t.Errorf("a map is counted: %s", got)
	}
}

func TestTheGlossaryIsTheManuals(t *testing.T) {
	var page bytes.Buffer
	if err := Write(&page, nil, nil); err != nil || !strings.Contains(page.String(), "<dt>Probe</dt><dd>A linear classifier") || len(glossary()) < 30 {
		t.Errorf("the page has %d terms, and the error %v", len(glossary()), err)
	}
}
