package chat

import (
	"strings"

	"beliefscope/recorder/model"
)

// thinking is how a family marks its reasoning.
type thinking struct {
	open string // starts the reasoning
	end  string // is what the model writes to end it
	rest string // leads from there to the answer
	skip string // leads from the start of the turn straight to the answer
}

var (
	thinkBlock = &thinking{open: "<think>\n", end: "</think>", rest: "\n\n", skip: "<think>\n\n</think>\n\n"}
	channels   = &thinking{
		open: "<|channel|>analysis<|message|>",
		end:  "<|end|>",
		rest: "<|start|>assistant<|channel|>final<|message|>",
		skip: "<|channel|>final<|message|>",
	}
)

// findThinking tells a thinking mode from how the template opens a turn.
func findThinking(text Text) (*thinking, error) {
	prompt, err := text.Render([]model.Message{{Role: "user", Content: "Hello"}}, false)
	switch prompt = strings.TrimSpace(prompt); {
	case err != nil:
		return nil, err
	case strings.HasSuffix(prompt, "<|start|>assistant"):
		return channels, nil
	case strings.HasSuffix(prompt, "<think>") || strings.HasSuffix(prompt, "</think>"):
		return thinkBlock, nil
	}
	return nil, nil
}

// closed says whether a rendered prompt has ended the reasoning already.
func (t *thinking) closed(prompt string) bool {
	return t != nil && strings.HasSuffix(strings.TrimSpace(prompt), t.end)
}

// opening continues a rendered prompt to the start of the reasoning or, without
// thinking, to the start of the answer. Templates stop at different points.
func (t *thinking) opening(prompt string, think bool) string {
	if t == nil {
		return prompt
	}
	before, opened := strings.CutSuffix(strings.TrimSpace(prompt), strings.TrimSpace(t.open))
	switch {
	case t.closed(prompt), opened && think:
		return prompt
	case opened:
		return before + t.skip
	case think:
		return prompt + t.open
	}
	return prompt + t.skip
}
