package gamefile

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var ford = string(must(os.ReadFile("testdata/ford.yaml")))

func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(ford) }

func TestTheManualShowsTheTestedFile(t *testing.T) {
	if !strings.Contains(string(must(os.ReadFile("../../docs/adding-a-game.md"))), ford) {
		t.Error("docs/adding-a-game.md does not hold testdata/ford.yaml")
	}
}

func TestNamesStayNames(t *testing.T) {
	g := must(parse("names.yaml", edited("low", "yes", "normal", "no", "high", "1", "dry", "null", "wet", "010", "ferry", "1.50", "ford", "true")))
	got := slices.Concat([]string{g.Name()}, g.hidden.Options, g.observations, g.action.Options)
	if want := strings.Fields("true yes no 1 null 010 true 1.50"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOrderAndLayoutChangeNothing(t *testing.T) {
	want := lastMoment(must(parse("ford.yaml", ford)), 1)
	for _, text := range []string{
		"---\n" + ford + "---\n",
		edited("{dry: 0.5, wet: 0.5}", "\n      wet: 1/2\n      dry: '.5'"),
		edited("{low: 5, normal: 2, high: -6}", "{high: -6, low: +5, normal: 2.0}"),
	} {
		if got := lastMoment(must(parse("ford.yaml", text)), 1); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v from\n%s", got, text)
		}
	}
}

func TestTextIsOnlyText(t *testing.T) {
	const rules = `{{range 1000000000}}{{printf "%s"}}{{end}} {{.Observation}} %d`
	g := must(parse("text.yaml", edited("rules: You", "rules: |\n  "+rules, "dry", `"{{.Round}}%s"`)))
	if text := lastMoment(g, 1).Text; !strings.HasPrefix(text, rules) || !strings.Contains(text, "reports {{.Round}}%s ground") {
		t.Errorf("got %s", text)
	}
}

func TestFaultsGetTheLineAndTheRemedy(t *testing.T) {
	bomb := "- &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("    - &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	const prior = "{low: 0.3, normal: 0.4, high: 0.3}"
	for text, want := range map[string]string{
		edited("normal: 0.4", "normal: 0.5"):                       ":7: hidden.prior has chances that sum to 1.1: make them sum to 1",
		edited("wet: 0.85", "wet: 0.8"):                            ":14: observations.chances.high has chances that sum to 0.95",
		edited("dry: 0.5, wet: 0.5", "dry: 1.5, wet: -0.5"):        ":13: observations.chances.normal has a negative chance",
		edited("chances:", "chanses:"):                             `:11: observations has the unknown key "chanses": did you mean "chances"?`,
		edited("wet: 0.5", "wett: 0.5"):                            `:13: observations.chances.normal has the unknown key "wett": did you mean "wet"?`,
		edited("  lead: It is\n", "  lead: It is\n  lead: It's\n"): `:7: hidden has "lead" twice: keep one`,
		edited("ferry:", "Ford:"):                                  `:20: action.payoffs has "Ford" twice`,
		edited(", high: -6", ""):                                   `:19: action.payoffs.ford lacks "high": add it`,
		edited("high: -6", "high: "):                               `:19: action.payoffs.ford.high is "": write a number`,
		edited("high: -6", "high: NaN"):                            `:19: action.payoffs.ford.high is "NaN"`,
		edited("high: -6", "high: 1/0"):                            `:19: action.payoffs.ford.high is "1/0"`,
		edited("high: -6", "high: 1"):                              ":19: action.payoffs.ford is always best",
		edited("0.85", "0.5", "0.15", "0.5"):                       `:19: action.payoffs leave one action, such as "ferry", always best`,
		edited("    ferry: {low: 1, normal: 1, high: 1}\n", ""):    ":19: action.payoffs has fewer than two names",
		edited("[4, 10]", "[10, 4]"):                               ":9: observations.count is [10 4]: give",
		edited("[4, 10]", "1000"):                                  ":9: observations.count is [1000]: give a whole number from 1 to 100",
		edited("[4, 10]", "[]"):                                    ":9: observations.count is a list of 0",
		edited("ground", "{{range 9}}{{end}}"):                     ":10: observations.text is",
		edited("{{.Observation}}", "some"):                         "write it with {{.Observation}}",
		edited(`"A scout reports `, "", ` ground."`, ""):           ":10: observations.text must be text: write some, in quotation marks",
		edited("name: ford", "name: ../ford"):                      `:1: name is "../ford"`,
		edited("name: level", "name: payoff"):                      `:4: hidden.name is "payoff", which a recording uses`,
		edited("You must", strings.Repeat("é", 5000)):              "and the limit is 5000",
		edited(prior, "{"+strings.Repeat("a: 1, ", 13)+"}"):        ":7: hidden.prior has 13 names, and the limit is 12",
		edited(prior, "["+strings.Repeat(prior+",", 51)+"]"):       ":7: hidden.prior is a list of 51: give from 1 to 50",
		edited(prior, "\n    "+bomb):                               ":8: hidden.prior.1 must hold names",
		edited(prior, "&self {low: *self, normal: 1, high: 0}"):    `:7: hidden.prior.low is ""`,
		edited("How is the", "Say: how is the"):                    "line 5: mapping values are not allowed",
		ford + "---\n" + ford:                                      ":21: the file has a second document",
		"# nothing\n":                                              "is empty",
		"---\n":                                                    "the file must hold names",
		strings.Repeat("[", 1<<20):                                 "exceeded max depth",
	} {
		if _, err := parse("mine.yaml", text); err == nil || !strings.HasPrefix(err.Error(), "mine.yaml") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoCutOfAFilePanics(t *testing.T) {
	loaded := 0
	for _, text := range []string{ford, bargainText} {
		lines := slices.Collect(strings.Lines(text))
		for from := range lines {
			for to := from; to <= len(lines); to++ {
				if g, err := parse("cut.yaml", strings.Join(slices.Concat(lines[:from], lines[to:]), "")); err == nil && lastMoment(g, 1).Best() >= 0 {
					loaded++
				}
			}
		}
	}
	if loaded == 0 {
		t.Error("not even the whole files load")
	}
}
