package endtoend_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
)

// testGallery draws every figure, for the shipped recordings and the trained players.
func testGallery(t *testing.T, in installation) {
	if out, err := in.command("figures", "--out", "gallery").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	folder := filepath.Join(in.dir, "gallery")
	t.Run("verdicts", func(t *testing.T) { checkPlayersVerdicts(t, filepath.Join(folder, "claims.json")) })

	for _, width := range []int{400, 1280} {
		page := newPage(t).Timeout(patience).MustSetViewport(width, 900, 1, false).MustNavigate("file://" + filepath.Join(folder, "index.html"))
		page.MustElement("body[data-drawn]")
		if findings := len(page.MustElements("nav .finding")); findings != len(figures.IDs()) {
			t.Errorf("the first screen has %d findings", findings)
		}
		if most := page.MustEval(`() => Math.max(...[...document.querySelectorAll("section")].map(s => s.querySelectorAll(":scope > figure").length))`).Int(); most != 2 {
			t.Errorf("a finding shows %d charts unfolded", most)
		}
		faults := page.MustEval(`() => {
			document.querySelectorAll("details").forEach(d => d.open = true)
			const faults = [], width = document.documentElement.clientWidth
			if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways")
			for (const figure of document.querySelectorAll("figure")) {
				const name = figure.querySelector(".files a").getAttribute("href"), svg = figure.querySelector("svg.marks")
				if (!svg) { faults.push(name + " is not drawn"); continue }
				const box = svg.getBoundingClientRect(), scale = box.width / svg.getAttribute("width")
				if (box.right > width) faults.push(name + " is clipped")
				if (scale < 0.8) faults.push(name + " is shrunk to " + scale.toFixed(2))
			}
			return faults
		}`)
		for _, fault := range faults.Arr() {
			t.Errorf("at %d pixels, %s", width, fault.Str())
		}
		checkGalleryClick(tab{page, t})
	}
}

// checkGalleryClick goes from a point of a shipped recording to its prompt.
func checkGalleryClick(p tab) {
	point := p.MustEval(`() => {
		const mark = [...document.querySelectorAll("#belief-layers .role-mark path")].findLast(e => e.__data__?.datum?.opens && !e.closest(".control"))
		mark.dispatchEvent(new MouseEvent("click", {bubbles: true}))
		return mark.__data__.datum.opens
	}`)
	rec, err := data.Open(point.Get("recording").Str())
	if err != nil {
		p.t.Fatal(err)
	}
	got := p.MustElement(".beliefscope-episode details[open] pre").MustProperty("textContent").Str()
	for row, episode := range rec.Episodes() {
		if want, _ := rec.Prompt(row); episode == point.Get("episode").Int() && got == want {
			return
		}
	}
	p.t.Errorf("the point %v shows the prompt %q", point, got)
}

func checkPlayersVerdicts(t *testing.T, file string) {
	var claims []struct {
		Figure, Model, Measure string
		Verdict                figures.Verdict
		Deciding               bool
	}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &claims)
	}
	if err != nil {
		t.Fatal(err)
	}
	silent := figures.IDs()
	for _, c := range claims {
		if !c.Deciding || !strings.Contains(c.Model, "(trained player)") {
			continue
		}
		if c.Verdict == figures.Agrees || c.Verdict == figures.Disagrees {
			silent = slices.DeleteFunc(silent, func(id string) bool { return id == c.Figure })
		}
		// Every finding of Broken links is a flaw, but that the states hold a belief.
		if strings.HasPrefix(c.Model, "trained:wired") && c.Verdict == figures.Agrees && c.Figure != "belief-layers" {
			t.Errorf("%s finds a flaw in trained:wired: %s", c.Figure, c.Measure)
		}
	}
	if len(silent) > 3 {
		t.Errorf("no player settles %v", silent)
	}
}
