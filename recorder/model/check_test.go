package model_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"beliefscope/recorder/model"
)

var info = model.Info{Name: "tiny", Blocks: 2, Width: 2, Heads: 3, HeadWidth: 1}

func ExampleQuery_Check() {
	query := model.Query{
		Messages: []model.Message{{Role: "user", Content: "Choose A or B."}},
		Options:  []string{"A", "B"},
		Reads:    []model.Read{{Site: model.Heads, Layers: []int{0}}},
	}
	fmt.Println(query.Check(info))
	// Output: read 0: no layer 0: the heads site of tiny has layers 1 to 2
}

func TestCheck(t *testing.T) {
	good := func() model.Query {
		return model.Query{
			Messages: []model.Message{{Role: "system", Content: ""}, {Role: "user", Content: "Hi"}},
			Options:  []string{" A"},
			Generate: &model.Generation{MaxTokens: 1},
			Reads:    []model.Read{{Site: model.Residual, At: model.Position{Message: 1, End: 2}, Layers: []int{0, 2}}},
			Edits:    []model.Edit{{Op: model.ProjectOut, Site: model.Heads, Layer: 2, Vector: []float32{1, 0, 0}, Strength: 1}},
		}
	}
	if err := good().Check(info); err != nil {
		t.Fatal(err)
	}
	if err := good().Check(model.Info{Name: "remote"}); !errors.Is(err, model.ErrNoStates) {
		t.Errorf("reading a model without states gave %v", err)
	}
	for want, spoil := range map[string]func(*model.Query){
		"no messages":            func(q *model.Query) { q.Messages = nil },
		`role "User"`:            func(q *model.Query) { q.Messages[1].Role = "User" },
		"message 1 is not UTF-8": func(q *model.Query) { q.Messages[1].Content = "\xff\xfe" },
		"lead is not UTF-8":      func(q *model.Query) { q.Lead = "\xff" },
		"limited to -1":          func(q *model.Query) { q.Think = -1 },
		"option 0":               func(q *model.Query) { q.Options[0] = "" },
		"MaxTokens is 0":         func(q *model.Query) { q.Generate.MaxTokens = 0 },
		"temperature is NaN":     func(q *model.Query) { q.Generate.Temperature = math.NaN() },
		"stop string is empty":   func(q *model.Query) { q.Generate.Stop = []string{""} },
		`read 0: no site ""`:     func(q *model.Query) { q.Reads[0].Site = "" },
		"no layer 3":             func(q *model.Query) { q.Reads[0].Layers[1] = 3 },
		"no message 2":           func(q *model.Query) { q.Reads[0].At.Message = 2 },
		"byte 3 of message 1":    func(q *model.Query) { q.Reads[0].At.End = 3 },
		"byte 0 of message 1":    func(q *model.Query) { q.Reads[0].At.End = 0 },
		`no operation "steer"`:   func(q *model.Query) { q.Edits[0].Op = "steer" },
		"edit 0: no layer 0":     func(q *model.Query) { q.Edits[0].Layer = 0 },
		"vector has 3 numbers":   func(q *model.Query) { q.Edits[0].Site = model.Residual },
		"strength is +Inf":       func(q *model.Query) { q.Edits[0].Strength = math.Inf(1) },
		"NaN at index 1":         func(q *model.Query) { q.Edits[0].Vector[1] = float32(math.NaN()) },
		"no direction":           func(q *model.Query) { q.Edits[0].Vector[0] = 0 },
	} {
		q := good()
		spoil(&q)
		if err := q.Check(info); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
