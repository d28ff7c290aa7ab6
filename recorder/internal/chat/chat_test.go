package chat

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/model"
)

var info = model.Info{Name: "tiny", Blocks: 2, Width: 1, Heads: 1, HeadWidth: 1}

// loadWith loads a tiny checkpoint with some files replaced.
func loadWith(t *testing.T, name string, files map[string]string) (*Chat, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(conformance.Dir(name))); err != nil {
		t.Fatal(err)
	}
	for file, text := range files {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func user(text string) []model.Message { return []model.Message{{Role: "user", Content: text}} }

func TestPublishedTemplatesMatchTransformers(t *testing.T) {
	module := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ardanlabs/jinja").Output())))
	var cases []struct {
		Template, Prompt string
		Messages         []model.Message
		Think            bool
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/prompts.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	// How each family's turn opens: without thinking, and with it.
	qwen := [2]string{"assistant\n<think>\n\n</think>\n\n", "assistant\n<think>\n"}
	openings := map[string][2]string{
		"Llama": {"assistant<|end_header_id|>\n\n", "assistant<|end_header_id|>\n\n"},
		"Qwen3": qwen, "Qwen3.5": qwen,
		"gpt": {"<|start|>assistant<|channel|>final<|message|>", "<|start|>assistant<|channel|>analysis<|message|>"},
	}
	for _, c := range cases {
		source := string(must(os.ReadFile(filepath.Join(module, "testdata", "templates", c.Template+".jinja"))))
		chat := must(loadWith(t, "llama", map[string]string{"chat_template.jinja": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")}))
		if got := must(chat.text.Render(c.Messages, c.Think)); got != c.Prompt {
			t.Errorf("%s gives\n%q, want\n%q", c.Template, got, c.Prompt)
		}
		think := 0
		if c.Think {
			think = 1
		}
		family, _, _ := strings.Cut(c.Template, "-")
		p := must(chat.open(model.Query{Messages: c.Messages, Think: think}))
		if want := openings[family][think]; want == "" || !strings.HasSuffix(p.text, want) {
			t.Errorf("%s gives %q, which should end with %q", c.Template, p.text, want)
		}
		for i, message := range c.Messages {
			if start := must(p.messageStart(i)); !strings.HasPrefix(strings.TrimSpace(p.text[start:]), strings.TrimSpace(message.Content)) {
				t.Errorf("%s: message %d is not at byte %d of %q", c.Template, i, start, p.text)
			}
		}
	}
}

func TestPositions(t *testing.T) {
	for _, name := range []string{"llama", "qwen3"} { // one trims messages and the other does not
		chat := must(Load(conformance.Dir(name)))
		// The same words come in both messages, and in the template.
		q := model.Query{Messages: append(user("user X世"), user("  user X世 \n")...)}
		for at, want := range map[model.Position]int{{Message: 0, End: 9}: 1, {Message: 1, End: 11}: 2} {
			q.Reads = []model.Read{{Site: model.Heads, At: at}}
			job, _, err := chat.Prepare(info, q)
			if err != nil {
				t.Fatal(err)
			}
			seen := chat.Decode(job.Tokens[:job.Reads[0].Token+1])
			if !strings.HasSuffix(seen, "X世") || strings.Count(seen, "世") != want || !slices.Equal(job.Reads[0].Layers, []int{1, 2}) {
				t.Errorf("%s: %+v reads layers %v after %q", name, at, job.Reads[0].Layers, seen)
			}
		}
	}
}

func TestSettingsAsTheyAreSaved(t *testing.T) {
	for settings, want := range map[string]string{
		`{"bos_token": {"content": "<s>"}, "pad_token": null}`:                                                  "<s>Hi\n\n",
		`{"chat_template": [{"name": "default", "template": "D"}, {"name": "tool_use", "template": "T"}]}`:      "D",
		`{"chat_template": "{{ messages[0].content }}<think>\n\n"}`:                                             "Hi<think>\n\n</think>\n\n",
		"\ufeff" + `{"chat_template": "{{ strftime_now('%A %-d %B %Y') }}{{ tools is none }}", "bos_token": 1}`: "Friday 26 July 2024True",
	} {
		chat := must(loadWith(t, "qwen2", map[string]string{"tokenizer_config.json": settings}))
		if _, got, err := chat.Prepare(info, model.Query{Messages: user("Hi")}); got != want {
			t.Errorf("%s gives %q (%v), want %q", settings, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	q := model.Query{Messages: user("Hi"), Reads: []model.Read{{Site: model.Residual, At: model.Position{End: 1}}}}
	for want, files := range map[string]map[string]string{
		"config.json is damaged":       {"config.json": `{"eos_token_id": `},
		"cannot read the chat":         {"chat_template.jinja": "{% for %}"},
		"no user turns":                {"chat_template.jinja": "{{ raise_exception('no user turns') }}"},
		"drops or moves message 0":     {"chat_template.jinja": "Hi"},
		"rewrites message 0":           {"chat_template.jinja": "{{ messages[0].content | lower }}"},
		"context of 3":                 {"config.json": `{"max_position_embeddings": 3}`},
		"tokenizer is another model's": {"config.json": `{"vocab_size": 100}`},
	} {
		chat, err := loadWith(t, "qwen2", files)
		if err == nil {
			_, _, err = chat.Prepare(info, q)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// script is a runner that writes the given texts, one per generating job.
type script struct {
	chat  *Chat
	texts []string
	jobs  []Job
}

func (s *script) Run(_ context.Context, jobs []Job) ([]Result, error) {
	for _, job := range jobs {
		s.jobs = append(s.jobs, job)
		if job.Next == nil {
			continue
		}
		for _, id := range s.chat.Encode(s.texts[0]) {
			logits := make([]float32, 320)
			logits[id] = 1
			if _, more := job.Next(logits); !more {
				break
			}
		}
		s.texts = s.texts[1:]
	}
	return make([]Result, len(jobs)), nil
}

func TestThinkingThenAnswering(t *testing.T) {
	chat := must(Load(conformance.Dir("qwen3")))
	edit := model.Edit{Op: model.Add, Site: model.Residual, Vector: []float32{1}, Strength: 1}
	inMessage := edit
	inMessage.At.End = 2
	q := model.Query{Messages: user("Hi"), Think: 50, Lead: "So:", Generate: &model.Generation{MaxTokens: 50}, Edits: []model.Edit{edit, inMessage}}
	runner := &script{chat: chat, texts: []string{"hmm\n</think>ignored", "gives up<|im_end|>", " A<|im_end|>ignored"}}
	answers := must(chat.Ask(t.Context(), info, runner, []model.Query{q, q}))
	if a := answers[0]; a.Invalid || a.Thought != "hmm" || a.Text != " A" || !strings.HasSuffix(a.Prompt, "<think>\nhmm\n</think>\n\nSo:") {
		t.Errorf("closed reasoning gave %+v", a)
	}
	if a := answers[1]; !a.Invalid || a.Thought != "gives up" || a.Text != "" {
		t.Errorf("unclosed reasoning gave %+v", a)
	}
	if jobs := runner.jobs; len(jobs) != 3 || len(jobs[0].Edits) != 1 || len(jobs[2].Edits) != 2 || jobs[2].Edits[0].Token != len(jobs[2].Tokens)-1 {
		t.Errorf("an edit of the last token should wait for the answer: %+v", jobs)
	}
}

func TestAMessageThatTurnsThinkingOffGivesOneEmptyBlock(t *testing.T) {
	chat := must(Load(conformance.Dir("smollm3")))
	q := model.Query{Messages: append([]model.Message{{Role: "system", Content: "/no_think"}}, user("Hi")...), Think: 50, Lead: "So:", Options: []string{" A"}}
	runner := &script{chat: chat, texts: []string{"hmm</think>"}}
	a := must(chat.Ask(t.Context(), info, runner, []model.Query{q}))[0]
	if len(runner.jobs) != 1 || !strings.HasSuffix(a.Prompt, "assistant\n<think>\n\n</think>\nSo:") {
		t.Errorf("%d jobs for the prompt %q", len(runner.jobs), a.Prompt)
	}
}

func TestTheDateFollowsAStatedCutoff(t *testing.T) {
	for stated, year := range map[string]int{"December 2023": 2024, "June 2025": 2025, "July 2025": 2026, "Never 2030": 2024} {
		if got := today("Knowledge Cutoff Date: " + stated); got.Year() != year {
			t.Errorf("a cut-off of %s gives %v", stated, got)
		}
	}
}

func TestSamplingFollowsTheTemperedSoftmax(t *testing.T) {
	// At temperature 2 the odds 1 : 9 : 0 become 1 : 3 : 0.
	logits := []float32{0, float32(math.Log(9)), float32(math.Inf(-1))}
	var counts [3]float64
	for seed := range uint64(8000) {
		counts[must(new(Chat).newWriter(model.Generation{Temperature: 2, Seed: seed}, answerStream).pick(logits))]++
	}
	if math.Abs(counts[0]-2000) > 150 || counts[2] != 0 {
		t.Errorf("counts %v, want about 2000, 6000 and 0", counts)
	}
}

func TestSamplingKeepsTheTopKAndThenTheTopP(t *testing.T) {
	var logits []float32
	for _, p := range []float64{0.1, 0.4, 0.2, 0.3} {
		logits = append(logits, float32(math.Log(p)))
	}
	// Of the top three, the first two hold 7/9.
	for s, want := range map[sampling][]int{{1, 3, 0}: {1, 2, 3}, {1, 0, 0.75}: {1, 2, 3}, {1, 3, 0.75}: {1, 3}, {1, 0, 1}: {0, 1, 2, 3}} {
		w := new(Chat).newWriter(model.Generation{}, answerStream)
		w.sampling = s
		var drawn []int
		for range 200 {
			drawn = append(drawn, must(w.pick(logits)))
		}
		if slices.Sort(drawn); !slices.Equal(slices.Compact(drawn), want) {
			t.Errorf("%+v drew other tokens than %v", s, want)
		}
	}
}

// undecided is a runner that slightly prefers "a" to "b".
type undecided struct{ chat *Chat }

func (u undecided) Run(_ context.Context, jobs []Job) ([]Result, error) {
	logits := make([]float32, 320)
	logits[u.chat.Encode("a")[0]], logits[u.chat.Encode("b")[0]] = 20.1, 20
	for _, job := range jobs {
		for more := true; more; {
			_, more = job.Next(logits)
		}
	}
	return make([]Result, len(jobs)), nil
}

func TestReasoningIsSampledAsTheCheckpointRecommends(t *testing.T) {
	hi, ho := model.Query{Messages: user("Hi"), Think: 40}, model.Query{Messages: user("Ho"), Think: 40}
	for settings, sampled := range map[string]bool{
		`{"do_sample": true, "temperature": 0.6, "top_k": 20, "top_p": 0.95}`: true,
		`{"do_sample": true}`:             true,
		`{"do_sample": true, "top_k": 1}`: false,
		`{"temperature": 0.6}`:            false,
	} {
		chat := must(loadWith(t, "qwen3", map[string]string{"generation_config.json": settings}))
		a := must(chat.Ask(t.Context(), info, undecided{chat}, []model.Query{hi, ho, hi}))
		if strings.Contains(a[0].Thought, "b") != sampled || (a[0].Thought != a[1].Thought) != sampled || a[0].Thought != a[2].Thought {
			t.Errorf("%s gave the thoughts %q, %q and %q", settings, a[0].Thought, a[1].Thought, a[2].Thought)
		}
	}
}
