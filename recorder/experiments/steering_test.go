package experiments

import (
	"context"
	"errors"
	"slices"
	"testing"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/planted"
)

func TestASteeringRunBegunWithoutPatchingEndsWithout(t *testing.T) {
	t.Setenv("BELIEFSCOPE_CACHE_MB", "0")
	e, err := Steering(matrix.Repeated{MinRounds: 4, MaxRounds: 6}, SteeringSettings{Train: 20, Layer: 3})
	if err != nil {
		t.Fatal(err)
	}
	agent, _ := planted.New("gapped")
	begun := recorder.Options{Out: t.TempDir(), Episodes: 2}
	former := withoutPatching(e)
	former.Prepare, former.Former = func(context.Context, *recorder.Run) error { return context.Canceled }, nil
	if err := recorder.Record(t.Context(), former, agent, begun); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	for o, want := range map[*recorder.Options]bool{&begun: false, {Out: t.TempDir(), Episodes: 2}: true} {
		if err := recorder.Record(t.Context(), e, agent, *o); err != nil {
			t.Fatal(err)
		}
		rec, err := data.Open(o.Out)
		if err != nil {
			t.Fatal(err)
		}
		if conditions, _ := rec.Strings(schema.Condition); slices.Contains(conditions, patched) != want || rec.Has(schema.ActionPayoffs) != want {
			t.Errorf("should it have patched rows and payoffs? %t, but its conditions are %q", want, conditions)
		}
	}
}
