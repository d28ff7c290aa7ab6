package openai

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"beliefscope/recorder/model"
)

// saying is a server that gives one response to every question.
func saying(t *testing.T, opts Options, response string) model.Model {
	s := likeVLLM()
	s.intercept = func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		fmt.Fprint(w, response)
		return true
	}
	return s.open(t, opts)
}

// listing is a response whose first token is " A", with this list.
func listing(tokens string) string {
	return `{"choices": [{"message": {"content": " A"}, "logprobs": {"content": [{"token": " A", "logprob": -0.1, "top_logprobs": [` + tokens + `]}]}}]}`
}

func TestAConfidentAnswerIsKept(t *testing.T) {
	m := saying(t, Options{}, listing(fmt.Sprintf(`{"token": " A", "logprob": %v}, {"token": " the", "logprob": %v}`, math.Log(0.99), math.Log(0.002))))
	a := ask(t, m, choice("Choose", " A", " B"))[0]
	if wantProbabilities(t, a, 1e-12, 0.99, 0.001); a.Usage.Requests != 1 {
		t.Errorf("it took %d requests", a.Usage.Requests)
	}
}

func TestAnOptionThatIsLooselyBoundedIsSampled(t *testing.T) {
	// Without prefill only the first token of " Cooperate" is seen. Its spellings add up to 0.205.
	queries := slices.Repeat([]model.Query{choice("Choose", " A", " Cooperate")}, 100)
	mean := 0.0
	for _, a := range ask(t, likeHosted().open(t, Options{Concurrency: 1}), queries...) {
		if mean += math.Exp(a.LogProbs[1]) / 100; a.Usage.Requests != 2 || math.Exp(a.LogProbs[0])+math.Exp(a.LogProbs[1]) > 1+1e-9 {
			t.Fatalf("got %+v", a)
		}
	}
	if math.Abs(mean-0.205) > 0.025 {
		t.Errorf("its mean is %v", mean)
	}
}

func TestABrokenResponseIsAnError(t *testing.T) {
	for response, want := range map[string]string{
		listing(`{"token": " A", "logprob": null}`): `"null", where`,
		listing(`{"token": " A"}`):                  `"", where`,
		listing(`{"token": " A", "logprob": 0.3}`):  `"0.3", where`,
		listing(`{"token": " A", "logprob": NaN}`):  "no completion",
		`{"error": "overloaded"}`:                   "overloaded",
		`{"error": {"code": 502, "message": "Provider returned error", "metadata": {"raw": "no GPU"}}}`: "no GPU",
		`{"error": {"message": "late"}, "choices": [{"message": {"content": " A"}}]}`:                   "late",
		`{"choices": [{"message": {"content": " A"}, "error": {"message": "lost"}}]}`:                   "lost",
		`{"choices": [{"message": {"content": " A"}, "finish_reason": "error"}]}`:                       "ended with error",
		`{"model": "other", "choices": [{"message": {"content": " A"}}]}`:                               `as "other", not as "toy-v2"`,
	} {
		for _, samples := range []int{0, 2} {
			_, err := saying(t, Options{Samples: samples}, response).Ask(t.Context(), []model.Query{choice("Choose", " A")})
			wantError(t, err, want)
		}
	}
}

func TestUnfinishedReasoningIsNoAnswer(t *testing.T) {
	const cut, whole = `{"message": {"content": null, "reasoning": "Hm"}, "finish_reason": "length"}`, `{"message": {"content": "I play A", "reasoning": "Hm"}}`
	q := choice("Choose", " A", " B")
	q.Think = 50
	for choices, invalid := range map[string]bool{
		cut: true,
		`{"message": {"content": "", "reasoning_content": "Hm"}, "finish_reason": "stop"}`: true,
		`{"message": {"content": "\n<think>I play A"}, "finish_reason": "length"}`:         true,
		`{"message": {"content": "Let me see. If"}, "finish_reason": "length"}`:            true,
		`{"message": {"content": "I pl", "reasoning": "Hm"}, "finish_reason": "length"}`:   true,
		cut + "," + cut + "," + whole:   true,
		cut + "," + whole + "," + whole: false,
	} {
		if a := ask(t, saying(t, Options{Samples: 3}, `{"choices": [`+choices+`]}`), q)[0]; a.Invalid != invalid || a.Invalid != (a.LogProbs == nil) {
			t.Errorf("%s gave %+v", choices, a)
		}
	}
	q.Options, q.Generate = nil, &model.Generation{MaxTokens: 5}
	if a := ask(t, saying(t, Options{}, `{"choices": [`+whole+`]}`), q)[0]; a.Thought != "Hm" || a.Text != " A" {
		t.Errorf("got %+v", a)
	}
}

// lastRequest has a server note the last request that it answered.
func lastRequest(s *mock) *request {
	last := new(request)
	s.amend = func(q request, _ fields) { *last = q }
	return last
}

func TestThinkingIsAskedForAsTheServerTakesIt(t *testing.T) {
	q := choice("Choose", " A")
	q.Think = 50
	for name, objects := range map[string]func(request) bool{
		"no effort of none":              func(q request) bool { return q.Effort == "none" },
		"no temperature while reasoning": func(q request) bool { return q.Effort == "medium" && q.Temperature != nil },
	} {
		s := &mock{objects: objects, refuses: []string{"chat_template_kwargs"}}
		last := lastRequest(s)
		if ask(t, s.open(t, Options{}), q); last.Effort != "medium" {
			t.Errorf("%s: it sent %v", name, last.all)
		}
	}
}

func TestSamplesAreFreeOfTheServersOwnSettings(t *testing.T) {
	for _, noTopK := range []float64{0, -1} {
		s := &mock{prefill: "echoed", objects: func(q request) bool { return q.all["top_k"] != nil && q.all["top_k"] != noTopK }}
		last := lastRequest(s)
		ask(t, s.open(t, Options{}), choice("Choose", " A"))
		for name, want := range (fields{
			"temperature": 1.0, "top_k": noTopK, "top_p": 1.0, "min_p": 0.0, "seed": nil,
			"presence_penalty": 0.0, "frequency_penalty": 0.0, "repetition_penalty": 1.0, "repeat_penalty": 1.0,
		}) {
			if last.all[name] != want {
				t.Errorf("%s is %v, want %v", name, last.all[name], want)
			}
		}
	}
}

func TestOllamaIsSampledOnlyWithANeutralModelfile(t *testing.T) {
	s := likeVLLM()
	s.amend = func(_ request, response fields) { response["system_fingerprint"] = "fp_ollama" }
	s.parameters = "top_k                          20\nrepeat_penalty                 1"
	_, err := Open(t.Context(), "toy", Options{BaseURL: s.start(t).url, Samples: 5})
	wantError(t, err, "PARAMETER top_k 0")
	wantProbabilities(t, ask(t, s.open(t, Options{}), choice("Choose", " A"))[0], 1e-12, 0.4)
	s.parameters = strings.Replace(s.parameters, "20", "0", 1)
	s.open(t, Options{Samples: 5})
}

func TestAServerThatNeedsRoomForSixteenTokens(t *testing.T) {
	s := likeVLLM()
	s.objects = func(q request) bool { return q.MaxTokens < 16 }
	wantProbabilities(t, ask(t, s.open(t, Options{}), choice("Choose", " A", " Cooperate"))[0], 1e-12, 0.4, 0.15)
}

func TestARouterKeepsToOneProvider(t *testing.T) {
	s, obeys, turn := likeHosted(), true, 0
	s.amend = func(q request, response fields) {
		turn++
		route, _ := q.all["provider"].(map[string]any)
		if response["provider"] = fmt.Sprint("number ", turn); route["sort"] == "price" {
			response["provider"] = "Cheap"
		} else if obeys && route["allow_fallbacks"] == false {
			response["provider"] = route["order"].([]any)[0]
		}
	}
	m := s.open(t, Options{})
	if ask(t, m, choice("Choose", " A")); m.Info().Revision != "toy-v2 from Cheap" {
		t.Errorf("it is %+v", m.Info())
	}
	t.Setenv(providerVariable, "Dear")
	if named, err := Open(t.Context(), "toy", Options{BaseURL: s.url}); err != nil || named.Info().Revision != "toy-v2 from Dear" {
		t.Errorf("with a provider named: %v", err)
	}
	obeys = false
	_, err := m.Ask(t.Context(), []model.Query{choice("Choose", " A")})
	wantError(t, err, `not as "toy-v2 from Cheap"`)
}
