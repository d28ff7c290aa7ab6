package figures_test

import (
	"fmt"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
)

func TestAFindingIsToldOnTheMostCapableSubjectAlone(t *testing.T) {
	const shipped = "../../data/recordings"
	f, err := figures.Build("action-order", shipped)
	if err != nil {
		t.Fatal(err)
	}
	first, rest := f.Told()
	if len(first) != 1 || strings.Contains(fmt.Sprint(first), "SmolLM2") || !strings.Contains(first[0].Subtitle, "SmolLM3-3B") || !strings.Contains(fmt.Sprint(rest), "135M") {
		t.Errorf("the first pictures are %v", first)
	}
	// A smaller model agrees, and that does not make it lead.
	if lines := strings.Split(f.Headline(), "\n"); len(lines) != 2 || !strings.HasPrefix(lines[1], "On SmolLM3-3B") || !strings.Contains(lines[1], "disagrees") {
		t.Errorf("the headline is %q", lines)
	}

	small, errSmall := data.Open(shipped + "/kuhn")
	large, errLarge := data.Open(shipped + "/matrix-type-3b")
	if errSmall != nil || errLarge != nil {
		t.Fatal(errSmall, errLarge)
	}
	if f, err = figures.BuildFrom("action-order", small, large); err != nil || strings.Count(f.Headline(), "\nOn ") != 2 {
		t.Errorf("two recordings that are handed over give %q, %v", f.Headline(), err)
	}
}
