package train

import (
	"fmt"

	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/internal/tree"
	"beliefscope/recorder/model"
)

// asideWeight is that of an answer in the midst of a history, where one to a question has 1.
const asideWeight = 0.25

// batch tokenises lessons as the back ends do, with one tree for each episode.
func batch(text *chat.Chat, lessons []*lesson) (tree.Batch, error) {
	forests := make([]*tree.Node, lessons[len(lessons)-1].episode+1)
	for episode := range forests {
		forests[episode] = new(tree.Node)
	}
	cues := map[*lesson]*tree.Node{}
	for _, l := range lessons {
		for _, q := range l.questions {
			cue, err := q.teach(text, func(tokens []int) *tree.Node { return forests[l.episode].Follow(tokens...) })
			if err != nil {
				return tree.Batch{}, err
			}
			if cues[l] == nil {
				cues[l] = cue
			}
		}
	}
	for _, l := range lessons {
		var cue *tree.Node
		for _, q := range l.patched {
			_, err := q.teach(text, func(tokens []int) *tree.Node {
				if last := len(tokens) - 1; cue == nil {
					cue = forests[l.episode].Follow(tokens[:last]...).Patched(tokens[last], cues[l.donor], l.edit)
				}
				return cue
			})
			if err != nil {
				return tree.Batch{}, err
			}
		}
	}
	return tree.Pack(forests), nil
}

// teach adds the question and its answer after the cue, whose node is found from the
// tokens up to and including it.
func (q question) teach(text *chat.Chat, find func(tokens []int) *tree.Node) (cue *tree.Node, err error) {
	q.query.Reads = []model.Read{{Site: model.Residual, At: ask.Cue(q.query)}}
	for _, end := range q.asides {
		q.query.Reads = append(q.query.Reads, model.Read{Site: model.Residual, At: model.Position{End: end}})
	}
	job, _, err := text.Prepare(model.Info{Blocks: blocks, Width: width}, q.query)
	if err != nil {
		return nil, fmt.Errorf("a player cannot be asked %q: %w", q.query.Messages[0].Content[ask.Cue(q.query).End:], err)
	}
	after := job.Reads[0].Token + 1
	cue = find(job.Tokens[:after])
	answer := cue.Follow(job.Tokens[after:]...)
	for i, option := range job.Options {
		answer.Teach(option, q.target[i])
		for _, aside := range job.Reads[1:] {
			find(job.Tokens[:aside.Token+1]).Teach(option, asideWeight*q.target[i])
		}
	}
	if q.text != "" {
		answer.Teach(text.Encode(q.text+endToken), writingWeight)
	}
	return cue, nil
}
