package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"beliefscope/recorder/model"
)

// next is a toy model: the probability of each token, by the answer so far.
var next = map[string]map[string]float64{
	"":                 {"I": 0.9, "So": 0.1},
	"I":                {" play": 1},
	"I play":           {" A": 0.4, " B": 0.2, " Coop": 0.2, " C": 0.1, " An": 0.05, " Coope": 0.05},
	"I play Coope":     {"rate": 0.1, "d": 0.9},
	"I play Coop":      {"erate": 0.75, "s": 0.25},
	"I play C":         {"at": 0.5, "ooperate": 0.5},
	"I play A":         {".": 1},
	"I play A.":        {"\n\nBye": 1},
	"Well":             {",": 1},
	"I play Cooperate": {".": 1},
}

// vocabulary has " Cat" as one token, which the model never lists.
var vocabulary = []string{" Coope", "rate", " Coop", "erate", " play", " Cat", "Well", " An", " A", " B", " C", " D"}

func countTokens(text string) (n int) {
	for ; text != ""; n++ {
		size := 1
		if i := slices.IndexFunc(vocabulary, func(token string) bool { return strings.HasPrefix(text, token) }); i >= 0 {
			size = len(vocabulary[i])
		}
		text = text[size:]
	}
	return n
}

type request struct {
	Messages            []model.Message
	MaxTokens           int  `json:"max_tokens"`
	MaxCompletionTokens int  `json:"max_completion_tokens"`
	Top                 int  `json:"top_logprobs"`
	Continue            bool `json:"continue_final_message"`
	N                   int
	Temperature         *float64
	Effort              string `json:"reasoning_effort"`
	// all holds every field, as it was sent.
	all fields
}

// mock serves the toy model on loopback, in the manner of one kind of server.
type mock struct {
	// prefill is "echoed", "on request" or "" for none.
	prefill string
	// top is the longest list of tokens: 0 ignores a request for one.
	top int
	// refuses lists the fields that get a 400.
	refuses []string
	// ignoresN gives one choice however many are asked for.
	ignoresN bool
	// reasons is how many tokens the model thinks for, whatever it is told.
	reasons int
	// objects gives a 400 to the requests that it is true of.
	objects func(q request) bool
	// amend changes a response, whose choices are a []fields, before it is sent.
	amend func(q request, response fields)
	// parameters are those of Ollama's Modelfile.
	parameters string
	// intercept may answer a question, though not a greeting, in place of the model.
	intercept func(w http.ResponseWriter, r *http.Request, prompt string) bool

	url    string
	mutex  sync.Mutex
	random *rand.Rand
	usage  model.Usage
}

var (
	localFields = []string{"chat_template_kwargs", "continue_final_message", "top_k", "min_p", "reasoning_effort"}

	likeLlamaCpp = func() *mock { return &mock{prefill: "echoed", top: 1000} }
	likeVLLM     = func() *mock { return &mock{prefill: "on request", top: 20, refuses: []string{"reasoning_effort"}} }
	likeHosted   = func() *mock { return &mock{top: 20, refuses: localFields} }
)

func (s *mock) start(t *testing.T) *mock {
	t.Setenv(keyVariable, "")
	t.Setenv(providerVariable, "")
	firstWait, s.random = time.Millisecond, rand.New(rand.NewPCG(1, 2))
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL + "/v1"
	return s
}

func (s *mock) open(t *testing.T, opts Options) model.Model {
	t.Helper()
	opts.BaseURL = s.start(t).url
	m, err := Open(t.Context(), "toy", opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func fail(w http.ResponseWriter, status int, code, message string) bool {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"code": %q, "message": %q}}`, code, message)
	return true
}

func (s *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body json.RawMessage
	var q request
	if r.URL.Path == "/api/show" {
		_ = json.NewEncoder(w).Encode(fields{"parameters": s.parameters})
		return
	}
	if cmp.Or(json.NewDecoder(r.Body).Decode(&body), json.Unmarshal(body, &q), json.Unmarshal(body, &q.all)) != nil || r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	if slices.ContainsFunc(s.refuses, func(name string) bool { return q.all[name] != nil }) || s.top > 0 && q.Top > s.top || s.objects != nil && s.objects(q) {
		fail(w, http.StatusBadRequest, "", "unknown or bad field")
		return
	}
	prompt := q.Messages[0].Content
	if prompt != greeting[0].Content && s.intercept != nil && s.intercept(w, r, prompt) {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	lead, usage := "", model.Usage{Input: int64(len(prompt))}
	if last := q.Messages[len(q.Messages)-1]; last.Role == "assistant" {
		usage.Input += int64(countTokens(last.Content))
		if s.prefill == "echoed" || s.prefill == "on request" && q.Continue {
			lead = last.Content
		} else {
			usage.Input += 4 // a new turn
		}
	}
	var choices []fields
	for len(choices) == 0 || len(choices) < q.N && !s.ignoresN {
		choices = append(choices, s.write(q, lead, &usage))
	}
	s.usage = model.Usage{Requests: s.usage.Requests + 1, Input: s.usage.Input + usage.Input, Output: s.usage.Output + usage.Output}
	response := fields{"model": "toy-v2", "choices": choices, "usage": fields{"prompt_tokens": usage.Input, "completion_tokens": usage.Output}}
	if s.amend != nil {
		s.amend(q, response)
	}
	_ = json.NewEncoder(w).Encode(response)
}

func (s *mock) write(q request, lead string, usage *model.Usage) fields {
	text, finish := lead, "length"
	var places []fields
	for range q.MaxTokens + q.MaxCompletionTokens - s.reasons {
		probs := next[text]
		if probs == nil {
			finish = "stop"
			break
		}
		tokens := slices.Sorted(maps.Keys(probs))
		slices.SortStableFunc(tokens, func(a, b string) int { return cmp.Compare(probs[b], probs[a]) })
		token, left := tokens[0], s.random.Float64()
		var listed []fields
		for _, other := range tokens {
			if left >= 0 && (q.Temperature == nil || *q.Temperature > 0) {
				token, left = other, left-probs[other]
			}
			listed = append(listed, fields{"token": other, "logprob": math.Log(probs[other])})
		}
		places = append(places, fields{"token": token, "logprob": math.Log(probs[token]), "top_logprobs": append(listed, fields{"token": " D", "logprob": -9999})})
		text += token
		usage.Output++
	}
	if s.prefill != "echoed" {
		text = text[len(lead):]
	}
	choice := fields{"message": fields{"content": text}, "finish_reason": finish}
	if q.Top > 0 && s.top > 0 {
		choice["logprobs"] = fields{"content": places}
	}
	return choice
}
