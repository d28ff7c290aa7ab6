package recorder_test

import (
	"context"
	"strings"
	"testing"

	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// rambler writes as many words as its first message has "!", and answers with how many turns it was shown.
type rambler struct {
	echo
	asked []model.Query
}

func (r *rambler) Ask(_ context.Context, queries []model.Query) (answers []model.Answer, _ error) {
	r.asked = append(r.asked, queries...)
	for _, q := range queries {
		a := model.Answer{LogProbs: []float64{float64(len(q.Messages))}, Usage: model.Usage{Requests: 1}}
		if words := strings.Count(q.Messages[0].Content, "!"); q.Generate != nil {
			a.Text, a.Cut = strings.Repeat(" so", min(words, q.Generate.MaxTokens)), words >= q.Generate.MaxTokens
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func TestReasoningComesBeforeEachAnswerAndMustEnd(t *testing.T) {
	query := func(text string, options ...string) model.Query {
		return model.Query{
			Messages: []model.Message{{Role: "user", Content: text}}, Lead: "It is", Options: options,
			Edits: []model.Edit{{At: model.Position{End: 1}}, {}},
		}
	}
	queries, m := []model.Query{query("Hard!!!!", " A"), query("Only read"), query("Easy!!", " A")}, &rambler{}
	answers, err := recorder.Reasoning(m, 3).Ask(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	if a := answers[0]; !a.Invalid || a.LogProbs != nil || a.Thought != "so so so" {
		t.Errorf("unfinished reasoning gave %+v", a)
	}
	if a := answers[1]; a.Invalid || a.LogProbs[0] != 1 || a.Thought != "" {
		t.Errorf("a query with no question gave %+v", a)
	}
	if a := answers[2]; a.Invalid || a.LogProbs[0] != 3 || a.Thought != "so so" || a.Usage.Requests != 2 {
		t.Errorf("finished reasoning gave %+v", a)
	}
	draft, final := m.asked[1], m.asked[3]
	if draft.Lead != "" || len(draft.Edits) != 1 || len(final.Edits) != 2 || final.Lead != "It is" || final.Messages[0] != draft.Messages[0] || final.Messages[1].Content != "so so" {
		t.Errorf("it was asked %+v, and then %+v", draft, final)
	}
	if queries[2].Messages[0].Content != "Easy!!" {
		t.Error("the caller's query was changed")
	}
}
