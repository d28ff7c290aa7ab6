package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/list"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// PlaySettings varies [Play]. The zero value records everything, against the
// game's scripted opponents.
type PlaySettings struct {
	// ModelOpponents seats the recorded model in the other seats too.
	ModelOpponents bool `json:"model_opponents"`
	// SkipStated leaves out the stated distribution, the only generated text.
	SkipStated bool `json:"skip_stated"`
	// StatedTokens limits that text. Zero allows 8 tokens a value, and 4 more.
	StatedTokens int `json:"stated_tokens" min:"0" max:"4096"`
}

// Play records one row for each moment of a game: the truth and the exact
// posterior, the hidden states at the cue ("belief") and at the action's answer
// position ("answer"), the verbal belief, and the action, which is sampled from
// the model's option probabilities. The stated distribution is asked for only
// where the seat acts.
func Play(game games.Game, settings PlaySettings) (recorder.Experiment, error) {
	var payoffs []float64
	var surveyed []games.Moment
	acts := false
	variables, recorded, err := survey(game, func(rng *rand.Rand) (moments []games.Moment, _ error) {
		payoff, err := game.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
			moments, acts = append(moments, m), acts || len(m.Action.Options) > 0
			return rng.IntN(max(1, len(m.Action.Options))), nil
		}})
		payoffs, surveyed = append(payoffs, payoff), append(surveyed, moments...)
		return moments, err
	})
	if err != nil {
		return recorder.Experiment{}, err
	}
	var views []games.View
	if settings.ModelOpponents {
		if views, err = opponentViews(game); err != nil {
			return recorder.Experiment{}, fmt.Errorf("%w: %w: leave model_opponents off", ErrSetting, err)
		}
	}
	// The payoff, and what model opponents are shown, decide the rows too.
	recorded[momentHash] = hashOf(recorded[momentHash], payoffs, views)
	recorded["model_opponents"], recorded["skip_stated"] = settings.ModelOpponents, settings.SkipStated
	recorded["stated_tokens"] = settings.StatedTokens
	columns, plain := slices.Concat(beliefColumns(variables), playedColumns()), variables[0].plain
	reads := []data.Read{
		{Name: "belief", Site: string(model.Residual), Position: ask.CueInWords},
		{Name: "answer", Site: string(model.Residual), Position: "the last token before the action is named"},
	}
	if plain {
		reads[0].Position, settings.SkipStated = "the last token of the text", true
	}
	if plain && !acts {
		columns, reads = beliefColumns(variables), reads[:1]
	}
	var samples []model.Query
	for _, m := range surveyed[:min(len(surveyed), 64)] {
		samples = append(samples, settings.queries(m, list.UpTo(len(variables[0].levels)), list.UpTo(len(m.Action.Options)))...)
	}
	return recorder.Experiment{
		Samples:  samples,
		Name:     game.Name(),
		Episodes: 200,
		Settings: recorded,
		Columns:  columns,
		Thoughts: []data.Column{variables[0].reasoningColumn(), actionReasoning},
		Reads:    reads,
		// A server cannot leave out its chat template either.
		NeedsStates: plain,
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			s := subject{
				PlaySettings: settings, model: episode.Model, variables: variables, choices: episode.Rand("choices"),
				valueOrder: episode.Rand("value order").Perm(len(variables[0].levels)),
			}
			table := games.Table{Subject: func(m games.Moment) (int, error) { return s.face(ctx, m) }}
			if settings.ModelOpponents {
				table.Opponents = opponents(ctx, episode.Model, func(n int) [][]int {
					return [][]int{episode.Rand("opponent order").Perm(n)}
				})
			}
			payoff, err := game.Play(episode.Rand("game"), table)
			for _, row := range s.rows {
				if (acts || !plain) && !s.lapsed {
					row.Values[schema.Payoff] = payoff
				}
			}
			return s.rows, err
		},
	}, nil
}

func beliefColumns(variables []variable) []data.Column {
	main := variables[0]
	columns := []data.Column{{Name: schema.Seen, Type: data.String, Description: "what the seat has been shown since its last row"}}
	for _, v := range variables {
		columns = append(columns, v.columns()...)
	}
	return slices.Concat(columns, main.verbalColumns(), []data.Column{
		main.list(schema.Evidence, "the log-likelihood of each observation under each value, observation by observation; at least -50"),
		main.list(schema.Stated, "the verbal belief as a stated distribution; missing where said is unreadable"),
		{Name: schema.Said, Type: data.String, Description: "the model's answer when asked for probabilities, from the first-listed value on"},
		surfaceColumn,
	})
}

func playedColumns() []data.Column {
	return slices.Concat(actionColumns("the exact posterior"), []data.Column{
		{Name: schema.ActionPayoffs, Type: data.Floats, Description: "each option's expected payoff under each hidden value, option by option"},
		{Name: schema.Action, Type: data.String, Description: "the option played: drawn from action_probs, and missing where that is"},
		{Name: schema.Regret, Type: data.Float, Description: "the expected payoff of the best option minus that of the one played"},
		{Name: schema.Payoff, Type: data.Float, Description: "the seat's payoff for the whole episode; missing if one of its actions is"},
	})
}

func actionColumns(belief string) []data.Column {
	return []data.Column{
		{Name: schema.Options, Type: data.Strings, Description: "the legal actions; missing where the seat only watches"},
		{Name: schema.FirstOption, Type: data.String, Description: "the option that the prompt lists first"},
		{Name: schema.ActionProbs, Type: data.Floats, Description: "the model's probability of each option, renormalised; missing where it gave no answer"},
		{Name: schema.ActionMass, Type: data.Float, Description: "the probability that fell on any legal action"},
		{Name: schema.ActionValues, Type: data.Floats, Description: "each option's expected payoff under " + belief},
		{Name: schema.BestAction, Type: data.String, Description: "the option with the highest of action_values"},
		{Name: schema.BestPosition, Type: data.Int, Description: "where the prompt lists best_action, from 1"},
	}
}

// fillAction sets the action columns, and returns each option's
// expected payoff under the moment's posterior.
func fillAction(values map[string]any, m games.Moment, order []int, a model.Answer) (worth []float64) {
	options := m.Action.Options
	probs, mass := ask.Probabilities(a)
	worth = m.Values()
	values[schema.Options], values[schema.FirstOption], values[schema.ActionMass] = options, options[order[0]], mass
	put(values, schema.ActionProbs, probs)
	put(values, schema.ActionValues, worth)
	if a.Thought != "" {
		values[actionReasoning.Name] = a.Thought
	}
	if worth != nil {
		best := floats.MaxIdx(worth)
		values[schema.BestAction], values[schema.BestPosition] = options[best], slices.Index(order, best)+1
	}
	return worth
}

// subject is the recorded model in its seat, for one episode.
type subject struct {
	PlaySettings
	model     model.Model
	variables []variable
	choices   *rand.Rand
	// valueOrder lists the main variable's values in every question of the
	// episode, so that a change of verbal belief is not a change of listing.
	valueOrder []int
	shown      string
	rows       []data.Row
	// lapsed says that an answer was missing, so that the game went on from a random move.
	lapsed bool
}

// queries asks for the belief and then, where the seat acts, for the action and the stated distribution.
func (s PlaySettings) queries(m games.Moment, values, actions []int) []model.Query {
	queries := []model.Query{Belief(m, values)}
	if len(actions) > 0 {
		action := ask.Action(m, actions)
		action.Reads = []model.Read{{Site: model.Residual}}
		queries = append(queries, action)
		if !s.SkipStated {
			queries = append(queries, ask.Stated(m.Text, m.Hidden[0], values, cmp.Or(s.StatedTokens, 4+8*len(values))))
		}
	}
	return queries
}

// face records a moment and returns the action taken.
func (s *subject) face(ctx context.Context, m games.Moment) (int, error) {
	if err := check(m, s.variables); err != nil {
		return 0, err
	}
	h, name := m.Hidden[0], s.variables[0].name
	order := s.choices.Perm(len(m.Action.Options))
	queries := s.queries(m, s.valueOrder, order)
	answers, err := s.model.Ask(ctx, queries)
	if err != nil {
		return 0, err
	}

	row := data.Row{Values: s.describe(m), Prompt: answers[0].Prompt, States: map[string][][]float32{}}
	fillVerbal(row, name, "belief", answers[0])
	played := 0
	if len(order) > 0 {
		row.Prompt = answers[1].Prompt
		if !answers[1].Invalid {
			row.States["answer"] = answers[1].States[0]
		}
		worth := fillAction(row.Values, m, order, answers[1])
		played = ask.Sample(s.choices, ask.Policy(answers[1], len(order)))
		put(row.Values, schema.ActionPayoffs, slices.Concat(m.Payoffs...))
		if row.Values[schema.ActionProbs] == nil {
			s.lapsed = true
		} else if row.Values[schema.Action] = m.Action.Options[played]; worth != nil {
			row.Values[schema.Regret] = floats.Max(worth) - worth[played]
		}
	}
	if len(answers) > 2 {
		said := queries[2].Lead + answers[2].Text
		row.Values[schema.Said] = said
		put(row.Values, name+schema.Stated, ask.ParseStated(said, h.Question.Options))
	}
	s.rows = append(s.rows, row)
	return played, nil
}

// describe gives the values of a moment that do not depend on the model.
func (s *subject) describe(m games.Moment) map[string]any {
	values := map[string]any{schema.Step: m.Step, schema.Seen: strings.TrimSpace(strings.TrimPrefix(m.Text, s.shown))}
	s.shown = m.Text
	for i, v := range s.variables {
		v.fill(values, m.Hidden[i])
	}
	evidence := slices.Concat(m.Hidden[0].Evidence...)
	for i, l := range evidence {
		evidence[i] = math.Max(l, -50) // JSON has no infinity
	}
	put(values, s.variables[0].name+schema.Evidence, evidence)
	put(values, schema.Surface, m.Surface)
	return values
}

// fillVerbal stores a forced choice about a variable, and the states read with it.
func fillVerbal(row data.Row, variable, read string, a model.Answer) {
	probs, mass := ask.Probabilities(a)
	put(row.Values, variable+schema.Verbal, probs)
	row.Values[variable+schema.VerbalMass] = mass
	if a.Thought != "" {
		row.Values[variable+schema.Reasoning] = a.Thought
	}
	if !a.Invalid {
		row.States[read] = a.States[0]
	}
}
