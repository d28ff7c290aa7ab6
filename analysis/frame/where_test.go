package frame_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/frame"
	"beliefscope/data"
)

func TestWhereGivesAViewWithItsStates(t *testing.T) {
	rec := must(data.Open("../../data/testdata/version1/plain"))
	view := must(frame.Where(rec, frame.Is("step", ">=", 1), frame.Is("type", "!=", "B")))
	same := must(must(rec.Where("step", 1, 2)).Where("type", "A"))
	if view.Len() != 4 || view.Fingerprint() != same.Fingerprint() || !slices.Equal(view.Episodes(), []int{0, 0, 2, 2}) {
		t.Errorf("the view has the episodes %v", view.Episodes())
	}
	if rows, _ := must(view.States(4)).Dims(); rows != 4 {
		t.Errorf("the view has %d states", rows)
	}

	_, empty := frame.Where(rec, frame.Is("step", "<", 1), frame.Is("type", "==", "C"), frame.Is("step", ">", 0))
	if !errors.Is(empty, data.ErrNoRows) || !strings.HasSuffix(empty.Error(), `no row has step < 1 and type == C; there are "A", "B"`) {
		t.Errorf("an empty selection gives %v", empty)
	}
	if _, err := rec.Where("type", "C"); !errors.Is(err, data.ErrNoRows) {
		t.Errorf("Recording.Where gives %v", err)
	}
	if _, err := frame.Where(rec, frame.Is("stpe", "<", 1)); err == nil || errors.Is(err, data.ErrNoRows) {
		t.Errorf("a misspelt column gives %v", err)
	}
}
