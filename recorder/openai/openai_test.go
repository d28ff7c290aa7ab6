package openai

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"beliefscope/recorder/model"
)

func choice(prompt string, options ...string) model.Query {
	return model.Query{Messages: []model.Message{{Role: "user", Content: prompt}}, Lead: "I play", Options: options}
}

func ask(t *testing.T, m model.Model, queries ...model.Query) []model.Answer {
	t.Helper()
	answers, err := m.Ask(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

func wantProbabilities(t *testing.T, a model.Answer, tolerance float64, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(a.LogProbs, want, func(l, p float64) bool {
		return math.Abs(math.Exp(l)-p) <= tolerance
	}) {
		t.Errorf("got the logarithms %v, want those of %v", a.LogProbs, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestLogProbabilities(t *testing.T) {
	for _, c := range []struct {
		server *mock
		says   string
	}{
		{likeLlamaCpp(), "log-probabilities, top 1000"},
		{likeVLLM(), "log-probabilities, top 20"},
		{likeHosted(), "log-probabilities, top 20, lead by instruction"},
	} {
		m := c.server.open(t, Options{})
		if want := (model.Info{Name: "toy", Revision: "toy-v2", Backend: "openai", Probabilities: c.says}); m.Info() != want {
			t.Errorf("%+v, want %+v", m.Info(), want)
		}
		stated := choice("Say")
		stated.Generate = &model.Generation{MaxTokens: 9, Stop: []string{"\n\n"}}
		answers := ask(t, m, choice("Choose", " B", " A", " D"), stated)
		wantProbabilities(t, answers[0], 1e-6, 0.2, 0.4, 0)
		if answers[1].Text != " A." {
			t.Errorf("%s: it wrote %q", c.says, answers[1].Text)
		}
		if c.server.prefill != "" {
			// " Cooperate" has three spellings, of which the longest first token starts the least likely.
			// " Cat" could be spelt " C", "at", but that is not how the tokenizer has it.
			wantProbabilities(t, ask(t, m, choice("Choose", " Cooperate", " Cat", " Cooperating"))[0], 1e-6, 0.2*0.75, 0, 0)
		}
	}
}

func TestSamples(t *testing.T) {
	for _, c := range []struct {
		server *mock
		// led is the chance that the answer begins with the lead.
		led float64
	}{{likeVLLM(), 1}, {&mock{prefill: "echoed", ignoresN: true}, 1}, {likeHosted(), 0.9}} {
		m := c.server.open(t, Options{Samples: 600})
		c.server.usage = model.Usage{}
		a := ask(t, m, choice("Choose", " A", " B", " Cooperate", " D"))[0]
		// " An" is not A, and " Cooperate" counts in any spelling.
		wantProbabilities(t, a, 0.06, 0.4*c.led, 0.2*c.led, 0.2*c.led, 0)
		if !strings.HasPrefix(m.Info().Probabilities, "600 samples") || !math.IsInf(a.LogProbs[3], -1) || a.Usage != c.server.usage {
			t.Errorf("%q gave %+v, where the server counted %+v", m.Info().Probabilities, a, c.server.usage)
		}
	}
}

func TestAServerWithoutLogProbabilitiesIsSampled(t *testing.T) {
	for _, s := range []*mock{{prefill: "echoed"}, {prefill: "echoed", refuses: []string{"logprobs", "n"}}} {
		m := s.open(t, Options{})
		share := math.Exp(ask(t, m, choice("Choose", " A"))[0].LogProbs[0])
		if m.Info().Probabilities != "20 samples" || share == 0 || math.Abs(math.Remainder(20*share, 1)) > 1e-9 {
			t.Errorf("%q gave %v", m.Info().Probabilities, share)
		}
	}
	s := likeVLLM()
	m := s.open(t, Options{})
	s.top = 0
	_, err := m.Ask(t.Context(), []model.Query{choice("Choose", " A")})
	wantError(t, err, "stopped giving log-probabilities")
}

func TestAModelThatAlwaysReasons(t *testing.T) {
	m := (&mock{top: 20, reasons: 100, refuses: append([]string{"max_tokens", "temperature"}, localFields...)}).open(t, Options{Samples: 400})
	q := choice("Choose", " A", " B")
	_, err := m.Ask(t.Context(), []model.Query{q})
	wantError(t, err, "--think")
	if q.Think = 10; !ask(t, m, q)[0].Invalid {
		t.Error("reasoning that was cut short gave an answer")
	}
	q.Think = 100
	wantProbabilities(t, ask(t, m, q)[0], 0.07, 0.36, 0.18)
	_, err = likeVLLM().open(t, Options{}).Ask(t.Context(), []model.Query{q})
	wantError(t, err, "--samples")
}

func TestStatesAreRefusedBeforeAnyRequest(t *testing.T) {
	s := likeVLLM()
	m, q := s.open(t, Options{}), choice("Choose", " A")
	before := s.usage
	q.Reads = []model.Read{{Site: model.Residual}}
	if _, err := m.Ask(t.Context(), []model.Query{choice("Choose", " A"), q}); !errors.Is(err, model.ErrNoStates) || s.usage != before {
		t.Errorf("got %v after %d requests", err, s.usage.Requests-before.Requests)
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	s := likeVLLM()
	var tries atomic.Int32
	s.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
		switch tries.Add(1) {
		case 1:
			w.Header().Set("Retry-After", "1")
			return fail(w, http.StatusTooManyRequests, "", "slow down")
		case 2:
			return fail(w, http.StatusBadGateway, "", "restarting")
		case 3:
			<-r.Context().Done()
			return true
		case 4: // the reply breaks off
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "{")
			return true
		}
		return false
	}
	var progress strings.Builder
	m := s.open(t, Options{Timeout: time.Second, Progress: &progress})
	wantProbabilities(t, ask(t, m, choice("Choose", " A"))[0], 1e-12, 0.4)
	if !strings.Contains(progress.String(), "Too Many Requests; trying again in 1s") {
		t.Errorf("Retry-After was not followed: %s", &progress)
	}
}

func TestLastingFaultsAreExplainedWithoutTheKey(t *testing.T) {
	const key = "made-up-key"
	for _, c := range []struct {
		status, tries       int
		header, value, want string
	}{
		{401, 1, "", "", keyVariable},
		{400, 1, "", "", "refused the request: \"too long for Bearer [hidden]\""},
		{404, 1, "", "", "check the model's name"},
		{429, retries + 1, "", "", "lower --concurrency"},
		{429, 1, "Retry-After", "86400", "a wait of 24h"},
		{500, retries + 1, "", "", "too long for Bearer [hidden]\"): see the server's log"},
		{307, 1, "Location", "/v1/chat/completions", "never followed"},
		{200, 1, "", "", "an error in place of an answer"},
	} {
		s, tries := likeVLLM().start(t), 0
		s.intercept = func(w http.ResponseWriter, r *http.Request, _ string) bool {
			if tries++; c.header != "" {
				w.Header().Set(c.header, c.value)
			}
			return fail(w, c.status, "", "too long for "+r.Header.Get("Authorization"))
		}
		t.Setenv(keyVariable, key+"\n")
		var progress strings.Builder
		m, err := Open(t.Context(), "toy", Options{BaseURL: s.url + "/", Progress: &progress})
		if err != nil {
			t.Fatal(err)
		}
		_, err = m.Ask(t.Context(), []model.Query{choice("Choose", " A")})
		if wantError(t, err, c.want); tries != c.tries || strings.Contains(fmt.Sprint(err, &progress), key) {
			t.Errorf("status %d: %d tries, %v, %s", c.status, tries, err, &progress)
		}
	}
}

func TestAWithheldAnswerIsInvalid(t *testing.T) {
	s := likeHosted()
	s.intercept = func(w http.ResponseWriter, _ *http.Request, prompt string) bool {
		switch prompt[:1] {
		case "1":
			fmt.Fprint(w, `{"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]}`)
		case "2":
			fmt.Fprint(w, `{"choices": [{"message": {"content": "I play A"}, "finish_reason": "content_filter"}]}`)
		case "3":
			fail(w, http.StatusBadRequest, "content_filter", "filtered")
		default:
			return false
		}
		return true
	}
	for _, samples := range []int{0, 3} {
		for i, a := range ask(t, s.open(t, Options{Samples: samples}), choice("0", " A"), choice("1", " A"), choice("2", " A"), choice("3", " A")) {
			if a.Invalid != (i > 0) || a.Invalid != (a.LogProbs == nil) {
				t.Errorf("with %d samples, answer %d is %+v", samples, i, a)
			}
		}
	}
}

func TestConcurrencyIsUsedAndBounded(t *testing.T) {
	s := likeVLLM()
	var arrived, inside atomic.Int32
	full := make(chan struct{})
	s.intercept = func(http.ResponseWriter, *http.Request, string) bool {
		defer inside.Add(-1)
		if inside.Add(1) > 3 {
			t.Error("more than 3 requests at once")
		}
		if arrived.Add(1) == 3 {
			time.AfterFunc(20*time.Millisecond, func() { close(full) }) // room for a fourth to show itself
		}
		<-full
		return false
	}
	ask(t, s.open(t, Options{Concurrency: 3}), slices.Repeat([]model.Query{choice("Choose", " A", " Cooperate")}, 20)...)
}

func TestOnlyTheGivenAddressAndKeyAreUsed(t *testing.T) {
	s := likeVLLM().start(t)
	t.Setenv("OPENAI_BASE_URL", s.url)
	t.Setenv("OPENAI_API_KEY", "another-provider's")
	host := strings.TrimPrefix(s.url, "http://")
	for address, want := range map[string]string{
		"": "there is no default", host: "there is no default", "ftp://" + host: "there is no default", "http://me:secret@%zz": "there is no default",
		"http://me:secret@" + host: keyVariable, s.url + "?key=secret": keyVariable,
		s.url + "/a-long-secret-in-the-path": "404",
	} {
		_, err := Open(t.Context(), "toy", Options{BaseURL: address})
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "secret") || s.usage.Requests > 0 {
			t.Errorf("%q gave %v, after %d requests", address, err, s.usage.Requests)
		}
	}
	s.intercept = func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if sent := r.Header.Get("Authorization"); sent != "" {
			t.Errorf("it sent %q", sent)
		}
		return false
	}
	ask(t, s.open(t, Options{}), choice("Choose", " A"))
}
