package experiments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

// echoing is a model whose tokens are bytes, and whose state at one is that byte. It fails once it has read too many.
type echoing struct{ reads int }

func (*echoing) Info() model.Info { return model.Info{Name: "echo", Width: 1} }
func (*echoing) Close() error     { return nil }

func (e *echoing) Ask(_ context.Context, queries []model.Query) (answers []model.Answer, err error) {
	for _, q := range queries {
		var a model.Answer
		var starts []int
		for _, m := range q.Messages {
			a.Prompt += "<" + m.Role + ">"
			starts, a.Prompt = append(starts, len(a.Prompt)), a.Prompt+m.Content
		}
		for _, r := range q.Reads {
			at := len(a.Prompt) - 1
			if r.At.Tokens > 0 {
				at, e.reads = r.At.Tokens-1, e.reads-1
			} else if r.At.End > 0 {
				at = starts[r.At.Message] + r.At.End - 1
			}
			a.ReadAt, a.States = append(a.ReadAt, at), append(a.States, [][]float32{{float32(a.Prompt[at])}})
		}
		answers = append(answers, a)
	}
	if e.reads < 0 {
		return nil, context.Canceled
	}
	return answers, nil
}

func recordTable(t *testing.T, content, out string, reads int, set map[string]string) (*data.Recording, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(file, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	e, err := Prompts(Setup{Set: set}, file)
	if err != nil {
		return nil, err
	}
	err = recorder.Record(t.Context(), e, &echoing{reads}, recorder.Options{Out: out})
	rec, unopened := data.Open(out)
	return rec, errors.Join(err, unopened)
}

func TestAPromptMayBeAListOfMessages(t *testing.T) {
	for _, table := range []string{
		`{"prompt": [{"role": "system", "content": "@@"}, {"role": "user", "content": "D[[H]]"}]}`,
		`{"messages": [{"from": "system", "value": "@@"}, {"from": "human", "value": [{"type": "text", "text": "D[[H]]"}]}]}`,
		"prompt,n\n\"[{'content': '@@', 'role': 'system'}\n {'content': 'D[[H]]', 'role': 'user'}]\",1\n",
	} {
		for read, want := range map[string]float64{"last": 'H', "span": 'H', "mean": ('@' + '@' + 'D' + 'H') / 4} {
			content := table
			if read != "span" {
				content = strings.Replace(table, "[[H]]", "H", 1)
			}
			rec, err := recordTable(t, content, t.TempDir(), 100, map[string]string{"read": read})
			if err != nil {
				t.Fatal(table, err)
			}
			prompt, _ := rec.Prompt(0)
			if states, _ := rec.States(0); prompt != "<system>@@<user>DH" || states.At(0, 0) != want {
				t.Errorf("%s, read %s: the prompt %q has the state %v", table, read, prompt, states.At(0, 0))
			}
		}
	}
}

func TestTablesOfPromptsThatAreRefused(t *testing.T) {
	for table, want := range map[string]string{
		`{"prompt": [{"role": "tool", "content": "x"}]}`:              `line 1: message 1 of the prompt, with the role "tool"`,
		`{"prompt": [{"role": "user", "content": [{"image": "a"}]}]}`: "text alone",
		"prompt,n\n\"[{'role': 'user', 'content': 'cut...\",1\n":      "starts as a list of messages, but is not one",
		"prompt,story_id\na,1\nb,2\nc,3\nd,4\ne,5\nf,1\n":             "give --set episode=story_id or, if it does not, --set episode=none",
		"prompt\ncaf\xe9\n": "--set encoding=windows-1252",
	} {
		if _, err := recordTable(t, table, t.TempDir(), 100, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: error = %v, want %q", table, err, want)
		}
	}
}

func TestPromptsKeepTheirEpisodesAndTokens(t *testing.T) {
	for _, column := range []string{"episode_id", "game", "game_id"} {
		rec, err := recordTable(t, column+",prompt,next,padded\n7,a, the,x \n3,b,the,x\n7,c,of,x\n", t.TempDir(), 100, map[string]string{"text": "padded"})
		if err != nil {
			t.Fatal(err)
		}
		next, _ := rec.Strings("next")
		padded, _ := rec.Strings("padded")
		got := []any{rec.Episodes(), next, padded[0], len(rec.Warnings())}
		if !reflect.DeepEqual(got, []any{[]int{0, 0, 1}, []string{" the", "of", "the"}, "x ", 0}) {
			t.Errorf("%s: %q", column, got)
		}
	}
}

func TestAnInterruptedTableKeepsItsFinishedEpisodes(t *testing.T) {
	table, out := "episode,prompt\n", t.TempDir()
	for row := range 60 {
		table += fmt.Sprintf("%d,%c\n", row/20, 'A'+row%26)
	}
	if rec, err := recordTable(t, table, out, 50, nil); !errors.Is(err, context.Canceled) || rec == nil || rec.Len() != 40 {
		t.Fatalf("after 50 prompts: %v, %v", rec, err)
	}
	rec, err := recordTable(t, table, out, 20, nil)
	if err != nil {
		t.Fatal(err)
	}
	states, _ := rec.States(0)
	for row := range 60 {
		if states.At(row, 0) != float64('A'+row%26) {
			t.Errorf("row %d has the state of %c", row, rune(states.At(row, 0)))
		}
	}
}
