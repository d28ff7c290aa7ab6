package matrix

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

const payoffForm = `NFG 1 R "Saved by \"Gambit\"" { "1" "2" } { 2 3 }
"a comment
on two lines"
1/3 1  0.25 4  # the first column
-2 2  5 -5/2  0 3  7e0 +6
`

func load(t *testing.T, text string) (Game, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.nfg")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return LoadNFG(path)
}

func TestBothFormsHoweverSaved(t *testing.T) {
	outcomeForm, err := os.ReadFile("testdata/gambit.nfg") // from reference/equilibria.py
	if err != nil {
		t.Fatal(err)
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + payoffForm)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	row, column := [][]float64{{1.0 / 3, -2, 0}, {0.25, 5, 7}}, [][]float64{{1, 2, 3}, {4, -2.5, 6}}
	for name, text := range map[string]string{
		"outcome form": string(outcomeForm),
		"payoff form":  payoffForm,
		"Windows":      "\ufeff" + strings.ReplaceAll(payoffForm, "\n", "\r\n"),
		"old Mac":      strings.ReplaceAll(payoffForm, "\n", "\r"),
		"UTF-16":       string(wide),
		"pasted":       strings.NewReplacer("-", "\u2212", "  ", "\u00a0").Replace(payoffForm),
	} {
		g, err := load(t, text)
		if err != nil || g.Title != `Saved by "Gambit"` || !reflect.DeepEqual(g.Row, row) || !reflect.DeepEqual(g.Column, column) {
			t.Errorf("%s: got %+v, %v", name, g, err)
		}
	}
}

func TestOutcomeZeroPaysNothing(t *testing.T) {
	g, err := load(t, `NFG 1 R "" {"a" "b"} {{"up" "down"} {"left"}} {{"win" 1, 2}} 0 1`)
	if err != nil || !reflect.DeepEqual(g.Column, [][]float64{{0}, {2}}) || g.Action(0, 1) != "down" {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestMalformedFiles(t *testing.T) {
	const head = `NFG 1 R "t" { "a" "b" }` + "\n"
	for text, want := range map[string]string{
		"":                                  "game.nfg:1: found the end of the file",
		`EFG 2 R "t"`:                       "extensive-form",
		`NFG 1 R "t`:                        "never closed",
		"NFG 1 R \"caf\xe9\"":               "game.nfg:1: not UTF-8",
		`NFG 1 R "t" { "a" "b" "c" }`:       "3 players",
		head + "{ 2 0 }":                    "game.nfg:2: player 2 has 0 strategies",
		head + "{ 99999 99999 }":            "give 1 to 1000",
		head + "{ 2 -2 }":                   "whole number",
		head + "{ 2 2 }\n1 1 2 2":           "stop after 2 of the 2x2",
		head + "{ 1 1 }\n1 1\n\n2":          `game.nfg:5: found "2" after the last`,
		head + "{ 1 1 }\n0,5 1":             "after the last",
		head + "{ 1 1 }\n1/0 1":             `game.nfg:3: found "1/0"`,
		head + "{ 1 1 } NaN 1":              "finite number",
		head + "{ 1 1 } 1e999 1":            "finite number",
		head + "{ 1 1 } 0x1p2 1":            "finite number",
		head + `{ 1 1 } { { "" 1, 2 } } 2`:  "outcome 2 is not listed",
		head + `{ 1 1 } { { "" 1 2 3 } } 1`: "two payoffs",
		head + strings.Repeat(" ", maxFile): "limit of 4 MiB",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzNFG(f *testing.F) {
	f.Add(payoffForm)
	f.Add(`NFG 1 R "" {"a" "b"} {{"u" "d"} {"l" "r"}} "" {{"" 1, 2} {"" -1/2, 2e3}} 0 1 2 1`)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := parseNFG(text, "game.nfg")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "game.nfg:") {
				t.Errorf("the error %q names no place", err)
			}
			return
		}
		if rows, columns := g.Size(); rows+columns <= 8 && len(solve(t, g).Equilibria) == 0 {
			t.Errorf("%+v has no equilibrium", g)
		}
	})
}
